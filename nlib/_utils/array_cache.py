"""A disk cache for named arrays that are slow to compute."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from nlib._utils.atomic_write import write_atomically

NamedArrays = dict[str, np.ndarray]


def load_or_compute(
    name: str, cache_directories: Sequence[Path], compute: Callable[[], Mapping[str, object]]
) -> NamedArrays:
    """Load the NPZ file `name` from the first of `cache_directories` that contains it.

    On a cache miss, call `compute` and save its result in the last directory.
    """
    candidates = [directory / name for directory in cache_directories]
    file = next(filter(Path.exists, candidates), candidates[-1])
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        arrays, content = {key: np.asarray(value) for key, value in compute().items()}, io.BytesIO()
        string_arrays = {key: array.astype(str) for key, array in arrays.items() if array.dtype == object}
        np.savez_compressed(content, allow_pickle=False, **arrays | string_arrays)
        write_atomically(file, content.getvalue())
    with np.load(file) as stored_arrays:
        return dict(stored_arrays)
