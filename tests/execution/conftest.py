import pytest

import nlib
from tests.execution.helpers import GRID


@pytest.fixture(scope="package")
def expected_runs():
    """The result of GRID in one process, without interruption."""
    return nlib.study("dna", workers=1, **GRID)
