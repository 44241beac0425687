"""Every row and column of the source is used, or listed with its reason."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

import nlib
from nlib.datasets import limits
from nlib.exceptions import InvalidDataError
from tests.helpers import get_labels, join_notes

IRIS = load_iris()
IRIS_TEXT = "\n".join(
    ",".join([*map(str, row), f"Iris-{IRIS.target_names[label]}"])
    for row, label in zip(IRIS.data, IRIS.target, strict=True)
)


@pytest.mark.parametrize("target", ["Iris-setosa", "Iris-versicolor", "Iris-virginica", "species", "5"])
def test_a_file_without_a_header_is_recognised(load_text, target):
    with pytest.raises(InvalidDataError, match="--no-header"):
        load_text(IRIS_TEXT, target)


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("1.5,7,0 / 2.5,8,1 / 3.5,9,0", "0"),
        ("x,s,p / x,y,e / b,s,p", "p"),
        ("ann,mon,rome,0.5,p / bob,tue,oslo,0.6,e / eve,wed,lima,0.7,p", "p"),
    ],
)
def test_numbers_or_recurring_words_are_no_header(load_text, content, target):
    with pytest.raises(InvalidDataError, match="header=False"):
        load_text(content, target)
    assert len(load_text(content, target, header=True).y) == 2


@pytest.mark.parametrize("header", ["850,852,fat", "0,1,2", ",0,1"])
def test_numeric_column_names_are_a_header(load_text, header):
    assert len(load_text(f"{header} / 1.5,2.5,0.1 / 3.5,4.5,0.2", header.split(",")[-1]).y) == 2


def test_a_file_without_a_header_is_read_by_column_number(load_text):
    data = load_text(IRIS_TEXT, 5, header=False)
    assert np.array_equal(data.x, IRIS.data) and np.array_equal(data.y, IRIS.target)
    assert data.source_rows.tolist() == list(range(1, 151))


@pytest.mark.parametrize(
    "content", ["a,fraud / 1.5,ok / 2.5,fraud / 3.5,review", ",a,fraud / 0,1.5,ok / 1,2.5,fraud / 2,3.5,review"]
)
def test_a_label_that_equals_its_column_name_is_a_label(load_text, content):
    assert get_labels(load_text(content, "fraud")) == ["ok", "fraud", "review"]


@pytest.mark.parametrize(
    "content",
    [
        'size,a,kind / S,1,cat / "L,2,dog / S,3,cat / S,4,dog / "L,5,cat / S,6,dog',
        'size,a,kind / S,1,cat / "L,2,dog / S,3,cat / L",5,cat / S,6,dog',
        'size,a,kind / S,1,cat / L,2,"dog / S,3,cat / S,4,dog',
    ],
)
def test_a_stray_quote_is_rejected_with_its_line(load_text, content):
    with pytest.raises(InvalidDataError, match="line 3 "):
        load_text(content)


def test_a_short_row_is_rejected_with_its_line(load_text):
    content = 'a,note,kind / 1,"two / lines",cat / 2,x,dog'
    assert load_text(content).source_rows.tolist() == [2, 3]
    with pytest.raises(InvalidDataError, match=r"row 4 \(line 5\)"):
        load_text(content + " / 3,cat / 4,y,dog")


@pytest.mark.parametrize("extra_headers", ["Your age?,Which pet?", "Your age?,Which pet? / {QID1},{QID2}"])
def test_a_second_header_is_excluded(load_text, extra_headers):
    data = load_text(f"age,kind / {extra_headers} / 3,cat / 4,dog / 5,cat")
    assert (data.classes, data.x[:, 0].tolist()) == (("cat", "dog"), [3, 4, 5])
    assert "second header" in join_notes(data)


def test_source_rows_and_excluded_rows_account_for_every_line(load_text):
    data = load_text("Title / x,kind / 1.5,a /  / 2.5, / x,kind / # remark / 3.5,b / Total,2")
    assert data.source_rows.tolist() == [3, 8]
    assert {reason: rows.tolist() for reason, rows in data.excluded_rows.items()} == {
        "above the header": [1],
        "empty": [4],
        "no target": [5],
        "a repeated header": [6],
        "a comment, a footer or a total": [7, 9],
    }
    assert data.digest == load_text("x,kind / 1.5,a / 3.5,b").digest and data.head(1).source_rows.tolist() == [3]


def test_merged_excel_cells_fill_their_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["site", "x", "kind"], ["east", 1, "a"], [None, 2, None], ["west", 3, "b"], [None, 4, "a"]):
        book.active.append(row)
    for cells in ("A2:A3", "A4:A5", "C2:C3"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "cells.xlsx")
    data = nlib.load(tmp_path / "cells.xlsx", "kind")
    assert data.x.tolist() == [[0, 1], [0, 2], [1, 3], [1, 4]] and get_labels(data) == ["a", "a", "b", "a"]


def test_merged_ods_cells_fill_their_rows(tmp_path):
    def format_cell(text, height=1):
        return (
            f'<table:table-cell office:value-type="string" table:number-rows-spanned="{height}">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    rows = [
        format_cell("x") + format_cell("kind"),
        format_cell(1) + format_cell("a", 2),
        format_cell(2) + "<table:covered-table-cell/>",
        format_cell(3) + format_cell("b"),
    ]
    namespaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "cells.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document {namespaces}><table:table table:name="S">{body}</table:table></office:document>',
        )
    assert get_labels(nlib.load(tmp_path / "cells.ods", "kind")) == ["a", "a", "b"]


def test_r_write_table_is_read_without_its_row_names(load_text):
    data = load_text('"x" "site" "kind" / "1" 1.5 "far east" "a" / "2" NA "west" "b"', name="cells.txt")
    np.testing.assert_array_equal(data.x, [[1.5, 0], [np.nan, 1]])
    assert get_labels(data) == ["a", "b"] and "row index" in join_notes(data)


def test_arff_keeps_nominal_attributes_as_categories(load_text):
    header = (
        "% remark / @relation r / @attribute 'body size' real / @attribute zone {1,2,3} / @attribute kind {'é, b',c}"
    )
    data = load_text(f"{header} / @data / 1.5,1,c / ?, 2, 'é, b' / 2.5,3,?", name="cells.arff")
    assert data.columns == ("body size", "zone = 2") and get_labels(data) == ["c", "é, b"]
    assert data.source_rows.tolist() == [7, 8]
    with pytest.raises(InvalidDataError, match="line 7 "):
        load_text(f"{header} / @data / 1,5,1,c", name="cells.arff")


def test_size_limit_applies_to_decompressed_content(tmp_path, monkeypatch):
    (file := tmp_path / "cells.csv.gz").write_bytes(gzip.compress(b"x,kind\n" + b"1,a\n2,b\n" * 500))
    assert repr(nlib.load(file, "kind")) == "<cells: 1,000 rows, 1 inputs, 2 classes>"
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(InvalidDataError, match="limit"):
        nlib.load(file, "kind")


def test_a_sparse_matrix_equals_its_dense_form_within_the_limit():
    assert nlib.load((sparse.csr_matrix(IRIS.data), IRIS.target)).digest == nlib.load((IRIS.data, IRIS.target)).digest
    with pytest.raises(InvalidDataError, match="limit"):
        nlib.load((sparse.coo_array((10**6, 10**6)), np.zeros(10**6)))


@pytest.mark.parametrize("index_label", [None, "index", "position"])
def test_an_index_that_repeats_is_excluded(tmp_path, index_label):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(100), "kind": np.repeat(["a", "b"], 50)})
    pd.concat([frame, frame[:1]]).to_csv(tmp_path / "cells.csv", index_label=index_label)
    assert nlib.load(tmp_path / "cells.csv", "kind").columns == ("x",)
    assert nlib.load(pd.read_csv(tmp_path / "cells.csv"), "kind").columns == ("x",)


@pytest.mark.parametrize(
    "content",
    [
        "a\tb\tkind / 0.5\t1\tcat\tok / 0.7\t2\tdog\tok / 0.9\t3\tcat\tcheck",
        "a,b,kind / 0.1,0.2,cat / 0.3,0.4,dog / 0.5;0.6;cat",
        "a,b,kind / 0.1,0.2,cat / 0.3 / 0.5,0.6,dog",
    ],
)
def test_row_with_a_different_cell_count_is_rejected(load_text, content):
    with pytest.raises(InvalidDataError, match=r"row [234] "):
        load_text(content)


def test_unquoted_row_names_are_read_with_the_header_option(load_text):
    assert get_labels(load_text("x\tkind / TP53\t1\ta / EGFR\t2\tb", header=True)) == ["a", "b"]


def test_a_training_value_is_no_heading_in_the_test_file(load_text):
    train = "kind,n / Good,1 / Average,3+ / Average,3+ / Good,2"
    assert len(load_text(train, test="kind,n / Average,3+ / Good,1 / Good,2").y_test) == 3


def test_unnamed_and_repeated_names_keep_their_columns(load_text):
    assert load_text("a,a (2),a,,kind / 1,2,3,0.5,x / 4,5,6,0.7,y").columns == ("a", "a (2)", "a (3)", "unnamed")


def test_arff_cells_end_at_comments_and_tabs_and_must_be_declared(load_text):
    header = "@relation r / @attribute x real / @attribute kind {a, 'c%'} / @data"
    assert get_labels(load_text(f"{header} / 0.5,a % odd / 1.5\t'c%'", name="cells.arff")) == ["a", "c%"]
    with pytest.raises(InvalidDataError, match=r"line 5 .*'b'"):
        load_text(f"{header} / 0.5,b", name="cells.arff")
