"""Attribute an exception to the user's function that raised it."""

from collections.abc import Iterator
from contextlib import contextmanager

from nlib.exceptions import NlibError, UserCodeError


@contextmanager
def report_user_errors(description: str) -> Iterator[None]:
    """Convert any exception but an NlibError to a UserCodeError that starts with `description`."""
    try:
        yield
    except NlibError:
        raise
    except Exception as error:
        raise UserCodeError(f"{description} raised {type(error).__name__}: {error}") from error
