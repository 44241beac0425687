"""The CSV table of `nlib predict`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nlib.datasets.prediction_inputs import PredictionInputs
from nlib.datasets.tabular.cells import format_cell
from nlib.datasets.tabular.source import format_rows, rename_columns
from nlib.exceptions import InvalidDataError, InvalidParameterError
from nlib.studies.trained_model import TrainedModel

HEADER = re.compile(rb"row,(.*,)?predicted_label,probability\n")
MAX_HEADER_BYTES = 2**20


def build_prediction_table(model: TrainedModel, inputs: PredictionInputs) -> pd.DataFrame:
    """Return a row for each of `inputs`: its number, its other columns, the predicted label and its probability."""
    probabilities, rows = model.predict_proba(inputs.x), inputs.other_cells.index
    if (is_invalid := np.isnan(probabilities).any(1)).any():
        raise InvalidDataError(f"the model overflows on the inputs of {format_rows(rows[is_invalid].to_numpy())}")
    labels, probability = model.classes[probabilities.argmax(1)], probabilities.max(1).astype(float).round(4)
    table = pd.DataFrame({"row": rows, "predicted_label": labels, "probability": probability}, rows)
    # A user's column with one of those names gets a suffix.
    table = rename_columns(pd.concat([table, inputs.other_cells.astype(object).map(format_cell)], axis=1))
    return table[["row", *table.columns[3:], "predicted_label", "probability"]]


def validate_output_file(file: Path, input_paths: Sequence[Path]) -> None:
    """Raise unless `file` is new or holds earlier predictions, and is none of `input_paths`."""
    prefix = f"cannot write the predictions to {file}"
    if not file.parent.is_dir():
        raise InvalidParameterError(f"{prefix}: there is no directory {file.parent}")
    if not file.exists():
        return
    if any(file.samefile(path) for path in input_paths if path.exists()):
        raise InvalidParameterError(f"{prefix}: it is an input file")
    if file.is_file():
        with file.open("rb") as stream:
            if HEADER.fullmatch(stream.readline(MAX_HEADER_BYTES)):
                return
    raise InvalidParameterError(f"{prefix}: it exists, and is not an output of nlib predict")
