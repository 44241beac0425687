"""Validate a parameter's value. Each function returns it in one canonical type, or raises an error that names it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from typing import Any, TypeGuard

from nlib.exceptions import InvalidParameterError, UnknownParameterError

RATE_DECIMALS = 7  # 0.1 * 3 and a float32 0.3 are both the rate 0.3


def validate_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the `value` of parameter `name`, if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InvalidParameterError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return str(value)


def validate_integer(name: str, value: object, minimum: int = 1) -> int:
    """Return the `value` of parameter `name`, if it is an integer of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InvalidParameterError(f"{name} must be an integer of at least {minimum}; got {value!r}")
    return int(value)


def validate_positive(name: str, value: object, below: float = inf) -> float:
    """Return the `value` of parameter `name`, if it lies in the open interval (0, `below`)."""
    if not is_number(value) or not 0 < value < below:
        upper_limit = "" if below == inf else f" and below {below:g}"
        raise InvalidParameterError(f"{name} must be a number above 0{upper_limit}; got {value!r}")
    return float(value)


def validate_non_negative(name: str, value: object, below: float = inf) -> float:
    """Return the `value` of parameter `name`, if it lies in [0, `below`)."""
    if not is_number(value) or not 0 <= value < below:
        upper_limit = "" if below == inf else f" and below {below:g}"
        raise InvalidParameterError(f"{name} must be a number of at least 0{upper_limit}; got {value!r}")
    return abs(float(value))


def validate_boolean(name: str, value: object) -> bool:
    """Return the `value` of parameter `name`, if it is True or False."""
    if value not in (True, False):
        raise InvalidParameterError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def validate_name(name: str, value: object) -> str:
    """Return the `value` of parameter `name` as one line, if it is a string that is not blank."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidParameterError(f"{name} must be a string that is not blank; got {value!r}")
    return " ".join(value.split())


def get_function_name(function: object) -> str:
    """Return the name of a function, class or `functools.partial`, or "function" if it has none."""
    return str(getattr(getattr(function, "func", function), "__name__", "function")).replace("<lambda>", "function")


def validate_rate(value: object) -> float:
    """Return the noise rate `value`, rounded to RATE_DECIMALS, if it lies in [0, 1]."""
    if not is_number(value) or not 0 <= value <= 1:
        raise InvalidParameterError(f"rates must be from 0 to 1 (20% is 0.2); got {value!r}")
    return abs(round(float(value), RATE_DECIMALS))


def validate_parameter_names(owner: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise if the function or notebook `owner` was given one of `names` that is not among `valid_names`."""
    for name in names:
        if name not in valid_names:
            nearest = get_close_matches(name, valid_names, n=1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"it takes {', '.join(valid_names)}"
            raise UnknownParameterError(f"{owner} got an unknown parameter {name!r}; {hint}")


def is_number(value: Any) -> TypeGuard[float]:
    """Whether `value` is a real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool)
