"""Which kind of file a path holds, and its cells."""

import re
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from dga_core._utils.errors import InputError
from dga_core.reader.cells import Cells, GasCount, IsSample, check_size, table_cells
from dga_core.reader.delimited import delimited_cells
from dga_core.reader.workbook import workbook_cells

_EXPORT = "Export the table as CSV or .xlsx from the program that made it."
_NOT_READ = {
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file, which is not read. Export the table as CSV, with writetable.",
    rb"%PDF-": "a PDF document, which is not read. Ask the laboratory for the results as CSV or .xlsx.",
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY": "a compressed archive. Unpack it first.",
    rb"\x89HDF|\x93NUMPY|SQLite format|\x80[\x02-\x05]|ARROW1": f"a binary data file, which is not read. {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff": "a picture, which is not read. Ask the laboratory for the results as CSV or .xlsx.",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)": "HTML or XML. Save it as .xlsx from Excel.",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"': f"JSON, which is not read. {_EXPORT}",
}


def read_cells(
    path: Path, encoding: str | None, sheet: str | None, count: GasCount, is_sample: IsSample = lambda row: False
) -> Cells:
    """The file's first bytes tell its kind; names mislead, as with the many text exports called .xls."""
    try:
        check_size(path.stat().st_size)
        data = path.read_bytes()
        if data.startswith(b"PAR1"):
            return _parquet(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook_cells(data, sheet, count, is_sample)
        for start, kind in _NOT_READ.items():
            if re.match(start, data):
                raise InputError(f"it is {kind}")
        return delimited_cells(data, encoding, count, is_sample)
    except InputError:
        raise
    except (OSError, ValueError, CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _parquet(path: Path) -> Cells:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(path)
    check_size(n_rows=about.num_rows, n_columns=about.num_columns)
    return table_cells(pd.read_parquet(path))
