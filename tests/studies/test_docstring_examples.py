"""The examples in the docstrings of the public functions."""

import doctest
import importlib

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    "module_name",
    [
        "nlib",
        "nlib.datasets.loading",
        "nlib.label_audit.audit",
        "nlib.noise",
        "nlib.remedies",
        "nlib.remedies.remedy",
        "nlib.settings.cnn",
        "nlib.studies.training",
        "nlib.studies.label_table",
        "nlib.studies.study",
        "nlib.studies.trained_model",
    ],
)
def test_docstring_examples_pass(module_name):
    result = doctest.testmod(importlib.import_module(module_name))
    assert result.attempted and not result.failed
