"""Report a library's failure to decode the user's file as an InvalidDataError."""

from collections.abc import Iterator
from contextlib import contextmanager

from nlib.exceptions import InvalidDataError, NlibError


@contextmanager
def convert_read_errors(file_name: str, format_name: str) -> Iterator[None]:
    """Wrap the library calls that decode `file_name`. `format_name` completes "cannot be read as ..."."""
    try:
        yield
    except (NlibError, MemoryError, ImportError, PermissionError):
        raise
    except Exception as error:  # on a corrupt file, these libraries raise many undocumented types
        raise InvalidDataError(f"{file_name} cannot be read as {format_name}: {error}") from error
