"""The runs that the report of `nlib study` trains: each of a few settings, under each noise model and rate."""

from collections.abc import Collection, Mapping

import pandas as pd

from nlib.datasets.dataset import Dataset
from nlib.datasets.loading import validate_class_count
from nlib.exceptions import InvalidParameterError
from nlib.execution.options import ExecutionOptions
from nlib.noise.conditions import create_condition
from nlib.noise.noise_spec import NoiseSpec, list_noises
from nlib.reports.data_summary import has_imbalanced_classes
from nlib.reports.tolerance import BASELINE_SETTING, compute_recalls
from nlib.settings.training_config import Architecture, TrainingConfig, get_data_defaults
from nlib.storage.store import PathLike, Store
from nlib.studies.grid import DEFAULT_RATES, Axis, GridAxes, RunSpec, TrainingAxes, expand_grid
from nlib.studies.runner import load_stored_records, train_runs

# These limits give a table with very many rows larger batches and fewer epochs.
MAX_STEPS_PER_EPOCH = 2000
MAX_SAMPLES_PER_RUN = 10_000_000
MIN_EPOCH_LIMIT = 10

SETTINGS: dict[str, TrainingAxes] = {
    BASELINE_SETTING: {},
    "inputs scaled from 0 to 1": {"scaling": "unit"},
    "sigmoid units": {"activation": "sigmoid"},
    "dropout": {"remedy": "dropout"},
    "generalised cross-entropy": {"remedy": "gce"},
}


def get_training_limits(data: Dataset) -> TrainingAxes:
    """Return the batch size and the epoch limit of the report's runs on `data`."""
    return {
        "batch_size": max(get_data_defaults(data)["batch_size"], len(data.y) // MAX_STEPS_PER_EPOCH),
        "max_epochs": min(TrainingConfig.max_epochs, max(MIN_EPOCH_LIMIT, MAX_SAMPLES_PER_RUN // len(data.y))),
    }


def expand_report_grid(
    data: Dataset,
    hidden: Architecture,
    noise: Axis[NoiseSpec],
    rates: Collection[float] | None,
    repeats: int,
    seed: int,
) -> dict[RunSpec, str]:
    """Return each run of the report, with the name of its setting. The parameters are those of `build_noise_report`."""
    validate_class_count(data)
    noises = list_noises(noise)
    if rates is not None and not any(rates):
        raise InvalidParameterError(f"rates must include a noise rate above 0; got {rates!r}")
    common_axes: GridAxes = {"hidden": [hidden], "repeats": repeats, "seed": seed, **get_training_limits(data)}
    setting_names: dict[RunSpec, str] = {}
    for name, overrides in SETTINGS.items():
        for noise_spec in noises:
            noise_rates = _list_default_rates(data, noise_spec) if rates is None else sorted({0, *rates})
            axes: GridAxes = {**common_axes, **overrides, "noise": [noise_spec], "rates": noise_rates}
            for spec in expand_grid(data, **axes):
                setting_names.setdefault(spec, name)  # for images, scaling="unit" is the baseline
    return setting_names


def train_report_runs(
    data: Dataset,
    setting_names: Mapping[RunSpec, str],
    store: Store | PathLike | None,
    options: ExecutionOptions,
    progress: bool,
) -> pd.DataFrame:
    """`train_runs` for the keys of `setting_names`, with the columns `setting` and `balanced_accuracy` added.

    The column `clean_validation` is the accuracy on uncorrupted validation labels, balanced if `data` is imbalanced.
    """
    if store is not None and not isinstance(store, Store):
        store = Store(store)
    specs = list(setting_names)
    records = load_stored_records(data, specs, store)
    if is_imbalanced := has_imbalanced_classes(data):  # retrain the records that cannot rank the settings
        records = {key: record for key, record in records.items() if "true_val_balanced_accuracy" in record}
    runs = train_runs(data, specs, store, options, progress=progress, stored_records=records)
    scored_runs = runs[runs.best_epoch > 0]
    accuracies = [run.true_val_accuracy[run.best_epoch - 1] for run in scored_runs.itertuples()]
    clean_accuracy = pd.Series(accuracies, scored_runs.index, float)
    return runs.assign(
        setting=list(setting_names.values()),
        balanced_accuracy=compute_recalls(scored_runs).mean(axis=1),
        clean_validation=runs.true_val_balanced_accuracy if is_imbalanced else clean_accuracy,
    )


def _list_default_rates(data: Dataset, noise: NoiseSpec) -> list[float]:
    """Rates below the tipping point, at which the true class stops being the most frequent label."""
    rates = [rate for rate in DEFAULT_RATES[1:] if not create_condition(data, noise, rate).may_be_past_tipping_point]
    rates = rates or list(DEFAULT_RATES[1:5])  # for a noise that may pass that point at any rate
    return [0, 0.05, *rates, 0.45] if rates[-1] == 0.4 else [0, 0.05, *rates]
