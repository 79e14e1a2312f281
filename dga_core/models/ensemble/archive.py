"""The file of a saved ensemble: a NumPy archive of plain arrays, which docs/ensemble.md describes.

Nothing in a file is ever executed, and a file is checked in full before its model is used.
"""

import io
import json
import zlib
from dataclasses import fields
from numbers import Integral
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole
from dga_core.models.ensemble.blend import Blend, Stage
from dga_core.models.ensemble.network import DenseNetwork
from dga_core.models.ensemble.novelty import NoveltyScreen
from dga_core.models.ensemble.trees import BoostedForest, Forest

FORMAT = 2
MAX_BYTES = 2**31  # Once unpacked. The model of the whole corpus takes 4 MB.
_PREDICTORS = {"forest": Forest, "boosted-forest": BoostedForest, "network": DenseNetwork}
_FITTED = ("classes_", "temperature_", "threshold_", "n_features_in_")

Arrays = dict[str, Any]


def _arrays_of(part: Any, name: str) -> Arrays:
    """The fields of a dataclass; `name` has {} where the field's name goes."""
    return {name.format(field.name): getattr(part, field.name) for field in fields(part)}


def _part_from(arrays: Arrays, kind: Any, name: str) -> Any:
    return kind(*(arrays[name.format(field.name)] for field in fields(kind)))


def _plain(value: Any) -> Any:
    """A NumPy number or array as JSON can hold it."""
    return value.tolist()


def write(path: str | Path, ensemble: Any, features: dict[str, Any] | None = None) -> None:
    """Write a fitted `FamilyEnsemble`, and the description of the features in front of it if there are any."""
    if not hasattr(ensemble, "blend_"):
        raise InputError("The ensemble must be fitted before it can be saved.")
    settings, kind_of = ensemble.get_params(), {kind: name for name, kind in _PREDICTORS.items()}
    settings["families"] = list((settings["families"] or {}).items())  # As pairs, since JSON's keys must be text.
    if not isinstance(settings["random_state"], Integral):
        settings["random_state"] = None
    header = {
        "settings": settings,
        "features": features,
        "input_names": getattr(ensemble, "feature_names_in_", None),
        "calibration": ensemble.calibration_,
        "members": [[kind_of[type(stage.predictor)] for stage in stages] for stages in ensemble.blend_.members],
    }
    arrays = {name: np.array(np.asarray(getattr(ensemble, name)).tolist()) for name in _FITTED}
    arrays |= {"format": np.array(FORMAT), "counts_": ensemble.blend_.counts}
    arrays["header"] = np.array(json.dumps(header, default=_plain))
    for member, stages in enumerate(ensemble.blend_.members):
        for number, stage in enumerate(stages):
            arrays[f"{member}.{number}.outputs"] = stage.outputs
            arrays |= _arrays_of(stage.predictor, f"{member}.{number}.{{}}")
    if ensemble.screen_ is not None:
        arrays |= _arrays_of(ensemble.screen_, "screen.{}")
    np.savez_compressed(content := io.BytesIO(), allow_pickle=False, **arrays)
    write_whole(Path(path), content.getvalue())


def read(path: str | Path, ensemble: Any) -> dict[str, Any] | None:
    """Fill an unfitted `FamilyEnsemble` from a file, and return the description of its features, if it has one."""
    arrays = _unpacked(path)
    version = arrays["format"].tolist() if "format" in arrays else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is a NumPy archive, but not a saved model of format 1 or {FORMAT}.")
    if version > FORMAT:
        raise InputError(f"{path} has format {version}. This version of dga-core reads format 1 and {FORMAT}.")
    try:
        for name in _FITTED:
            setattr(ensemble, name, arrays[name][()])
        features = (_read_format_1 if version == 1 else _read_format_2)(arrays, ensemble)
        _check(ensemble, arrays)
    except KeyError as error:
        raise InputError(f"{path} is a damaged model file: it lacks {error}.") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged model file: {error}") from None
    return features


def _unpacked(path: str | Path) -> Arrays:
    with open(path, "rb") as file:
        try:
            if sum(entry.file_size for entry in ZipFile(file).infolist()) <= MAX_BYTES:
                file.seek(0)
                with np.load(file, allow_pickle=False) as archive:
                    return {name: np.asarray(archive[name]) for name in archive}
        except BadZipFile, EOFError, MemoryError, OSError, RuntimeError, ValueError, zlib.error:
            raise InputError(
                f"{path} is not a model file, or is damaged. `dga train` and `save_model` write model files; "
                "a pickled model is never loaded."
            ) from None
    raise InputError(f"{path} unpacks to over {MAX_BYTES // 2**30} GB, which is the limit for a model file.")


def _read_format_1(arrays: Arrays, ensemble: Any) -> None:
    """In format 1, a forest and a boosted forest made every choice, and they were numbered in turn."""
    members = [
        [
            Stage(outputs, _part_from(arrays, kind, f"{{}}{2 * number + member}"))
            for number, outputs in enumerate(arrays["answers_"])
        ]
        for member, kind in enumerate((Forest, BoostedForest))
    ]
    ensemble.blend_, ensemble.screen_, ensemble.calibration_ = Blend(members, arrays["counts_"]), None, "groups"


def _read_format_2(arrays: Arrays, ensemble: Any) -> dict[str, Any] | None:
    header = json.loads(arrays["header"].item())
    ensemble.set_params(**header["settings"] | {"families": dict(header["settings"]["families"]) or None})
    members = [
        [
            Stage(
                arrays[f"{member}.{number}.outputs"], _part_from(arrays, _PREDICTORS[kind], f"{member}.{number}.{{}}")
            )
            for number, kind in enumerate(kinds)
        ]
        for member, kinds in enumerate(header["members"])
    ]
    ensemble.blend_, ensemble.calibration_ = Blend(members, arrays["counts_"]), header["calibration"]
    ensemble.screen_ = _part_from(arrays, NoveltyScreen, "screen.{}") if "screen.means" in arrays else None
    if header["input_names"] is not None:
        ensemble.feature_names_in_ = np.array(header["input_names"], dtype=object)
    return header["features"]


def _check(ensemble: Any, arrays: Arrays) -> None:
    """Raise an error now if the model would later fail, never finish or give no numbers."""
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise ValueError("it holds numbers that are not finite.")
    predictors = [stage.predictor for stages in ensemble.blend_.members for stage in stages]
    if not all(part.is_sound(ensemble.n_features_in_) for part in predictors if isinstance(part, Forest)):
        raise ValueError("its trees are broken.")
    row = np.zeros((1, ensemble.n_features_in_))
    scores = ensemble.blend_.log_scores(row)
    calibrated = ensemble.temperature_ > 0 and 0 <= ensemble.threshold_ <= 1
    if not (predictors and calibrated and scores[0].shape == ensemble.classes_.shape and np.isfinite(scores).all()):
        raise ValueError("its parts do not fit together.")
    if ensemble.screen_ is not None:
        ensemble.screen_.distances(row)
