"""A column has one type, and one schema serves training, test and prediction."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.exceptions import InvalidDataError
from nlib.selection.nested import nested
from tests.helpers import join_notes


def test_type_is_decided_from_all_cells_of_a_long_file(load_text):
    header, inputs = ",".join(f"x{n}" for n in range(100)), ",".join(["1"] * 100)
    labels = [*np.resize(["01", "02"], 9999), "A1"]
    data = load_text("\n".join([f"{header},kind", *(f"{inputs},{label}" for label in labels)]))
    assert data.classes == ("01", "02", "A1") and np.bincount(data.y).tolist() == [5000, 4999, 1]


def test_codes_that_look_like_numbers_in_the_test_file_keep_their_training_levels(load_text):
    data = load_text("code,kind / 01,a / 02,b / X9,a", test="code,kind / 02,b / 01,a")
    assert data.columns == ("code = 01", "code = 02", "code = X9")
    assert data.x_test.tolist() == [[0, 1, 0], [1, 0, 0]]


def test_predict_matches_codes_that_pandas_read_as_numbers(load_text):
    model = nlib.train(load_text("code,kind" + " / 01,a / 02,b / X9,c" * 20), 16, learning_rate=0.01)
    for codes in ([2, 1], [2.0, 1.0], ["02", "01"]):
        assert model.predict(pd.DataFrame({"code": codes})).tolist() == ["b", "a"]


def test_test_categories_are_matched_or_counted(load_text):
    data = load_text("sex,kind / M,a / F,b", test="sex,kind / m,a / f,b / x,a / x,b")
    np.testing.assert_array_equal(data.x_test[:, 0], [1, 0, np.nan, np.nan])
    assert "'m' = 'M'" in join_notes(data) and "2 of 4 cells match no training category" in join_notes(data)


def test_a_spelling_that_fits_two_levels_matches_neither(load_text):
    data = load_text("gene,kind / Aa,a / AA,b / bb,a", test="gene,kind / aa,a / Aa,b / BB,a")
    assert data.x_test.tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_training_decimal_mark_applies_to_the_test_file(load_text):
    assert load_text("size;kind / 0,5;a / 2,5;b", test="size;kind / 1.234;a").x_test.tolist() == [[1234]]


def test_numbers_and_their_text_are_one_label():
    data = nlib.load(pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5], "kind": ["0", "1", 0, 1]}), "kind")
    assert data.classes == (0, 1) and data.y.tolist() == [0, 1, 0, 1] and "one label" in join_notes(data)
    with pytest.raises(InvalidDataError, match="y mixes"):
        nlib.load((np.eye(4), ["0", "1", 0, 1]))


@pytest.mark.parametrize("file_format", ["csv", "parquet", "xlsx"])
def test_a_boolean_target_stays_boolean(tmp_path, file_format):
    frame, file = pd.DataFrame({"x": [0.5, 1.5, 2.5], "kind": [True, False, True]}), tmp_path / f"a.{file_format}"
    getattr(frame, f"to_{file_format.replace('xlsx', 'excel')}")(file, index=False)
    assert repr(nlib.load(file, "kind").classes) == repr(nlib.load(frame, "kind").classes) == "(False, True)"


def test_boolean_inputs_match_between_a_frame_and_a_file(tmp_path):
    frame = pd.DataFrame({"flag": [True, False], "kind": ["a", "b"]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    for train, test in ((frame, tmp_path / "a.csv"), (tmp_path / "a.csv", frame)):
        assert nlib.load(train, "kind", test=test).x_test.tolist() == [[1], [0]]


def test_nested_accepts_nullable_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"count": pd.array(rng.integers(100, size=60), "Int64"), "noise": rng.random(60)})
    y, frame.loc[3, "count"] = (frame["count"] > 50).to_numpy(bool), pd.NA
    assert nested(nlib.FeatureScoreSelector(1, steps=50, random_state=0), frame, y, cv=3).reduced.mean() < 0.2


def test_a_word_that_is_read_as_an_empty_cell_is_named(load_text):
    data = load_text("count,kind / none,a / 2,b / 4,a")
    assert np.isnan(data.x[0, 0]) and "Read 'none' as an empty cell in 'count'" in join_notes(data)
    assert load_text("count,kind / none,a / 2,b / 4,a", categorical="count").columns[-1] == "count = none"
    np.testing.assert_array_equal(load_text("x,kind / -999,a / 2.5,b", missing="-999").x[:, 0], [np.nan, 2.5])


def test_numbers_that_become_categories_are_noted(load_text):
    assert "beside numbers it holds '5+'" in join_notes(load_text("rooms,kind / 1,a / 2,b / 5+,a / 2,a"))


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
def test_thousands_or_fractions_are_rejected_beside_any_separator_but_the_comma(load_text, separator):
    content = "size,kind / 1.234,a / 987,b / 12.500,a"
    assert load_text(content).x[:, 0].tolist() == [1.234, 987, 12.5]
    with pytest.raises(InvalidDataError, match=r"'1\.234'.*--decimal"):
        load_text(content.replace(",", separator))


def test_spreadsheet_date_serials_are_excluded_or_noted(load_text):
    data = load_text("visit_date,seen,kind / 43831,43831,a / 43900,44000,b")
    assert data.columns == ("seen",) and "dates: visit_date" in join_notes(data) and "Read seen as" in join_notes(data)


@pytest.mark.parametrize(("cell", "missing"), [("-999", -999), ("-999.0", -999), ("-999", -999.0), ("-999.00", "-999")])
def test_a_missing_number_matches_in_any_spelling(load_text, cell, missing):
    data = load_text(f"x,kind / {cell},0 / 2.5,1 / 3.5,{cell}", missing=missing)
    np.testing.assert_array_equal(data.x[:, 0], [np.nan, 2.5])
    frame = pd.DataFrame({"x": [-999, 2.5, 3.5], "kind": [0, 1, -999.0]})
    assert nlib.load(frame, "kind", missing=missing).digest == data.digest


def test_a_column_with_its_own_decimal_mark_is_not_misread_in_the_test_file(load_text):
    train = "a;b;kind / 0.68;1,5;x / 0.5;2,125;y"
    assert load_text(train, test="a;b;kind / 1;2,125;x").x_test.tolist() == [[1, 2.125]]
    with pytest.raises(InvalidDataError, match="--decimal"):
        load_text(train, test="a;b;kind / 0.68;2,125;x")


def test_decimal_mark_is_detected_after_the_sampled_rows(load_text):
    assert load_text("a;b;kind" + " / 1;2;x" * 150 + " / 1.234;0.5;y").x[-1].tolist() == [1.234, 0.5]


def test_predict_follows_pandas_column_numbers_for_a_file_without_a_header(load_text, tmp_path):
    data = load_text(" / ".join(f"{n}.5,{n % 7},{n % 2}" for n in range(20)), 3, header=False)
    model, frame = nlib.train(data, 4, max_epochs=1), pd.read_csv(tmp_path / "cells.csv", header=None)
    np.testing.assert_array_equal(model.predict_proba(frame), model.predict_proba(data.x))
