"""`nlib.labels`."""

from typing import Unpack

import numpy as np
import pandas as pd

from nlib._utils.validation import validate_parameter_names
from nlib.datasets.loading import DataSource, load_labelled
from nlib.datasets.splitting import split_rows
from nlib.engine.devices import detect_devices
from nlib.engine.jobs import clear_caches
from nlib.engine.label_generation import generate_noisy_labels
from nlib.engine.torch_state import configure_torch
from nlib.exceptions import InvalidParameterError
from nlib.noise.noise_spec import NoiseSpec
from nlib.settings.training_config import Architecture
from nlib.studies.grid import TrainingAxes, expand_grid, list_parameter_names


def labels(
    data: DataSource,
    noise: NoiseSpec = "uniform",
    rate: float = 0,
    *,
    repeat: int = 0,
    device: str = "auto",
    hidden: Architecture = 100,
    **settings: Unpack[TrainingAxes],
) -> pd.DataFrame:
    """Return the labels that a study's networks get: a row for each training and validation sample.

    The parameters are those of `nlib.train`; of `settings`, only `seed` and `validation` change the labels. The column
    `row` is the sample's index in the data, and `changed` says whether `label` differs from `true`. Dilution repeats
    samples.

    >>> labels("dna", "distilled", 0.2).changed.mean().round(2).item()
    0.2
    """
    validate_parameter_names("nlib.labels", settings, list_parameter_names(labels))
    data = load_labelled(data)
    specs = expand_grid(data, hidden, [noise], [rate], [repeat], **settings)
    if len(specs) != 1:
        raise InvalidParameterError(f"nlib.labels takes one value of each setting, but these give {len(specs)} runs")
    (config, condition, _), device = specs[0], detect_devices(device).worker_devices[0]
    with configure_torch(device):
        noisy = generate_noisy_labels(data, config, condition, device)
        clear_caches()
    train, val, _ = split_rows(data, config.seed, config.repeat, config.validation)
    rows, classes = np.r_[np.resize(train, len(noisy.train)), val], np.array(data.classes)
    parts = np.repeat(["train", "validation"], [len(noisy.train), len(val)])
    true, label = data.y[rows], np.r_[noisy.train, noisy.val]
    table = {"row": rows, "part": parts, "true": classes[true], "label": classes[label], "changed": true != label}
    return pd.DataFrame(table).sort_values("row", kind="stable", ignore_index=True)
