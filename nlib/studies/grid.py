"""From the arguments of a study to its run specifications, one for each row of its result."""

from collections.abc import Callable, Iterable, Sequence
from inspect import signature
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from nlib._utils.system import format_gigabytes, get_memory_limit
from nlib._utils.validation import get_function_name, validate_integer
from nlib.datasets.dataset import Dataset
from nlib.datasets.loading import validate_class_count
from nlib.exceptions import InvalidParameterError, MemoryLimitError
from nlib.noise.conditions import NoiseCondition, create_condition_factory
from nlib.noise.noise_spec import NoiseSpec, list_noises
from nlib.remedies.remedy import Remedy
from nlib.settings.classifiers import Classifiers, ClassifierSpec
from nlib.settings.modules import Modules, resolve_modules
from nlib.settings.remedy_spec import resolve_remedy
from nlib.settings.schedules import ScheduleFunction
from nlib.settings.training_config import (
    Architecture,
    TrainingConfig,
    format_architecture,
    get_data_defaults,
)
from nlib.storage.keys import TEACHER_NOISES, compute_run_key

DEFAULT_RATES = tuple(step / 10 for step in range(10))
MAX_RUN_COUNT = 1_000_000
CLASSIFIER_AXES = (
    "scaling",
    "center_inputs",
    "validation",
    "seed",
    "repeat",
)  # the other settings concern networks only

type Axis[T] = T | Iterable[T]  # one value or several


class TrainingAxes(TypedDict, total=False):
    """The parameters of `nlib.study` that fill a TrainingConfig. None stands for the data's default."""

    activation: Axis[str]
    remedy: Axis[str | Remedy]
    scaling: Axis[str | float] | None
    max_epochs: Axis[int]
    patience: Axis[int | None]
    min_epochs: Axis[int] | None
    batch_size: Axis[int] | None
    learning_rate: Axis[float] | None
    validation: Axis[float]
    dropout: Axis[float]
    seed: Axis[int]
    optimizer: Axis[str]
    momentum: Axis[float]
    weight_decay: Axis[float]
    schedule: Axis[str | ScheduleFunction]
    steps_per_epoch: Axis[int | None]
    initialization: Axis[str | None]
    center_inputs: Axis[bool]
    first_weight_factor: Axis[float]
    first_learning_rate_factor: Axis[float]
    record_curves: bool


class GridAxes(TrainingAxes, total=False):
    """All the keyword arguments of `expand_grid`."""

    hidden: Axis[Architecture] | None
    noise: Axis[NoiseSpec]
    rates: Axis[float]
    repeats: Axis[int]
    classifiers: Classifiers
    modules: Modules | None


class RunSpec(NamedTuple):
    """One run: its settings, its noise, and the key of its stored record."""

    config: TrainingConfig
    condition: NoiseCondition
    key: str


def expand_grid(
    data: Dataset,
    hidden: Axis[Architecture] | None = 100,
    noise: Axis[NoiseSpec] = "uniform",
    rates: Axis[float] = DEFAULT_RATES,
    repeats: Axis[int] = 10,
    classifiers: Classifiers = (),
    modules: Modules | None = None,
    **settings: Unpack[TrainingAxes],
) -> list[RunSpec]:
    """Return a RunSpec for every combination of the arguments, which are those of `nlib.study`."""
    validate_class_count(data)
    classifier_specs, module_specs = ClassifierSpec.create_all(classifiers), resolve_modules(modules)
    defaults = {**get_data_defaults(data), "learning_rate": None}
    overrides = {name: values for name, values in settings.items() if values is not None or name not in defaults}
    axes = {name: _list_values(name, values) for name, values in {**defaults, **overrides}.items()}
    if _has_several_values(repeats):
        axes["repeat"] = _list_values("repeats", repeats)
    else:
        axes["repeat"] = range(validate_integer("repeats", repeats))
    axes["remedy"] = list(map(resolve_remedy, axes.get("remedy", ["none"])))
    has_mlps = hidden is not None or not (classifier_specs or module_specs)
    _validate_unique_names("remedies", [(spec.name, (spec.digest, spec.value.dropout)) for spec in axes["remedy"]])
    _validate_unique_names(
        "schedules", [(get_function_name(f), id(f)) for f in axes.get("schedule", ()) if callable(f)]
    )
    model_names = [(spec.name, spec.digest) for spec in (*module_specs, *classifier_specs)]
    _validate_unique_names("models", [("mlp", ""), *model_names] if module_specs else [])
    grids = [
        {"hidden": _list_architectures(hidden) if has_mlps else [], **axes},
        {"model": module_specs, **{name: values for name, values in axes.items() if name != "activation"}},
        {"model": classifier_specs, **{name: axes[name] for name in CLASSIFIER_AXES if name in axes}},
    ]
    noises, rates = list_noises(noise), _list_values("rates", rates)
    _validate_run_count(data, sum(prod(map(len, [*grid.values(), noises, rates])) for grid in grids))
    configs = dict.fromkeys(
        TrainingConfig(**dict(zip(grid, values, strict=True))) for grid in grids for values in product(*grid.values())
    )
    list_conditions = create_condition_factory(data, noises, rates)
    specs = []
    for config in configs:
        for condition in list_conditions(config.seed, config.repeat):
            if not config.validation:
                validate_teacher_split(condition, "validation=0")
            specs.append(RunSpec(config, condition, compute_run_key(data, config, condition)))
    return specs


def validate_teacher_split(condition: NoiseCondition, setting: str) -> None:
    """Raise if `condition` needs validation samples, of which `setting` leaves none."""
    if condition.kind in TEACHER_NOISES:
        raise InvalidParameterError(f"{condition.kind} noise needs validation samples, and {setting} leaves none")


def list_parameter_names(function: Callable[..., object]) -> list[str]:
    """Return the valid keywords of a `function` that ends in `**settings: Unpack[TrainingAxes]`."""
    return [*list(signature(function).parameters)[:-1], *TrainingAxes.__annotations__]


def _list_architectures(hidden: Axis[Architecture] | None) -> list[str]:
    """A tuple of widths is one architecture, as in scikit-learn; a list of them is several."""
    is_single = isinstance(hidden, tuple) and all(np.ndim(item) == 0 and not isinstance(item, str) for item in hidden)
    return list(map(format_architecture, _list_values("hidden", [hidden] if is_single else hidden)))


def _has_several_values(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _list_values(name: str, value: Any) -> Sequence[Any]:
    values = value if isinstance(value, range) else list(value) if _has_several_values(value) else [value]
    if not values:
        raise InvalidParameterError(f"{name} is empty")
    return values


def _validate_unique_names(kind: str, identities: Iterable[tuple[str, object]]) -> None:
    """The results could not tell apart two values with one name."""
    first_identities: dict[str, object] = {}
    for name, identity in identities:
        if first_identities.setdefault(name, identity) != identity:
            raise InvalidParameterError(f"two different {kind} have the name {name!r}; give each its own")


def _validate_run_count(data: Dataset, run_count: int) -> None:
    # A record with its curves. A cell of its confusion matrix takes 9 bytes in a list, and 4 while a store compacts.
    required_bytes = run_count * (8000 + 13 * len(data.classes) ** 2)
    if run_count > MAX_RUN_COUNT or required_bytes > get_memory_limit():
        raise MemoryLimitError(
            f"the results of {run_count:,} networks need about {format_gigabytes(required_bytes)}; one study holds at "
            f"most {MAX_RUN_COUNT:,}, within this machine's {format_gigabytes(get_memory_limit())}"
        )
