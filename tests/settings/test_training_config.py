"""Validation of the training settings."""

import pytest

from nlib.exceptions import InvalidParameterError
from nlib.studies.grid import expand_grid


@pytest.mark.parametrize(
    ("name", "value"),
    [("hidden", 0), ("activation", "gelu"), ("scaling", "minmax"), ("remedy", "unknown"), ("dropout", 1)],
)
def test_invalid_value_error_names_parameter_and_value(table, name, value):
    with pytest.raises(InvalidParameterError, match=f"{name}.*{value!r}$"):
        expand_grid(table, **{name: value})
