"""The settings that the runs of one stack share, and the defaults that depend on the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypedDict

import numpy as np

from nlib._utils.validation import (
    validate_boolean,
    validate_choice,
    validate_integer,
    validate_non_negative,
    validate_positive,
)
from nlib.datasets.dataset import Dataset
from nlib.exceptions import InvalidParameterError
from nlib.noise.conditions import NoiseCondition
from nlib.remedies.forward_correction import ForwardCorrection
from nlib.settings import NEUTRAL
from nlib.settings.activations import ACTIVATIONS
from nlib.settings.classifiers import ClassifierSpec
from nlib.settings.modules import ModuleSpec
from nlib.settings.remedy_spec import RemedySpec, resolve_remedy
from nlib.settings.schedules import Schedule, resolve_schedule

SCALINGS = ("raw", "unit", "standard")
DEFAULT_LEARNING_RATES = {"adam": 0.001, "sgd": 0.01}  # by optimizer
INITIALIZATIONS = ("glorot", "he")

type Architecture = int | str | Sequence[int]  # 100, "50-50" or (50, 50)


@dataclass(frozen=True)
class TrainingConfig:
    """All settings of a run but its noise. The defaults are the thesis's protocol; docs/api.md explains each.

    The constructor also takes what `nlib.study` takes for one value of a setting, and converts it.
    """

    hidden: str = "100"
    activation: str = "relu"
    scaling: str = "unit"
    repeat: int = 0
    seed: int = 0
    max_epochs: int = 300
    patience: int | None = 20  # None trains for max_epochs, and keeps the last epoch
    batch_size: int = 128
    learning_rate: float = 0.001
    validation: float = 0.1  # the fraction of training samples held out for early stopping
    dropout: float = 0.0
    min_epochs: int = 1  # no earlier epoch is kept
    remedy: RemedySpec = resolve_remedy("none")  # noqa: RUF009
    model: ClassifierSpec | ModuleSpec | None = None  # in place of a multilayer perceptron
    optimizer: str = "adam"
    momentum: float = 0.9  # SGD's, or Adam's first decay rate
    weight_decay: float = 0.0
    schedule: Schedule = Schedule("constant")  # noqa: RUF009
    steps_per_epoch: int | None = None  # at most; None is one pass over the samples
    initialization: str = "module"  # the model's own, which for a multilayer perceptron is "glorot"
    center_inputs: bool = False
    first_weight_factor: float = 1.0
    first_learning_rate_factor: float = 1.0
    record_curves: bool = False

    def __post_init__(self) -> None:
        remedy, max_epochs = resolve_remedy(self.remedy), validate_integer("max_epochs", self.max_epochs)
        optimizer = validate_choice("optimizer", self.optimizer, DEFAULT_LEARNING_RATES)
        learning_rate = DEFAULT_LEARNING_RATES[optimizer] if self.learning_rate is None else self.learning_rate
        if self.initialization in (None, "module"):
            initialization = "module" if isinstance(self.model, ModuleSpec) else "glorot"
        else:
            initialization = validate_choice("initialization", self.initialization, INITIALIZATIONS)
        # Canonical values, since equal settings must give equal keys.
        vars(self).update(
            hidden=format_architecture(self.hidden),
            activation=validate_choice("activation", self.activation, ACTIVATIONS),
            scaling=_validate_scaling(self.scaling),
            repeat=validate_integer("repeat", self.repeat, minimum=0),
            seed=validate_integer("seed", self.seed, minimum=0),
            max_epochs=max_epochs,
            patience=_validate_optional_integer("patience", self.patience),
            batch_size=validate_integer("batch_size", self.batch_size),
            learning_rate=validate_positive("learning_rate", learning_rate),
            validation=validate_non_negative("validation", self.validation, below=1),
            dropout=validate_non_negative("dropout", self.dropout, below=1) or remedy.value.dropout,
            min_epochs=validate_integer("min_epochs", self.min_epochs),
            remedy=remedy,
            optimizer=optimizer,
            momentum=validate_non_negative("momentum", self.momentum, below=1),
            weight_decay=validate_non_negative("weight_decay", self.weight_decay),
            schedule=resolve_schedule(self.schedule, max_epochs),
            steps_per_epoch=_validate_optional_integer("steps_per_epoch", self.steps_per_epoch),
            initialization=initialization,
            center_inputs=validate_boolean("center_inputs", self.center_inputs),
            first_weight_factor=validate_non_negative("first_weight_factor", self.first_weight_factor),
            first_learning_rate_factor=validate_positive("first_learning_rate_factor", self.first_learning_rate_factor),
            record_curves=validate_boolean("record_curves", self.record_curves),
        )
        if not self.validation and self.patience and not isinstance(self.model, ClassifierSpec):
            raise InvalidParameterError(
                f"validation=0 leaves no samples for early stopping with patience={self.patience}; set patience=None"
            )

    def build_columns(self) -> dict[str, object]:
        """Return the settings as columns of a run's record."""
        columns = vars(self) | {"remedy": self.remedy.name, "schedule": self.schedule.name}
        if self.model is None:
            return columns | {"model": NEUTRAL["model"]}
        return columns | {"model": self.model.name, "hidden": "", "activation": ""}

    def list_layer_sizes(self, data: Dataset) -> list[int]:
        """Return the input count of `data`, the width of each hidden layer, and the class count."""
        return [data.x.shape[1], *parse_architecture(self.hidden), len(data.classes)]


class DataDefaults(TypedDict):
    """The settings whose default depends on the data."""

    scaling: str
    batch_size: int
    min_epochs: int


def get_data_defaults(data: Dataset) -> DataDefaults:
    """Return the defaults for `data`. From 4,096 samples up they are the thesis's."""
    return {
        "scaling": "unit" if data.has_images else "standard",
        # With fewer steps in an epoch, early stopping would end training before learning starts.
        "batch_size": min(TrainingConfig.batch_size, max(4, len(data.y) // 32)),
        # Under 200 validation samples cannot tell a half-trained network from a trained one.
        "min_epochs": 20 if len(data.y) < 2500 else TrainingConfig.min_epochs,
    }


def get_stopping_criterion(config: TrainingConfig, condition: NoiseCondition) -> str:
    """Return what early stopping monitors on the noisy validation labels: "accuracy", "corrected_loss" or "none".

    Past a tipping point two classes share their likeliest noisy label, and accuracy cannot tell them apart.
    """
    if config.patience is None:
        return "none"
    is_corrected = isinstance(config.remedy.value.loss, ForwardCorrection)
    return "corrected_loss" if is_corrected and condition.may_be_past_tipping_point else "accuracy"


def format_architecture(hidden: Architecture) -> str:
    """Return the canonical text of `hidden`: "50-50" for (50, 50)."""
    text = "-".join(map(str, np.asarray(hidden, object))) if np.ndim(hidden) == 1 else str(hidden)
    if not re.fullmatch(r"[1-9][0-9]*(-[1-9][0-9]*)*", text):
        raise InvalidParameterError(f'hidden must be positive widths, like 100, (50, 50) or "50-50"; got {hidden!r}')
    return text


def parse_architecture(hidden: str) -> list[int]:
    """Return the layer widths in `hidden`: [50, 50] for "50-50"."""
    return [int(width) for width in hidden.split("-")]


def count_parameters(layer_sizes: Sequence[int]) -> int:
    """Return the number of weights and biases of a network with `layer_sizes`."""
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(layer_sizes))


def compute_weight_bound(initialization: str, fan_in: int, fan_out: int) -> float:
    """Return the bound of the uniform distribution of a layer's initial weights, for one of INITIALIZATIONS."""
    return float(np.sqrt(6 / (fan_in if initialization == "he" else fan_in + fan_out)))


def _validate_optional_integer(name: str, value: object) -> int | None:
    return None if value is None else validate_integer(name, value)


def _validate_scaling(value: str | float) -> str:
    """A number s scales the inputs to [0, s]."""
    if isinstance(value, str) and not re.fullmatch(r"\d+(\.\d*)?(e[-+]?\d+)?", value, re.IGNORECASE):
        return validate_choice("scaling", value, SCALINGS)
    maximum = validate_positive("scaling", float(value) if isinstance(value, str) else value)
    return "unit" if maximum == 1 else repr(maximum).removesuffix(".0")
