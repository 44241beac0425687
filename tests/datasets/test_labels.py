"""A label is an identity: no class is merged, split or dropped unless the notes say so."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.exceptions import InvalidDataError
from tests.helpers import get_labels, join_notes


def format_table(labels):
    return " / ".join(["x,kind", *(f"{n}.5,{label}" for n, label in enumerate(labels))])


@pytest.mark.parametrize(
    "labels",
    [
        ["hid", "hId", "hEd", "hAd", "hYd", "had", "hOd", "hod", "hUd", "hud", "hed"],
        ["250.1", "250.10", "401.9"],
        ["250", "250.0", "250.1"],
        ["01", "1", "002"],
        ["Ca", "Na", "Mg"],
        ["none", "2", "4"],
        ["1E5", "10E4", "2E5"],
    ],
)
def test_distinct_labels_stay_distinct_and_keep_their_spelling(load_text, labels):
    frame = pd.DataFrame({"x": np.arange(len(labels)) + 0.5, "kind": labels})
    from_file = load_text(format_table(labels), task="classification")
    from_frame = nlib.load(frame, "kind", task="classification")
    assert get_labels(from_file) == get_labels(from_frame) == labels
    assert from_file.digest == from_frame.digest


def test_label_that_overflows_a_float_is_still_a_class(load_text):
    assert len(load_text(format_table(["1.0e+999", 3]), task="classification").classes) == 2


def test_plain_numbers_are_numbers_in_numeric_order(load_text):
    assert load_text(format_table([10, 9, "+1", 2**60 + 1]), task="classification").classes == (1, 9, 10, 2**60 + 1)


@pytest.mark.parametrize("variant", ["Cat", "CAT", "cat.", "cat "])
def test_merged_spellings_are_noted_and_merging_can_be_disabled(load_text, variant):
    content = format_table(["cat", "cat", variant, "dog"])
    merged = load_text(content)
    assert merged.classes == ("cat", "dog") and f"'cat' = {variant!r}" in join_notes(merged)
    assert get_labels(load_text(content, merge_spellings=False)) == ["cat", "cat", variant, "dog"]


def test_an_integer_and_its_float_spelling_merge_across_files(load_text):
    data = load_text(format_table([0, 1]), test=format_table(["1.0", "0.0"]))
    assert data.classes == (0, 1) and data.y_test.tolist() == [1, 0] and "'1' = '1.0'" in join_notes(data)


def test_short_codes_that_differ_in_case_require_merge_spellings(load_text):
    content = format_table(["y", "Y", "Y", "N"])
    with pytest.raises(InvalidDataError, match="merge_spellings"):
        load_text(content)
    assert [load_text(content, merge_spellings=merge).classes for merge in (True, False)] == [
        ("N", "Y"),
        ("N", "Y", "y"),
    ]


def test_label_that_may_be_a_missing_marker_requires_the_missing_option(load_text):
    content = format_table(["EU", "NA", "AS"])
    with pytest.raises(InvalidDataError, match=r"'NA'.*--missing"):
        load_text(content)
    assert load_text(content, missing=[]).classes == ("AS", "EU", "NA")
    assert load_text(content, missing="NA").classes == ("AS", "EU")
    assert nlib.load(pd.DataFrame({"x": [1, 2, 3], "kind": ["EU", "NA", "AS"]}), "kind").classes == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    "labels", [["cat", "NA", "dog"], [0, "NA", 1], ["TRUE", "NA", "FALSE"], ["cat", "?", "dog"], [0, ".", 1]]
)
def test_missing_label_is_noted_with_its_row(load_text, labels):
    data = load_text(format_table(labels))
    assert len(data.classes) == 2 and data.excluded_rows["no target"].tolist() == [3]
    assert f"read as no target: {labels[1]!r}" in join_notes(data)


def test_consecutive_integers_that_may_be_measurements_need_the_task():
    x = np.random.default_rng(0).random((400, 5))
    days = (np.argsort(np.argsort(x.sum(1))) // 10).astype(int)
    frame = pd.DataFrame(x).add_prefix("x").assign(days=days)
    for call in (
        lambda: nlib.load(frame, "days"),
        lambda: nlib.load((x, days)),
        lambda: nlib.FeatureScoreSelector().fit(x, days),
    ):
        with pytest.raises(InvalidDataError, match=r"0 to 39.*--task"):
            call()
    assert [len(nlib.load(frame, "days", task=task).classes) for task in ("regression", "classification")] == [0, 40]


def test_numbered_classes_in_arrays_stay_classes():
    rng, y = np.random.default_rng(0), np.arange(1200) // 10
    assert len(nlib.load((rng.normal(size=(120, 8))[y] + rng.normal(size=(1200, 8)), y)).classes) == 120


def test_zero_padded_or_categorical_codes_are_not_inferred_as_regression(load_text):
    with pytest.raises(InvalidDataError, match="--task"):
        load_text(format_table([f"0{code}" for code in range(2100, 2125)]))
    assert len(nlib.load((np.eye(25), pd.Categorical(range(0, 50, 2)))).classes) == 25


def test_declared_classes_and_the_missing_option_keep_na(load_text):
    frame = pd.DataFrame({"x": [1, 2, 3], "kind": pd.Categorical(["K", "NA", "C"])})
    assert nlib.load(frame, "kind").classes == ("C", "K", "NA")
    assert load_text(format_table([1, 2, "NA"]), missing=[]).classes == ("1", "2", "NA")


def test_single_row_class_is_noted(load_text):
    assert "headings: 'Which pet?'" in join_notes(load_text("size,kind / How big?,Which pet?" + " / S,cat / L,dog" * 3))
