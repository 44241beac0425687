"""`nlib.load_model`."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from nlib.datasets.errors import convert_read_errors
from nlib.datasets.sample_shapes import get_input_shape
from nlib.datasets.scaling import Scaler
from nlib.datasets.tabular.schema import CellFormat, Column, Schema
from nlib.engine.torch_state import isolate_numerics
from nlib.exceptions import InvalidParameterError
from nlib.settings.modules import ModuleFactory
from nlib.studies.model_archive import FORMAT_NAME, read_archive
from nlib.studies.module_state import ModuleDescription, restore_module
from nlib.studies.trained_model import WEIGHT_PREFIX, TrainedModel


def load_model(path: str | os.PathLike[str], create_module: ModuleFactory | None = None) -> TrainedModel:
    """Return the model that `model.save` wrote to `path`. Nothing in the file is unpickled or executed.

    create_module: for a module of your own, the function that `nlib.train` got in `modules`.
    """
    if create_module is not None and (isinstance(create_module, nn.Module) or not callable(create_module)):
        raise InvalidParameterError(
            "create_module must be a function (input_shape, class_count) -> torch.nn.Module; "
            f"got a {type(create_module).__name__}"
        )
    file = Path(path).expanduser()
    metadata, arrays = read_archive(file)
    with convert_read_errors(file.name, FORMAT_NAME), isolate_numerics():
        try:
            return _restore_model(metadata, arrays, create_module)
        except KeyError as error:
            raise ValueError(f"its entry {error} is missing or unknown") from None


def _restore_model(
    metadata: dict[str, Any], arrays: dict[str, np.ndarray], create_module: ModuleFactory | None
) -> TrainedModel:
    scaler = Scaler(*(arrays[f"scaler.{field.name}"].astype(float) for field in fields(Scaler)))
    classes = arrays["classes"] if metadata["object_classes"] is None else np.array(metadata["object_classes"], object)
    schema, description = _restore_schema(metadata["schema"]), ModuleDescription(**metadata["module"])
    input_count = len(schema.input_names) or len(scaler.shift)
    if any(values.shape != (input_count,) for values in vars(scaler).values()):
        raise ValueError(f"its scaler does not have one value for each of {input_count} inputs")
    if classes.shape != (class_count := len(description.probe_logits[0]),):
        raise ValueError(f"its classes have shape {classes.shape}, and its module has {class_count} logits")
    result, sample_shape = metadata["result"], tuple(metadata["sample_shape"])
    weights = {name.removeprefix(WEIGHT_PREFIX): arrays[name] for name in arrays if name.startswith(WEIGHT_PREFIX)}
    module = restore_module(description, weights, result, get_input_shape(input_count, sample_shape), create_module)
    return TrainedModel(module, scaler, classes, schema, result, sample_shape, metadata["target"])


def _restore_schema(values: dict[str, Any]) -> Schema:
    """JSON has turned the schema's tuples into lists."""
    columns = tuple(Column(name, tuple(levels), *rest) for name, levels, *rest in values["columns"])
    decimal_mark, missing, merge_spellings = values["cell_format"]
    cell_format = CellFormat(decimal_mark, None if missing is None else tuple(missing), merge_spellings)
    return Schema(columns, cell_format, values["is_positional"], tuple(values["source_names"]))
