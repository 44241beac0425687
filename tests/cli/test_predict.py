"""`nlib predict`. The label of a row is "=large" if its size is positive, and "small" otherwise."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.cli import main


@pytest.fixture(scope="module")
def model_paths(tmp_path_factory):
    """The models of one table, by whether it has a header."""
    directory, sizes, paths = tmp_path_factory.mktemp("models"), np.resize([-2.5, 1.5, -1.5, 2.5], 60), {}
    frame = pd.DataFrame({"kind": np.where(sizes > 0, "=large", "small"), "size": sizes + np.arange(60) / 100})
    frame["code"] = ["01", "02", "X9"] * 20
    for header, target in ((True, "kind"), (False, 1)):
        frame.to_csv(directory / "cells.csv", index=False, header=header)
        data, paths[header] = nlib.load(directory / "cells.csv", target, header=header), directory / f"{header}.npz"
        nlib.train(data, 8, learning_rate=0.05, max_epochs=5, patience=None).save(paths[header])
    return paths


@pytest.fixture
def run_predict(model_paths, tmp_path, capsys):
    """Runs the command on text in which " / " separates the lines. Returns the exit code, rows and stderr."""

    def run_command(content, *options, header=True, name="new.csv"):
        if content:
            (tmp_path / name).write_text(content.replace(" / ", "\n") + "\n", "utf-8")
        exit_code = main(["predict", str(model_paths[header]), str(tmp_path / name), *map(str, options)])
        output = capsys.readouterr()
        return exit_code, [line.rpartition(",")[0] for line in output.out.splitlines()], output.err

    return run_command


def test_rows_keep_their_numbers_and_ids(run_predict):
    _, rows, notes = run_predict("New cells /  / CODE;row;Size / 02;007;2,5 / ;; / Z1;=A1;-2,5 / 01;;-2")
    assert rows == ["row,row (2),predicted_label", "4,007,'=large", "6,'=A1,small", "7,,small"]
    assert "row 5: empty" in notes and "no training category, and count as empty: 'Z1'" in notes


def test_probability_is_the_softmax_of_the_saved_weights(run_predict, model_paths, tmp_path):
    run_predict("size,code / 0.2,02", "--out", tmp_path / "out.csv")
    with np.load(model_paths[True]) as arrays:
        x = ([0.2, 0, 1, 0] - arrays["scaler.shift"]) * arrays["scaler.factor"]
        hidden = np.maximum(arrays["module.0.weight"] @ x + arrays["module.0.bias"], 0)
        odds = np.exp(arrays["module.2.weight"] @ hidden + arrays["module.2.bias"])
    expected = pytest.approx(odds.max() / odds.sum(), abs=1e-4)
    assert pd.read_csv(tmp_path / "out.csv").probability.item() == expected
    assert nlib.load_model(model_paths[True]).predict_proba(tmp_path / "new.csv").max() == expected


def test_parquet_file_is_read_under_the_training_schema(run_predict, tmp_path):
    pd.DataFrame({"id": [5, None], "code": [1, 2], "size": [2, -2]}).to_parquet(tmp_path / "new.parquet")
    _, rows, notes = run_predict(None, name="new.parquet")
    assert rows == ["row,id,predicted_label", "1,5,'=large", "2,,small"] and "no training category" not in notes


@pytest.mark.parametrize(("header", "options"), [(False, []), (True, ["--no-header"])])
def test_columns_without_a_header_are_matched_by_position(run_predict, header, options):
    assert run_predict("2.5,01 / -2.5,02", *options, header=header)[1][1:] == ["1,'=large", "2,small"]
    assert run_predict("a,2.5,01 / b,-2.5,02", *options, header=header)[1][1:] == ["1,a,'=large", "2,b,small"]
    assert "has 4 columns" in run_predict("a,2.5,01,1 / b,-2.5,02,1", *options, header=header)[2]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,code / a,01", "input column 'size'"),
        ("size,kind / 1,small", "input column 'code'"),
        ("size,size,code / 1,2,01", "more than one column"),
        ("size,code", "no data rows"),
        ("size,code / 1,01 / big,02", "row 3, holds 'big'"),
        ("size,code / 1,01 / 1e300,02", "row 3"),
        (None, "no file"),
    ],
)
def test_invalid_table_prints_one_line(run_predict, content, expected):
    exit_code, rows, error = run_predict(content)
    assert (exit_code, rows, error.count("\n")) == (1, [], 1) and expected in error


def test_empty_cells_are_reported(run_predict):
    _, rows, notes = run_predict("id,size,code / a,2,")
    assert rows[1:] == ["2,a,'=large"] and "Empty cells in 'code'" in notes


def test_missing_option_adds_a_marker(run_predict):
    assert len(run_predict("size,code / 1,01 / big,02", "--missing", "big")[1]) == 3


def test_only_earlier_predictions_are_overwritten(run_predict, model_paths, tmp_path):
    (tmp_path / "other.csv").write_text("row,probability\n")
    for size in (2, -2):
        assert run_predict(f"size,code / {size},01", "--out", tmp_path / "out.csv")[0] == 0
    assert pd.read_csv(tmp_path / "out.csv").predicted_label.tolist() == ["small"]
    for path, expected in {
        tmp_path / "new.csv": "input",
        model_paths[True]: "input",
        tmp_path / "other.csv": "exists",
    }.items():
        content = path.read_bytes()
        assert expected in run_predict(None, "--out", path)[2].rpartition(": ")[2] and path.read_bytes() == content


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "nlib", "predict", "--help"]
    assert "torch" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
