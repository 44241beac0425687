"""Any tabular source as a `SourceTable`."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pandas as pd

from nlib.datasets import limits
from nlib.datasets.errors import convert_read_errors
from nlib.datasets.tabular.arff import parse_arff
from nlib.datasets.tabular.delimited import parse_delimited
from nlib.datasets.tabular.header import SAMPLE_ROW_COUNT
from nlib.datasets.tabular.numeric import detect_decimal_mark
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.source import SourceTable, format_values
from nlib.datasets.tabular.spreadsheets import SPREADSHEET_SUFFIXES, read_spreadsheet
from nlib.exceptions import InvalidDataError


def read_table(source: Path | pd.DataFrame, options: TableOptions) -> SourceTable:
    """Read `source` under `options`. A file's suffix selects its format, and the default is delimited text."""
    if isinstance(source, pd.DataFrame):
        table = SourceTable(source.reset_index(drop=True), is_typed=True, is_file=False)
        return _add_decimal_mark(table, options)
    if not (size := source.stat().st_size):
        raise InvalidDataError(f"{source.name} is empty")
    limits.validate_byte_count(source.name, size)
    suffix = source.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _add_decimal_mark(_read_parquet(source), options)
    if suffix in SPREADSHEET_SUFFIXES:
        return _add_decimal_mark(read_spreadsheet(source, options), options)
    content, notes = _read_text(source, options.encoding)
    if ".arff" in map(str.lower, source.suffixes):
        table = parse_arff(source.name, content.decode())
    else:
        table = parse_delimited(source.name, content, options)
    table.notes += notes
    return table


def _add_decimal_mark(table: SourceTable, options: TableOptions) -> SourceTable:
    """For the numbers that a typed source holds as text."""
    sample = table.frame.head(SAMPLE_ROW_COUNT).select_dtypes(exclude="number")
    table.decimal_mark = options.decimal or detect_decimal_mark(sample.to_numpy(object).ravel())
    return table


def _open_zip_member(file: Path) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise InvalidDataError(f"{file.name} must hold one table; it holds {format_values(names) or 'no file'}")
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip_member,
}


def _read_bytes(file: Path) -> bytes:
    if (suffix := file.suffix.lower()) not in DECOMPRESSORS:
        return file.read_bytes()
    content = io.BytesIO()
    with convert_read_errors(file.name, f"a {suffix} archive"), DECOMPRESSORS[suffix](file) as stream:
        while content.write(stream.read(2**24)):
            limits.validate_byte_count(file.name, content.tell())
    return content.getvalue()


def _read_text(file: Path, encoding: str | None) -> tuple[bytes, list[str]]:
    """The file in UTF-8, with one line feed after each line, and a note if its encoding is a guess."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(_read_bytes(file), [encoding] if encoding else [], user_encodings=["utf-8", "cp1252"])
    used_encoding, text = str(decoded.original_encoding), decoded.unicode_markup or ""
    del decoded
    if encoding and used_encoding != str(encoding).lower():
        raise InvalidDataError(f"{file.name} cannot be read with encoding={encoding!r}")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise InvalidDataError(
            f"{file.name} is not a text table: line {line:,} holds a NUL character. "
            "Remove it or, if the file is in UTF-16, name that encoding (--encoding)"
        )
    if not text.endswith("\n") or text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    note = f"Read as {used_encoding}. If names look wrong, give the file's encoding (--encoding)."
    with convert_read_errors(file.name, f"text in the encoding {used_encoding}"):  # it may give lone surrogates
        return text.encode(), [] if encoding or used_encoding.startswith("utf") else [note]


def _read_parquet(file: Path) -> SourceTable:
    from pyarrow import parquet

    with convert_read_errors(file.name, "a Parquet file"):
        metadata = parquet.read_metadata(file)
        limits.validate_shape(file.name, metadata.num_rows, metadata.num_columns)
        frame = pd.read_parquet(file)
    if any(frame.index.names):  # in the file, a named index is a column like any other
        frame = frame.reset_index(allow_duplicates=True)
    return SourceTable(frame.set_axis(range(1, len(frame) + 1)), is_typed=True)
