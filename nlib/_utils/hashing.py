"""Content digests, and random generators seeded by them. Stored results depend on both, so neither may change."""

import hashlib
import json

import numpy as np


def compute_digest(*values: object) -> str:
    """Return 16 hex digits that identify `values`, which are arrays or JSON values, on every machine."""
    hasher = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            hasher.update(f"{value.dtype.str}{value.shape}".encode())
            hasher.update(np.ascontiguousarray(value).data)
        else:
            hasher.update(json.dumps(value, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:16]


def create_rng(*seed_values: object) -> np.random.RandomState:
    """Return a generator seeded by the digest of `seed_values`.

    NumPy keeps RandomState's streams fixed across releases, but not Generator's.
    """
    return np.random.RandomState(np.frombuffer(bytes.fromhex(compute_digest(*seed_values)), "<u4"))
