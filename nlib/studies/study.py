"""`nlib.study`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from nlib.datasets.loading import DataSource, load_labelled
from nlib.execution.options import ExecutionOptions
from nlib.noise.noise_spec import NoiseSpec
from nlib.remedies.remedy import Remedy
from nlib.settings.classifiers import Classifiers
from nlib.settings.modules import Modules
from nlib.settings.schedules import ScheduleFunction
from nlib.settings.training_config import Architecture, TrainingConfig
from nlib.storage.store import PathLike, Store
from nlib.studies.grid import DEFAULT_RATES, Axis, expand_grid
from nlib.studies.runner import train_runs

if TYPE_CHECKING:
    from distributed import Client


def study(
    data: DataSource,
    hidden: Axis[Architecture] | None = 100,
    *,
    activation: Axis[str] = TrainingConfig.activation,
    noise: Axis[NoiseSpec] = "uniform",
    remedy: Axis[str | Remedy] = "none",
    modules: Modules | None = None,
    classifiers: Classifiers = (),
    rates: Axis[float] = DEFAULT_RATES,
    repeats: int | Iterable[int] = 10,
    scaling: Axis[str | float] | None = None,
    max_epochs: int = TrainingConfig.max_epochs,
    patience: int | None = TrainingConfig.patience,
    min_epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: Axis[float] | None = None,
    validation: float = TrainingConfig.validation,
    dropout: Axis[float] = TrainingConfig.dropout,
    seed: int = TrainingConfig.seed,
    optimizer: Axis[str] = TrainingConfig.optimizer,
    momentum: Axis[float] = TrainingConfig.momentum,
    weight_decay: Axis[float] = TrainingConfig.weight_decay,
    schedule: Axis[str | ScheduleFunction] = "constant",
    steps_per_epoch: int | None = None,
    initialization: Axis[str | None] = None,
    center_inputs: Axis[bool] = False,
    first_weight_factor: Axis[float] = TrainingConfig.first_weight_factor,
    first_learning_rate_factor: Axis[float] = TrainingConfig.first_learning_rate_factor,
    record_curves: bool = False,
    store: Store | PathLike | None = None,
    device: str = "auto",
    precision: str = "auto",
    workers: int | None = None,
    compile: bool | None = None,
    client: "Client | None" = None,
    time_budget: float | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Train a network for every combination of settings and every repeat, and return one row for each.

    data: a Dataset, or anything that `nlib.load` takes.
    hidden: 100, "50-50" or (50, 50) is one architecture; a list holds several.
    activation: "relu", "tanh", "sigmoid", "leaky_relu" or "swish".
    noise: a built-in model, such as "uniform", "flip" or "local"; or your own matrix, dict of pairs, function
        or `nlib.noise.FixedLabels`. docs/noise.md lists them, and says what each one's rate means.
    rates: from 0 to 1. Rate 0 is trained once and listed under each noise.
    remedy: a `nlib.Remedy`, or "none", "dropout", "smoothing", "gce", "sce", "mae", "nce_rce", "forward",
        "forward_estimated", "coteaching", "audit" or "cleanlab".
    modules: functions (input_shape, class_count) -> torch.nn.Module, in a list or by name; or "cnn".
    classifiers: scikit-learn classifiers, in a list or by name. hidden=None trains only these and `modules`.
    repeats: how many, or their numbers, such as range(5, 10).
    scaling: "raw", "unit", "standard", or s for 0 to s. By default unit for images, standard for tables.
    max_epochs to seed: the protocol, by default the thesis's. Small tables get smaller batches and a min_epochs.
        patience=None trains for max_epochs and keeps the last epoch.
    optimizer, momentum, weight_decay: "adam" or "sgd", as in torch. learning_rate is by default 0.001 or 0.01.
    schedule: "constant", "linear", "cosine", or a function from the epoch index to a factor for learning_rate.
    steps_per_epoch: at most so many batches make an epoch.
    initialization: "glorot" or "he". By default Glorot's, and a module keeps its own.
    center_inputs: whether to subtract each input's mean.
    first_weight_factor, first_learning_rate_factor: they multiply the first layer's initial weights and learning rate.
    record_curves: whether to measure test accuracy, memorisation and dead units after each epoch.
    store: a directory that keeps finished networks, so that a study resumes and no network trains twice.
    device: "auto", "cpu", "cuda" or "cuda:N". precision: "auto", "bf16" or "fp32", for the products.
    workers, compile: how many processes, and whether to use torch.compile. By default, the planner decides.
    client: a dask.distributed.Client, to train on its workers.
    time_budget: seconds after which to stop, warn, and return the networks that have finished.
    progress: whether to show a progress bar.

    docs/api.md lists the columns.

    >>> runs = study("dna", hidden=[10, "10-10"], rates=[0, 0.3], repeats=2, progress=False)
    >>> runs.groupby(["hidden", "rate"]).test_accuracy.mean().shape
    (4,)
    """
    data = load_labelled(data)
    specs = expand_grid(
        data, hidden, noise, rates, repeats, classifiers, modules, scaling=scaling, batch_size=batch_size,
        activation=activation, remedy=remedy, learning_rate=learning_rate, dropout=dropout, max_epochs=max_epochs,
        min_epochs=min_epochs, patience=patience, validation=validation, seed=seed, optimizer=optimizer,
        momentum=momentum, weight_decay=weight_decay, schedule=schedule, steps_per_epoch=steps_per_epoch,
        initialization=initialization, center_inputs=center_inputs, first_weight_factor=first_weight_factor,
        first_learning_rate_factor=first_learning_rate_factor, record_curves=record_curves,
    )  # fmt: skip
    options = ExecutionOptions(device=device, precision=precision, workers=workers, compile=compile, client=client)
    return train_runs(data, specs, store, options, time_budget=time_budget, progress=progress)
