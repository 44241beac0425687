"""The built-in data sets, verified against their checksums."""

import gzip
import hashlib
import io
from functools import cache

import numpy as np
import pandas as pd

from nlib._utils.paths import DATA_DIRECTORY
from nlib.datasets.dataset import Dataset
from nlib.datasets.tabular.options import TableOptions
from nlib.exceptions import InvalidDataError

FASHION_CLASS_NAMES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)
# name: (class names, the thesis's flip pairs)
IMAGE_DATASETS = {
    "mnist": (tuple("0123456789"), {2: 7, 3: 8, 7: 1, 5: 6, 6: 5}),
    "fashion-mnist": (FASHION_CLASS_NAMES, {9: 7, 7: 5, 2: 6, 4: 3, 3: 4}),
}
TABLE_TARGETS = {"dna": "Class", "blood-brain": "logBBB"}  # name: target column
BUILTIN_NAMES = (*IMAGE_DATASETS, *TABLE_TARGETS)


@cache
def load_builtin(name: str) -> Dataset:
    """Return the data set `name`, which is one of BUILTIN_NAMES."""
    if name in TABLE_TARGETS:
        from nlib.datasets.table_assembly import load_tables  # imports pyarrow, which the images do not need

        frame = pd.read_csv(io.BytesIO(_read_verified_file(f"tables/{name}.csv")))
        return load_tables(name, [frame], TableOptions(TABLE_TARGETS[name]))
    class_names, flip_pairs = IMAGE_DATASETS[name]
    (x, y), (x_test, y_test) = _read_idx_files(f"{name}/train"), _read_idx_files(f"{name}/t10k")
    return Dataset(
        name, x, y, tuple(range(10)), x_test, y_test, flip_pairs, class_names,
        source_rows=np.arange(len(y)), source_rows_test=np.arange(len(y_test)), sample_shape=(28, 28),
    )  # fmt: skip


def _read_idx_files(path_prefix: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the images [row_count, 784] and labels [row_count] of one split in MNIST's IDX format."""
    images = gzip.decompress(_read_verified_file(f"{path_prefix}-images-idx3-ubyte.gz"))
    labels = gzip.decompress(_read_verified_file(f"{path_prefix}-labels-idx1-ubyte.gz"))
    x = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28 * 28)
    return x, np.frombuffer(labels, np.uint8, offset=8).astype(np.int64)


def _read_verified_file(relative_path: str) -> bytes:
    file = DATA_DIRECTORY / relative_path
    content, checksum_lines = file.read_bytes(), (DATA_DIRECTORY / "SHA256SUMS").read_text().splitlines()
    if f"{hashlib.sha256(content).hexdigest()}  {relative_path}" not in checksum_lines:
        raise InvalidDataError(f"{file} does not match its checksum; restore it from the repository")
    return content
