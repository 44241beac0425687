"""The size limits of a data source."""

from nlib.exceptions import InvalidDataError

MAX_CELLS, MAX_BYTES = 250_000_000, 4 * 10**9
MAX_CLASS_COUNT = 1000  # the record of a run holds a class_count x class_count confusion matrix


def validate_shape(name: str, row_count: int, column_count: int) -> None:
    """Raise if the source `name`, with `row_count` x `column_count` values, exceeds MAX_CELLS."""
    if row_count * column_count > MAX_CELLS:
        raise InvalidDataError(
            f"{name} has {row_count:,} rows of {column_count:,} values, over the limit of {MAX_CELLS:,}; use a sample"
        )


def validate_byte_count(name: str, byte_count: int) -> None:
    """Raise if `byte_count`, the size of the source `name`, exceeds MAX_BYTES."""
    if byte_count > MAX_BYTES:
        raise InvalidDataError(f"{name} holds more than the limit of {MAX_BYTES / 1e9:g} GB; use a sample")
