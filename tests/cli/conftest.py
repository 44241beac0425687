import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table_path(tmp_path):
    """A CSV file of 150 rows whose first input's name, and some values, need escaping in CSV, HTML and mathtext."""
    rng, name = np.random.default_rng(0), "=1+1<script>alert(1)</script>$\\x{$"
    frame = pd.DataFrame(rng.normal(size=(150, 3)).round(3), columns=[name, "b", "c"])
    frame["site"] = rng.choice(["east", "west", "=north"], 150)
    frame["amount"] = frame[name] + 3 * (frame.site == "=north")
    frame["kind"] = np.where(frame[name] > 0.5, "@<b>high", "low")
    frame.to_csv(tmp_path / "cells.csv", index_label="id")
    return tmp_path / "cells.csv"
