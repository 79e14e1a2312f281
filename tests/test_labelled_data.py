import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from dga_core import GASES, load_dataset, load_model
from dga_core._utils.errors import InputError
from dga_core.cli import main
from dga_core.data.labelled import ColumnsChosen
from dga_core.rules import apply_rules

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=["file", "table"])
def mine(request, tmp_path):
    """Unrelated samples with the given other columns, as a CSV file or as a DataFrame."""

    def make(**columns):
        n_rows = len(next(iter(columns.values())))
        table = pd.DataFrame(np.random.default_rng(0).lognormal(4, 2, (n_rows, 5)).round(1), columns=list(GASES))
        table = table.assign(**columns).set_axis(range(10 * n_rows, 0, -10))
        table.to_csv(tmp_path / "mine.csv", index=False)
        return tmp_path / "mine.csv" if request.param == "file" else table

    return make


def test_a_labelled_file(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(
        "Sample,Transformer ID,H2,CH4,C2H6,C2H4,C2H2,Finding\n"
        "007,A,1,2,3,4,5,Partial discharge\n008,a ,90,7,300,1,0,低温过热\n009,,5,600,9,80,2,Bushing\n"
        "010,,700,60,90,8,20,bushing\n011,B,,1,1,1,1,D1\n012,B,9,1,1,1,1,d2\n013,B,9,1,1,1,1,\n",
        encoding="utf-8",
    )
    with pytest.warns(UserWarning, match="2 of 7 rows .* row 6, 8"):
        data = load_dataset(path)
    assert list(data["id"]) == ["007", "008", "009", "010", "012"]
    assert list(data["fault"]) == ["PD", "T12", "Bushing", "Bushing", "D2"]
    assert list(data["group"]) == [0, 0, 1, 2, 3]


def test_unusable_names_and_files(tmp_path):
    with pytest.raises(InputError, match="neither a file nor"):
        load_dataset("corpse")
    (tmp_path / "none.csv").write_text("Transformer,H2,CH4,C2H6,C2H4,C2H2\nT1,1,2,3,4,5\n")
    with pytest.raises(InputError, match="were not found"):
        load_dataset(tmp_path / "none.csv")
    (tmp_path / "two.csv").write_text("H2,CH4,C2H6,C2H4,C2H2,class,label\n1,2,3,4,5,PD,D1\n")
    with pytest.raises(InputError, match="any of 'label', 'class'"):
        load_dataset(tmp_path / "two.csv")


def test_labels_as_people_type_them(tmp_path):
    labels = ["Thermal >700", "thermal fault <700 °C", "PD?", "1", "1.0", "-"]
    lines = [f"-,{3**i},{5**i},1,1,1,{label}" for i, label in enumerate(labels)]
    (tmp_path / "mine.csv").write_text("\n".join(["transformer,H2,CH4,C2H6,C2H4,C2H2,fault", *lines]), "utf-8")
    with pytest.warns(UserWarning, match="1 of 6"):
        data = load_dataset(tmp_path / "mine.csv")
    assert list(data["fault"]) == ["T3", "T12", "PD?", "1", "1"] and data["group"].is_unique


@pytest.mark.parametrize(
    "columns",
    [
        {"Etiqueta": ["Normal", "Térmica", "Eléctrica"], "Duval": ["T2", "T3", "D2"]},
        {"Fault (Rogers)": ["PD", "T3", "D2"]},
        {"Predicted": ["PD", "T3", "D2"]},
        {"Bay": ["T1", "T2", "T3"]},
        {"In service": ["N", "N", "Y"]},
        {"Class": ["ONAN", "ONAF", "ONAN"], "Inspection": ["PD", "T3", "D2"]},
        {"Diagnosis": ["PD", "T3", "D1"], "Inspection": ["PD", "T3", "D2"]},
        {"Fault Type": ["No fault", "Thermal fault", "Arcing"], "Label": [0, 1, 2]},
        {"fault": ["PD", "T3", "D2"], "probability": [0.9, 0.8, 0.7], "candidates": ["PD", "T3", "D2"]},
    ],
    ids=" and ".join,
)
def test_a_doubtful_column_is_not_taken_for_the_truth(mine, columns):
    with pytest.raises(InputError, match="--label HEADER"):
        load_dataset(mine(**columns))
    assert len(load_dataset(mine(**columns), label=next(iter(columns)).upper())) == 3


def test_a_rules_answers_are_recognised_under_any_header(synthetic):
    gases = synthetic[list(GASES)][:40]
    computed = gases.assign(Result=apply_rules(gases, gate=False)["duval-triangle-1"])
    with pytest.raises(InputError, match="'Result' seems to be computed"):
        load_dataset(computed)
    assert load_dataset(computed.assign(Found=synthetic["fault"]))["fault"].equals(synthetic["fault"][:40])


def test_the_chosen_columns_are_stated(mine):
    data = mine(Finding=["PD", "D1"], Asset=["A", "A"])
    with pytest.warns(ColumnsChosen, match="from 'Finding'.*grouped by 'Asset'"):
        load_dataset(data)
    with warnings.catch_warnings(action="error"):
        assert "'Finding'" in load_dataset(data, label="Finding", group="Asset").attrs["columns"]
    with pytest.raises(InputError, match="no column 'Trafo', which was given as the group.*'Finding', 'Asset'"):
        load_dataset(data, group="Trafo")


def test_unknown_labels_are_listed_and_can_be_given_a_meaning(mine):
    data = mine(fault=["NO", "no", "Descarga", "1.0", "T1"])
    with pytest.warns(UserWarning, match="'1', 'Descarga', 'NO'. To give them fault codes"):
        assert load_dataset(data)["fault"].nunique() == 4
    with warnings.catch_warnings(action="error"):
        rows = load_dataset(data, labels={"NO": "N", "descarga": "arcing", 1: "PD"})
    assert list(rows["fault_detail"]) == ["N", "N", "D2", "PD", "T1"]


@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        ({"transformer": ["North", None, None, "South", None]}, [0, 0, 0, 1, 1]),
        ({"transformer": ["North", "North", None, "South", "〃"]}, [0, 0, 1, 2, 2]),
        ({"transformer": ["North", "unknown", None, "South", "north "]}, [0, 1, 2, 3, 0]),
        ({"Unit": ["TR1", "TR1", "TR2", "TR1", "TR2"]}, [0, 0, 1, 0, 1]),
        ({"Serial No": [101, 102, 104, 105, 106], "Equipment": list("AABBA")}, [0, 0, 1, 1, 0]),
        ({"Station": list("NNSSN"), "Transformer": ["T1"] * 5}, [0, 0, 1, 1, 0]),
        ({"Unit": ["ppm"] * 5}, [0, 1, 2, 3, 4]),
    ],
)
def test_a_transformer_is_one_group(mine, columns, groups):
    assert list(load_dataset(mine(**columns, fault=["PD"] * 5))["group"]) == groups


def test_a_name_on_a_row_that_is_left_out_still_counts(mine):
    rows = load_dataset(mine(transformer=["A", "B", None, None], fault=["PD", None, "D1", "D1"]), raw=True)
    assert rows["group"].to_dict() == {0: 0, 2: 1, 3: 1}


def test_one_of_our_tables_loads_as_itself_and_is_not_changed(synthetic):
    given = synthetic.copy()
    pd.testing.assert_frame_equal(load_dataset(given), synthetic)
    pd.testing.assert_frame_equal(given, synthetic)


def test_labels_with_commas_on_the_command_line(tmp_path, synthetic):
    labels = np.where(synthetic["C2H2"][:30] > 5, "Descarga", "Thermal, t >= 700")
    synthetic[list(GASES)][:30].assign(fault=labels).to_csv(tmp_path / "mine.csv", index=False)
    command = ["train", str(tmp_path / "mine.csv"), "--out", str(tmp_path / "my.npz"), "--labels"]
    result = CliRunner().invoke(main, [*command, "Thermal, t >= 700=T3,Descarga=D2"])
    assert "the labels are from 'fault'" in result.stderr
    assert list(load_model(tmp_path / "my.npz").classes_) == ["D2", "T3"]
    assert "LABEL=CODE" in CliRunner().invoke(main, [*command, "Descarga"]).output
