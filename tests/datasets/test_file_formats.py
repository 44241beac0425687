"""A table in any format or dialect gives the data of the plain CSV file, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.datasets import limits
from nlib.exceptions import InvalidDataError, InvalidParameterError

ROW_COUNT = 60


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    size = rng.normal(1500, 900, ROW_COUNT).round(2)
    return pd.DataFrame(
        {
            "cell_id": np.arange(ROW_COUNT) + 100,
            "size": np.where(np.arange(ROW_COUNT) == 5, np.nan, size),
            "région": rng.choice(["côte", "North", "south"], ROW_COUNT),
            "seen": pd.date_range("2020-01-01", periods=ROW_COUNT).strftime("%Y-%m-%d"),
            "story": [f"a cell, of number {n}" for n in range(ROW_COUNT)],
            "alive": rng.random(ROW_COUNT) < 0.5,
            "kind": np.where(size > 1500, "Tumour", "healthy"),
        }
    )


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content, target="kind", name="cells.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return nlib.load(tmp_path / name, target, **options)

    return write_and_load


def format_csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def test_columns_are_encoded_or_excluded_with_a_reason(frame, load_content):
    data = load_content(format_csv(frame) + "999,1,south,,,True,\n")
    assert data.columns == ("size", "région = côte", "région = North", "région = south", "alive = True")
    np.testing.assert_array_equal(data.x[:, [0, 2, 4]], np.c_[frame["size"], frame["région"] == "North", frame.alive])
    assert np.array(data.classes)[data.y].tolist() == frame.kind.tolist()
    assert data.notes[:4] == (
        "Left out row 62: no target.",
        "Left out, id-like: cell_id.",
        "Left out, dates: seen.",
        "Left out, free text: story.",
    )
    assert nlib.load((frame[["cell_id", "size"]], frame.kind), keep="cell_id").columns == ("cell_id", "size")
    assert load_content(format_csv(frame), drop="RÉGION", keep=["cell_id"]).columns == (
        "cell_id",
        "size",
        "alive = True",
    )
    for option in ("drop", "keep"):
        with pytest.raises(InvalidParameterError, match="'kind'"):
            load_content(format_csv(frame), **{option: "KIND"})


def format_euros(value):
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


DIALECT_WRITERS = {
    "semicolons and decimal commas": lambda f: format_csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: format_csv(f, decimal=","),
    "tabs": lambda f: format_csv(f, sep="\t"),
    "a byte-order mark": lambda f: format_csv(f).encode("utf-8-sig"),
    "Windows-1252": lambda f: format_csv(f, lineterminator="\r\n").encode("cp1252"),
    "UTF-16": lambda f: format_csv(f, sep="\t").encode("utf-16"),
    "old Mac line ends": lambda f: format_csv(f, lineterminator="\r"),
    "a title": lambda f: "Cells, by kind\nExported,today,,,,,\n\n" + format_csv(f),
    "a title over semicolons": lambda f: "Cells,kind\n" + format_csv(f, sep=";"),
    "empty rows": lambda f: format_csv(f).replace("\n", "\n,,,,,,\n\n"),
    "a footer and a total": lambda f: format_csv(f) + "Total,9,,,,,60\n\nSource: the lab\n",
    "the header again": lambda f: format_csv(f[:30]) + format_csv(f[30:]),
    "capitals": lambda f: format_csv(f).upper(),
    "mixed case and spaces": lambda f: format_csv(f).replace("Tumour", " tumour ", 3).replace("south", "SOUTH", 2),
    "a full stop": lambda f: format_csv(f).replace("healthy", "healthy.", 2),
    "a full-width letter": lambda f: format_csv(f).replace("healthy", "\uff48ealthy", 2),
    "an index": lambda f: format_csv(f, index=True),
    "trailing separators": lambda f: format_csv(f).replace("\n", ",\n"),
    "missing-value markers": lambda f: format_csv(f, na_rep="n/a"),
    "thousands": lambda f: format_csv(f, float_format="{:,.2f}".format),
    "European thousands": lambda f: format_csv(f, sep=";", float_format=format_euros),
    "other dates": lambda f: format_csv(f.assign(seen=pd.to_datetime(f.seen).dt.strftime("%d %b %Y"))),
}  # fmt: skip


@pytest.mark.parametrize("dialect", DIALECT_WRITERS)
def test_dialect_gives_the_same_data_as_plain_csv(frame, load_content, dialect):
    data, expected = load_content(DIALECT_WRITERS[dialect](frame)), load_content(format_csv(frame))
    assert data.digest == expected.digest
    assert [name.lower() for name in data.columns] == [name.lower() for name in expected.columns]


def test_parquet_excel_and_dataframe_give_the_same_data_as_csv(frame, load_content, tmp_path):
    dated = frame.assign(seen=pd.to_datetime(frame.seen))
    dated.to_parquet(tmp_path / "cells.parquet")
    with pd.ExcelWriter(tmp_path / "cells.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"read": ["me"]}).to_excel(book, sheet_name="about")
        dated.to_excel(book, sheet_name="cells", startrow=2, startcol=1, index=False)
    for name in ("cells.parquet", "cells.XLSX"):
        assert nlib.load(str(tmp_path / name), "kind").digest == load_content(format_csv(frame)).digest
    np.testing.assert_array_equal(nlib.load(dated, "kind").x, load_content(format_csv(frame)).x)


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ("", "cells.csv"),
        ("\n\n", "header"),
        ("size,kind\n", "'kind'"),
        ("size,kinds,king\n1,a,b\n", "'kind'.*'kinds', 'king'"),
        ("size,kind,kind\n1,a,b\n", "'kind'"),
        ("size,kind\n1,5,a\n2,5,b\n", "row 2 "),
        ("size,kind\n1.5,a\n2.5,b\n<0.1,a\n", "'size', row 4.*'<0.1'"),
        ("size,kind\n1.5,a\ninf,b\n", "row 3.*'inf'"),
        ("size;kind\n1.234;a\n987;b\n", "row 2.*'1.234'.*--decimal"),
        ('size,kind\n"1,234",a\n987,b\n', "'1,234'.*--decimal"),
        ("size,kind\n1,Aa\n2,AA\n", "merge_spellings"),
        (b"\x89PNG\0\0\0", "NUL"),
        (b"size,kind\r\n1,a\r\n2,b\0\r\n", "line 3 .*NUL"),
    ],
)
def test_invalid_file_error_names_the_cause(load_content, content, pattern):
    with pytest.raises(InvalidDataError, match=pattern):
        load_content(content)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "parquet", "xlsx", "npz"])
@pytest.mark.parametrize("is_truncated", [False, True])
def test_corrupt_file_is_named_in_the_error(frame, tmp_path, suffix, is_truncated):
    file = tmp_path / f"cells.{suffix}"
    if suffix == "npz":
        np.savez_compressed(file, X=frame[["size"]], kind=frame.alive)
    else:
        {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(suffix, frame.to_csv)(file)
    content = file.read_bytes()
    quarter = len(content) // 4
    file.write_bytes(content[:quarter] if is_truncated else content[:quarter] + bytes(quarter) + content[2 * quarter :])
    with pytest.raises(InvalidDataError, match=file.name):
        nlib.load(file, "kind")


def test_row_longer_than_the_parser_block_is_an_invalid_data_error(load_content, monkeypatch):
    monkeypatch.setattr("nlib.datasets.tabular.delimited.BLOCK_BYTES", 64)
    with pytest.raises(InvalidDataError, match=r"cells\.csv"):
        load_content(f"note,kind\n{'x' * 500},a\ny,b\n")


def test_options_resolve_ambiguous_cells(load_content):
    assert [load_content("size;kind\n1.234;a\n987;b\n", decimal=mark).x[0, 0] for mark in ".,"] == [1.234, 1234]
    assert load_content("размер,kind\n1,a\n2,b\n".encode("cp1251"), encoding="cp1251").columns == ("размер",)
    assert load_content("n,kind\n1,None\n2,-\n3,NA\n").classes == ("-", "None")


def test_invalid_encoding_or_test_set_is_named_in_the_error(frame, load_content):
    for encoding in ("nope", "ascii"):
        with pytest.raises(InvalidDataError, match=f"encoding={encoding!r}"):
            load_content(format_csv(frame), encoding=encoding)
    assert (
        load_content(format_csv(frame).encode("utf-16"), encoding="UTF-16").digest
        == load_content(format_csv(frame)).digest
    )
    with pytest.raises(InvalidDataError, match=r"Test set: .*'size'"):
        nlib.load(frame, "kind", test=frame.drop(columns="size"))


def test_table_over_the_cell_limit_is_rejected(frame, load_content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 400)
    with pytest.raises(InvalidDataError, match="limit of 400"):
        load_content(format_csv(frame))


def test_test_file_and_prediction_use_the_training_schema(frame, load_content, tmp_path):
    test = frame[40:].iloc[:, ::-1].replace({"south": "SOUTH", "côte": "moon"})
    (tmp_path / "test.csv").write_text(format_csv(test, sep=";", decimal=","), "utf-8")
    data, combined = load_content(format_csv(frame[:40]), test=tmp_path / "test.csv"), load_content(format_csv(frame))
    np.testing.assert_array_equal(data.x_test, combined.x[40:] * [1, 0, 1, 1, 1])
    assert np.array_equal(data.y_test, combined.y[40:])
    model = nlib.train(data)
    with pytest.warns(UserWarning, match="'moon'"):
        predicted = model.predict(test)
    assert (predicted == test.kind).mean() == model.result["test_accuracy"] > 0.7
