"""The overwrite protection of a report's model file."""

import pandas as pd
import pytest

from nlib.exceptions import InvalidParameterError
from nlib.reports.page import Report

REPORT = Report("title", [], [], {"runs.csv": pd.DataFrame({"a": [1]})}, ())


def test_model_is_added_replaced_and_removed_with_its_report(tmp_path):
    for content in (None, b"first", b"second", None, b"third"):
        page, path = REPORT._replace(model_file=content).save(tmp_path).read_text("utf-8"), tmp_path / "model.npz"
        assert (path.read_bytes() if path.exists() else None) == content
        assert ("model.npz" in page) == bool(content)


def test_unrelated_model_is_kept(tmp_path):
    (tmp_path / "model.npz").write_bytes(b"unrelated")
    REPORT.save(tmp_path)
    with pytest.raises(InvalidParameterError, match=r"model\.npz exists"):
        REPORT._replace(model_file=b"new").save(tmp_path)
    assert (tmp_path / "model.npz").read_bytes() == b"unrelated"


def test_report_of_another_kind_is_kept(tmp_path):
    REPORT.save(tmp_path)
    with pytest.raises(InvalidParameterError, match=r"report\.html exists"):
        REPORT._replace(tables={"ranking.csv": pd.DataFrame()}).save(tmp_path)
