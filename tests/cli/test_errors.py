"""Which errors the command line prints in one line, and which keep their traceback."""

import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from nlib.cli import commands, main
from nlib.exceptions import InvalidDataError, WorkerError


def get_error_line(capsys, *argv):
    assert main(list(map(str, argv))) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def create_failing_function(error):
    def raise_error(*args):
        raise error

    return raise_error


@pytest.mark.parametrize("error_type", [InvalidDataError, WorkerError, OSError, MemoryError])
def test_expected_error_prints_one_line(monkeypatch, capsys, error_type):
    monkeypatch.setattr(commands, "export_store", create_failing_function(error_type("message")))
    assert get_error_line(capsys, "export", "store", "file") == "nlib: message"


@pytest.mark.parametrize("error_type", [ValueError, RuntimeError, ModuleNotFoundError, FloatingPointError, KeyError])
def test_unexpected_error_propagates(monkeypatch, error_type):
    monkeypatch.setattr(commands, "export_store", create_failing_function(error_type()))
    with pytest.raises(error_type):
        main(["export", "store", "file"])


def test_interrupt_returns_exit_code_130(monkeypatch):
    monkeypatch.setattr(commands, "export_store", create_failing_function(KeyboardInterrupt()))
    assert main(["export", "store", "file"]) == 130


@pytest.mark.parametrize(
    ("command", "options", "expected"),
    [
        ("study", "--target knid", "'kind'"),
        ("study", "--target amount", "continuous"),
        ("study", "", "target"),
        ("study", "--target kind --rates 20", "rates"),
        ("study", "--target kind --rates 0", "rates"),
        ("study", "--target kind --noise unifrom", "unifrom"),
        ("study", "--target kind --hidden 5x", "5x"),
        ("study", "--target kind --repeats 0", "repeats"),
        ("study", "--target kind --seed -1", "seed"),
        ("study", "--target kind --workers 0", "workers"),
        ("study", "--target kind --device gpu", "gpu"),
        ("select", "--target amount --features 99", "99"),
        ("select", "--target kind --drop sight", "'site'"),
        ("select", "--target kind --method lasso", "lasso"),
        ("select", "--target kind --device gpu", "gpu"),
        ("select", "--target kind --seed -1", "seed"),
        ("select", "--target kind --seed 4294967296", "seed"),
        ("select", "--target kind --encoding utf-99", "utf-99"),
        ("select", "--target amount --groups kind", "groups"),
        ("select", "--target kind --test ~$test.xlsx", "~$test.xlsx"),
    ],
)
def test_invalid_option_prints_one_line_and_writes_nothing(table_path, tmp_path, capsys, command, options, expected):
    assert expected in get_error_line(capsys, command, table_path, "--out", tmp_path / "report", *options.split())
    assert not (tmp_path / "report").exists()


@pytest.mark.parametrize("command", ["study", "select"])
def test_constant_target_prints_one_line(table_path, tmp_path, capsys, command):
    pd.read_csv(table_path).assign(kind="low").to_csv(table_path)
    assert "target" in get_error_line(capsys, command, table_path, "--out", tmp_path / "report", "--target", "kind")


@pytest.mark.parametrize(
    ("command", "file_name"), [("study", "runs.csv"), ("study", "model.npz"), ("select", "reduced.csv")]
)
def test_existing_file_is_not_overwritten(table_path, tmp_path, capsys, command, file_name):
    content = table_path.read_bytes()
    (tmp_path / file_name).write_bytes(content)
    for source, expected in ((tmp_path / file_name, f"input file {file_name}"), (table_path, f"{file_name} exists")):
        assert expected in get_error_line(capsys, command, source, "--out", tmp_path, "--target", "kind")
    assert (tmp_path / file_name).read_bytes() == content


@pytest.mark.parametrize(
    "distributed",
    [None, SimpleNamespace(Client=create_failing_function(ValueError("missing port number")))],
    ids=["package not installed", "malformed address"],
)
def test_unusable_scheduler_prints_one_line(table_path, tmp_path, monkeypatch, capsys, distributed):
    monkeypatch.setitem(sys.modules, "distributed", distributed)
    options = ["--out", tmp_path / "report", "--target", "kind", "--scheduler", "address"]
    assert "--scheduler" in get_error_line(capsys, "study", table_path, *options)
