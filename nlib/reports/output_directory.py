"""Validate that a report can be written to a directory without overwriting a user's file."""

import os
from collections.abc import Sequence
from pathlib import Path

from nlib.exceptions import InvalidParameterError

PAGE_NAME = "report.html"
MODEL_NAME = "model.npz"
ISSUES_NAME = "label_issues.csv"
ALL_ROWS_NAME = "all_rows.csv"
GENERATOR_TAG = b'<meta name="generator" content="nlib">'


def validate_output_directory(directory: Path, file_names: Sequence[str], input_paths: Sequence[Path] = ()) -> None:
    """Raise unless the page and `file_names` can be written to `directory`.

    They may replace only the files of an earlier report of the same kind, and never one of `input_paths`.
    """
    directory = directory.expanduser().absolute()
    prefix = f"cannot write the report to the output directory {directory}"
    ancestor = next(path for path in (directory, *directory.parents) if path.exists())
    if not ancestor.is_dir() or not os.access(ancestor, os.W_OK):
        raise InvalidParameterError(f"{prefix}: {ancestor} is {'read-only' if ancestor.is_dir() else 'a file'}")
    listed_names = [name for name in file_names if is_report_file(directory, name)]
    for file_name in file_names:
        output_path = directory / file_name
        if output_path.exists() and any(output_path.samefile(path) for path in input_paths if path.exists()):
            raise InvalidParameterError(f"{prefix}: it would overwrite the input file {file_name}")
        if output_path.exists() and file_name not in listed_names:
            raise InvalidParameterError(f"{prefix}: {file_name} exists, and is not from a report of this kind")
    if (directory / PAGE_NAME).exists() and not listed_names:  # a report of this kind may lack its model
        raise InvalidParameterError(f"{prefix}: {PAGE_NAME} exists, and is not from a report of this kind")


def is_report_file(directory: Path, file_name: str) -> bool:
    """Whether `directory` holds a report whose footer lists `file_name`."""
    page = (directory / PAGE_NAME).read_bytes() if (directory / PAGE_NAME).is_file() else b""
    return GENERATOR_TAG in page and file_name.encode() in page.rpartition(b"<footer>")[2]
