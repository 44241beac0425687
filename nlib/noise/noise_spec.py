"""The values that the `noise` parameter takes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nlib._utils.validation import get_function_name, is_number, validate_name
from nlib.exceptions import InvalidParameterError


@dataclass(frozen=True, eq=False)
class FixedLabels:
    """Given `labels`, from people or a model, for `nlib.study` to train on. They have no rate axis.

    There is one for each training row, spelled as in `data.classes`. The data's own labels count as the true ones,
    and the column `rate` is the fraction that differs from them. `name` fills the column `noise`.
    """

    labels: ArrayLike
    name: str = "fixed"


type NoiseFunction = Callable[[np.ndarray, np.ndarray, float, np.random.RandomState], ArrayLike]  # (x, y, rate, rng)
# A built-in model's name, flip pairs, a transition matrix, a function or given labels.
type UnnamedNoise = str | Mapping[Any, Any] | pd.DataFrame | ArrayLike | NoiseFunction | FixedLabels


class Named(NamedTuple):
    """A matrix, pairs or a function for `nlib.study`, with the `name` that its runs get."""

    name: str
    noise: UnnamedNoise


type NoiseSpec = UnnamedNoise | Named


def list_noises(noise: NoiseSpec | Iterable[NoiseSpec]) -> list[NoiseSpec]:
    """Return one or several noises as a list. A list of lists of numbers is one matrix."""
    if isinstance(noise, str | Mapping | Named | pd.DataFrame) or not isinstance(noise, Iterable):
        return [noise]
    items: list[Any] = list(noise)
    if not items:
        raise InvalidParameterError("noise is empty")
    if all(map(is_number, items)):
        raise InvalidParameterError("noise is a list of numbers; pass labels as nlib.noise.FixedLabels(labels)")
    is_matrix = all(isinstance(row, list | tuple | np.ndarray) and all(map(is_number, row)) for row in items)
    return [items] if is_matrix else items


def attach_name(noise: NoiseSpec) -> Named:
    """Return `noise` with the name that fills the column `noise`."""
    if isinstance(noise, Named):
        return noise
    if isinstance(noise, FixedLabels):
        return Named(validate_name("the name of FixedLabels", noise.name), noise)
    if callable(noise):
        return Named(get_function_name(noise), noise)
    if isinstance(noise, str):
        return Named(str(noise), noise)
    return Named("flip" if isinstance(noise, Mapping) else "matrix", noise)
