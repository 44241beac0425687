"""`nlib.train`."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from nlib._utils.validation import validate_boolean, validate_parameter_names
from nlib.datasets.loading import DataSource, load_labelled
from nlib.engine.evaluation import build_run_record
from nlib.engine.jobs import clear_caches, create_trainer
from nlib.engine.torch_state import configure_torch
from nlib.exceptions import DivergenceError, InvalidParameterError
from nlib.execution.options import ExecutionOptions
from nlib.noise.noise_spec import NoiseSpec
from nlib.settings.modules import Modules
from nlib.settings.training_config import Architecture
from nlib.storage.records import expand_record
from nlib.studies.grid import TrainingAxes, expand_grid, list_parameter_names, validate_teacher_split
from nlib.studies.runner import plan_runs
from nlib.studies.trained_model import TrainedModel


def train(
    data: DataSource,
    hidden: Architecture | None = 100,
    *,
    modules: Modules | None = None,
    noise: NoiseSpec = "uniform",
    rate: float = 0,
    repeat: int = 0,
    all_rows: bool = False,
    device: str = "auto",
    precision: str = "auto",
    **settings: Unpack[TrainingAxes],
) -> TrainedModel:
    """Train and return the network that `nlib.study` would train, for one value of each of its parameters.

    `rate` and `repeat` stand for its `rates` and `repeats`, and `settings` are its parameters from `activation` to
    `record_curves`. A module in `modules` takes the place of `hidden`.

    all_rows: then train anew on the validation and held-out rows too, for as many epochs as were best, and return
        that network. Its `result` is the first one's, since no row is left to score it on.

    >>> from nlib import load
    >>> data = load("dna")
    >>> train(data, hidden=25, rate=0.1).predict(data.x[:2]).tolist()
    ['n', 'n']
    """
    validate_parameter_names("nlib.train", settings, list_parameter_names(train))
    data = load_labelled(data)
    specs = expand_grid(
        data,
        None if modules is not None or hidden is None else [hidden],
        noise,
        rate,
        [repeat],
        modules=modules,
        **settings,
    )
    if len(specs) != 1:
        raise InvalidParameterError(f"train fits one network, but these settings describe {len(specs)}; use nlib.study")
    config, condition, _ = specs[0]
    if validate_boolean("all_rows", all_rows):
        validate_teacher_split(condition, "all_rows=True")
    plan, _ = plan_runs(data, specs, ExecutionOptions(device=device, precision=precision, workers=1))
    (stack,), (device,) = plan.stacks, plan.worker_devices
    with configure_torch(device):
        trainer = create_trainer(data, stack, device)
        clear_caches()
        (run_state,) = trainer.train_until_stopped()
        result = expand_record(build_run_record(trainer, run_state))
        if all_rows and result["best_epoch"]:
            # An empty test set holds out no rows. `max_epochs` stays, since the schedule depends on it.
            all_data = replace(data, x_test=data.x[:0], y_test=data.y[:0], groups_test=None)
            final_config = replace(config, validation=0, patience=None, record_curves=False)
            trainer = create_trainer(all_data, stack._replace(config=final_config), device)
            clear_caches()
            (run_state,) = trainer.active_runs
            while trainer.active_runs and trainer.epoch_count < result["best_epoch"]:
                trainer.train_epoch()
        if not (best_params := run_state.noisy_history.best_params):
            raise DivergenceError("the network diverged in its first epoch; scale the inputs or lower learning_rate")
        module = trainer.backend.build_module(best_params)
    sample_shape = data.sample_shape if config.model else ()
    classes = np.array(data.classes)
    return TrainedModel(module, trainer.split.scaler, classes, data.schema, result, sample_shape, data.target)
