"""From the `noise` and `rates` of a study to its noise conditions, in which the runs of one stack differ."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from nlib._utils.hashing import compute_digest, create_rng
from nlib._utils.validation import validate_choice, validate_rate
from nlib.datasets.dataset import Dataset
from nlib.exceptions import InvalidParameterError
from nlib.noise.generators import compute_copy_ratio
from nlib.noise.noise_models import NOISE_MODELS, ProcedureNoise, get_flip_pairs
from nlib.noise.noise_spec import FixedLabels, NoiseFunction, NoiseSpec, UnnamedNoise, attach_name
from nlib.noise.transition_matrices import count_transitions, flip, is_past_tipping_point, scaled


@dataclass(frozen=True)
class NoiseCondition:
    """One noise at one rate."""

    noise: str  # its name in the results
    rate: float
    kind: str  # "matrix", "labels", or the name of a ProcedureNoise
    digest: str  # of its effect, so that rate 0 is one condition for every noise
    # The matrix at rate 1, or the labels of all samples.
    values: np.ndarray = field(default_factory=lambda: np.empty(0), compare=False, repr=False)
    pairs: str = ""  # of flip noise, as text
    may_be_past_tipping_point: bool = False

    @property
    def copy_ratio(self) -> float:
        """The number of copies added for each training sample."""
        return compute_copy_ratio(self.rate) if self.kind == "dilution" else 0

    def build_matrix(self) -> np.ndarray:
        """Return the transition matrix [class_count, class_count] of a condition of the kind "matrix"."""
        return scaled(self.values, self.rate)

    def build_columns(self) -> dict[str, object]:
        """Return the condition as columns of a run's record."""
        return {"noise": self.noise, "rate": self.rate, "pairs": self.pairs}


def create_condition(data: Dataset, noise: NoiseSpec, rate: float) -> NoiseCondition:
    """Return the condition of `noise` at `rate` on `data`, for seed 0 and repeat 0."""
    return create_condition_factory(data, [noise], [rate])(0, 0)[0]


def create_condition_factory(
    data: Dataset, noises: Sequence[NoiseSpec], rates: Iterable[float]
) -> Callable[[int, int], list[NoiseCondition]]:
    """Return a function from (seed, repeat) to the conditions of all `noises` at all `rates` on `data`.

    Only the conditions of a user's function differ between repeats.
    """
    rates = list(dict.fromkeys(map(validate_rate, rates)))
    noises_by_name: dict[str, UnnamedNoise] = {}
    for name, noise in map(attach_name, noises):
        first = noises_by_name.setdefault(name, noise)
        if first is not noise and not (isinstance(first, str) and isinstance(noise, str) and first == noise):
            raise InvalidParameterError(
                f"two noises have the name {name!r}; tell them apart with nlib.noise.Named(name, noise)"
            )
    fixed_conditions = {
        name: _create_fixed_conditions(data, str(name), noise, rates)
        for name, noise in noises_by_name.items()
        if not callable(noise)
    }

    @cache
    def list_conditions(seed: int, repeat: int) -> list[NoiseCondition]:
        conditions = []
        for name, noise in noises_by_name.items():
            if callable(noise):
                conditions += [_create_function_condition(data, name, noise, rate, seed, repeat) for rate in rates]
            else:
                conditions += fixed_conditions[name]
        return conditions

    return list_conditions


def _create_fixed_conditions(data: Dataset, name: str, noise: Any, rates: Sequence[float]) -> list[NoiseCondition]:
    if isinstance(noise, FixedLabels):
        return [_create_given_condition(data, name, noise)]
    pairs: Mapping[int, int] = {}
    if isinstance(noise, str):
        model = NOISE_MODELS[validate_choice("noise", noise, NOISE_MODELS)]
        if isinstance(model, ProcedureNoise):
            return [_create_procedure_condition(data, name, str(noise), model, rate) for rate in rates]
        matrix, pairs = model.build_matrix(data), get_flip_pairs(data) if noise == "flip" else {}
    elif isinstance(noise, Mapping):
        pairs = {_find_class_index(data, true): _find_class_index(data, observed) for true, observed in noise.items()}
        if not pairs:
            raise InvalidParameterError("noise={}: flip noise needs at least one pair of classes")
        matrix = flip(len(data.classes), pairs, 1)
    else:
        matrix = _align_matrix(data, noise)
    class_names = data.names or data.classes
    pair_text = ", ".join(f"{class_names[true]} → {class_names[observed]}" for true, observed in pairs.items())
    return [_create_matrix_condition(name, rate, matrix, pair_text) for rate in rates]


def _create_matrix_condition(name: str, rate: float, matrix: np.ndarray, pairs: str = "") -> NoiseCondition:
    transitions = scaled(matrix, rate).round(12)
    digest = compute_digest(transitions)
    return NoiseCondition(name, rate, "matrix", digest, matrix, pairs, is_past_tipping_point(transitions))


def _create_procedure_condition(
    data: Dataset, name: str, kind: str, model: ProcedureNoise, rate: float
) -> NoiseCondition:
    if not rate:
        return _create_matrix_condition(name, 0.0, np.eye(len(data.classes)))
    if kind == "dilution":
        compute_copy_ratio(rate)  # refuses too high a rate before any training
    has_tipped = rate >= model.get_tipping_rate(len(data.classes))
    return NoiseCondition(name, rate, kind, compute_digest(kind, rate), may_be_past_tipping_point=has_tipped)


def _create_function_condition(
    data: Dataset, name: str, function: NoiseFunction, rate: float, seed: int, repeat: int
) -> NoiseCondition:
    """The labels themselves go into the key, so an edited function never finds its old results."""
    class_count = len(data.classes)
    if not rate:
        return _create_matrix_condition(name, rate, np.eye(class_count))
    rng = create_rng("function", seed, data.train_digest, repeat, rate)
    labels = np.asarray(function(data.x, data.y.copy(), rate, rng))
    if labels.shape != data.y.shape or not np.isin(labels, np.arange(class_count)).all():
        raise InvalidParameterError(
            f"the noise {name!r} must return {len(data.y):,} integers from 0 to {class_count - 1}"
        )
    return _create_label_condition(data, name, rate, labels)


def _create_given_condition(data: Dataset, name: str, noise: FixedLabels) -> NoiseCondition:
    values = np.asarray(noise.labels, object)
    if data.source_rows is not None and values.shape != data.y.shape:  # perhaps one for each row of the source
        all_rows = np.sort(np.concatenate([data.source_rows, *data.excluded_rows.values()]))
        values = values[all_rows.searchsorted(data.source_rows)] if values.shape == all_rows.shape else values
    if values.shape != data.y.shape:
        raise InvalidParameterError(
            f"FixedLabels {name!r} needs one label for each of the {len(data.y):,} training rows of {data.name}; "
            f"got shape {values.shape}"
        )
    codes, distinct_values = pd.factorize(values)
    if (codes < 0).any():
        raise InvalidParameterError(f"FixedLabels {name!r} has no label at index {codes.argmin()}")
    labels = np.array([_find_class_index(data, value, f"FixedLabels {name!r}") for value in distinct_values])[codes]
    if not (rate := validate_rate(np.mean(labels != data.y))):
        return _create_matrix_condition(name, rate, np.eye(len(data.classes)))
    return _create_label_condition(data, name, rate, labels)


def _create_label_condition(data: Dataset, name: str, rate: float, labels: np.ndarray) -> NoiseCondition:
    labels = labels.astype(np.int16)
    has_tipped = is_past_tipping_point(count_transitions(data.y, labels, len(data.classes)))
    return NoiseCondition(name, rate, "labels", compute_digest(labels), labels, may_be_past_tipping_point=has_tipped)


def _align_matrix(data: Dataset, values: np.ndarray | pd.DataFrame) -> np.ndarray:
    """A DataFrame is read by its labels, and an array in the order of data.classes."""
    matrix, class_count = scaled(values, 1), len(data.classes)
    if len(matrix) != class_count:
        raise InvalidParameterError(f"{data.name} has {class_count} classes, but the noise matrix has {len(matrix)}")
    if not isinstance(values, pd.DataFrame):
        return matrix
    return matrix[np.ix_(*(np.argsort([_find_class_index(data, label) for label in axis]) for axis in values.axes))]


def _find_class_index(data: Dataset, label: Hashable, source: str = "noise") -> int:
    for labels in (data.classes, data.names):
        if label in labels:
            return labels.index(label)
    raise InvalidParameterError(
        f"{source} names {label!r}, which is no class of {data.name}; "
        f"those are {', '.join(map(repr, data.classes[:30]))}"
    )
