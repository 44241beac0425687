"""The fitted model that `nlib.train` returns."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import nn

from nlib._utils.atomic_write import write_atomically
from nlib._utils.validation import is_number
from nlib.datasets.arrays import convert_inputs
from nlib.datasets.sample_shapes import get_input_shape, reshape_samples
from nlib.datasets.scaling import Scaler
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.schema import Schema
from nlib.engine.torch_state import isolate_numerics
from nlib.exceptions import InvalidDataError
from nlib.storage.records import RunRecord
from nlib.studies.model_archive import encode_archive
from nlib.studies.module_state import describe_module, get_weights

PREDICTION_BATCH_SIZE = 1024
WEIGHT_PREFIX = "module."  # of the arrays in a model file

type Samples = ArrayLike | pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class TrainedModel:
    """A network at its best epoch. Its methods take unscaled inputs, shaped like the training data."""

    module: nn.Module  # scaled inputs to logits, in fp32 on the CPU
    scaler: Scaler
    classes: np.ndarray
    schema: Schema
    result: RunRecord  # what `study` records of this network
    sample_shape: tuple[int, ...] = ()  # as in Dataset, if `module` takes samples that are not flat
    target: str = "target"  # the name of the predicted column

    def predict_proba(self, x: Samples) -> np.ndarray:
        """Return probabilities [sample_count, class_count] for `x`: an array, or a DataFrame or file of the table."""
        if isinstance(x, str | os.PathLike):
            x = self._read_file(Path(x).expanduser())
        elif self.schema.columns and isinstance(x, pd.DataFrame):
            x = self._encode_frame(x)
        axis_sizes, expected_sizes = (
            [size for size in shape if size > 1] for shape in (getattr(x, "shape", ())[1:], self.sample_shape)
        )
        if min(len(axis_sizes), len(expected_sizes)) > 1 and axis_sizes != expected_sizes:
            raise InvalidDataError(
                f"the model takes samples of shape {self.sample_shape}; x has shape {tuple(np.shape(x))}"
            )
        x, input_count = convert_inputs(x), len(self.scaler.shift)
        if x.shape[1] != input_count:
            raise InvalidDataError(f"the model takes {input_count} inputs; x has {x.shape[1]}")
        with isolate_numerics(), torch.no_grad():
            samples = reshape_samples(self.scaler(x, np.arange(input_count), torch.float32), self.sample_shape)
            logits = [
                self.module(batch.contiguous()).reshape(len(batch), -1)
                for batch in samples.split(PREDICTION_BATCH_SIZE)
            ]
            return torch.cat(logits).softmax(1).numpy()

    def predict(self, x: Samples) -> np.ndarray:
        """Return the likeliest of `classes` for each sample of `x`, as [sample_count]."""
        return self.classes[self.predict_proba(x).argmax(1)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to the NPZ file `path`, which `nlib.load_model` reads. An existing file is replaced.

        >>> import nlib, tempfile
        >>> model = nlib.train(([[0.5], [-0.5]] * 20, ["a", "b"] * 20), hidden=4, max_epochs=1)
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     model.save(f"{directory}/model.npz")
        ...     nlib.load_model(f"{directory}/model.npz").classes.tolist()
        ['a', 'b']
        """
        write_atomically(Path(path).expanduser(), self.to_bytes())

    def to_bytes(self) -> bytes:
        """Return the content of the file that `save` writes."""
        input_shape = get_input_shape(len(self.scaler.shift), self.sample_shape)
        has_objects = self.classes.dtype == object  # NumPy would pickle them
        with isolate_numerics():
            description = describe_module(self.module, self.result, input_shape)
        metadata = {
            "module": description._asdict(),
            "object_classes": self.classes.tolist() if has_objects else None,
            "schema": vars(self.schema),
            "target": self.target,
            "sample_shape": self.sample_shape,
            "result": self.result,
        }
        arrays = {f"scaler.{name}": values for name, values in vars(self.scaler).items()}
        arrays |= {WEIGHT_PREFIX + name: values for name, values in get_weights(self.module).items()}
        return encode_archive(metadata, arrays if has_objects else arrays | {"classes": self.classes})

    def _read_file(self, file: Path) -> np.ndarray:
        from nlib.datasets.prediction_inputs import read_prediction_inputs

        inputs = read_prediction_inputs(file, self.schema, self.target, TableOptions())
        if inputs.notes:
            warnings.warn(" ".join(inputs.notes), stacklevel=3)
        return inputs.x

    def _encode_frame(self, frame: pd.DataFrame) -> np.ndarray:
        from nlib.datasets.tabular.encoding import encode_inputs
        from nlib.datasets.tabular.source import SourceTable

        if self.schema.is_positional:  # pandas numbers the columns of a file without a header from 0
            frame = frame.rename(columns=lambda name: name + 1 if is_number(name) else name)
        encoded = encode_inputs(self.schema, SourceTable(frame))
        if encoded.problems:
            warnings.warn(" ".join(encoded.problems), stacklevel=3)
        return encoded.x

    def __repr__(self) -> str:
        result = self.result
        description = "{hidden} {activation} units".format(**result) if result["hidden"] else result["model"]
        return f"<Model: {description} on {result['dataset']}, test accuracy {result['test_accuracy']:.1%}>"
