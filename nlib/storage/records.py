"""The record of one finished run."""

import base64
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from nlib.settings import NEUTRAL

RunRecord = dict[str, Any]  # a run's key, settings and metrics, as JSON values by column name

NULLABLE_COLUMNS = (
    "test_accuracy",
    "last_test_accuracy",
    "oracle_test_accuracy",
    "dead_units",
    "inactive_samples",
    "true_val_balanced_accuracy",
)


def encode_row_mask(rows: np.ndarray) -> str:
    """Return the row indices `rows` as base64 of a packed bit mask, a tenth the size of a list at usual noise rates."""
    return base64.b64encode(np.packbits(np.bincount(rows) > 0).tobytes()).decode()


def expand_record(record: RunRecord) -> RunRecord:
    """Return `record` as a row of the results. If it predates a setting, it gets that setting's NEUTRAL value."""
    row = record | {name: record.get(name, value) for name, value in NEUTRAL.items()}
    if (mask := row.pop("removed_mask", None)) is not None:
        row["removed_rows"] = np.flatnonzero(np.unpackbits(np.frombuffer(base64.b64decode(mask), np.uint8))).tolist()
    return row


def build_record_frame(records: Iterable[RunRecord]) -> pd.DataFrame:
    """Return a row for each of `records`."""
    frame = pd.DataFrame(map(expand_record, records)).drop(columns="format", errors="ignore")
    return frame.astype({name: float for name in NULLABLE_COLUMNS if name in frame})
