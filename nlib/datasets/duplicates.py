"""Which rows are copies of each other, and so must stay on one side of every split.

Equal inputs alone do not make a copy: in a few discrete columns, independent rows coincide. Rows count as copies when
they repeat clearly more often than the other rows' values predict.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nlib._utils.hashing import create_rng

CHUNK_CELLS = 2**18
MAX_DISCRETE_VALUES = 20
MAX_EXPECTED_MATCHES = 2  # a row that is expected to have more equal rows than this is a common combination


def find_split_groups(x: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray | None:
    """Join the copies among the rows of `x` [row_count, input_count] with `groups` [row_count].

    Returns a group index for each row, numbered by first appearance, or None if every row is independent.
    """
    indices = find_copies(x)
    if groups is not None:
        group_indices = pd.factorize(groups, use_na_sentinel=False)[0]
        indices = group_indices if indices is None else _join_groups(indices, group_indices)
    return None if indices is None or indices.max() == len(x) - 1 else indices


def find_copies(x: np.ndarray) -> np.ndarray | None:
    """Return an index for each row of `x` that copies share, numbered by first appearance; None without copies."""
    row_count, (patterns, pattern_sizes) = len(x), factorize_rows(x)
    pattern_count = patterns.max() + 1
    if pattern_count == row_count:
        return None
    expected_matches = _estimate_random_matches(x, pattern_sizes)
    # From the least likely coincidence upwards, for as long as chance explains under half of the matches.
    order = np.argsort(expected_matches, stable=True)
    expected, observed = expected_matches[order].cumsum(), (pattern_sizes[order] - 1).cumsum()
    is_excess = (observed > 2 * expected + 6 * np.sqrt(expected)) & (expected_matches[order] < MAX_EXPECTED_MATCHES)
    if not is_excess.any():
        return None
    is_copy = expected_matches <= expected_matches[order][is_excess][-1]
    return pd.factorize(np.where(is_copy, patterns, pattern_count + np.arange(row_count)))[0]


def _estimate_random_matches(x: np.ndarray, pattern_sizes: np.ndarray) -> np.ndarray:
    """For each row, how many other rows would equal it if all rows were drawn independently."""
    row_count, column_count = x.shape
    expected = np.full(row_count, float(row_count))
    for codes, is_continuous in _factorize_variables(x, round((1 / pattern_sizes).sum())):
        match_counts = np.bincount(codes)[codes]
        if is_continuous:
            match_counts -= pattern_sizes  # copies must not make their own value look common
        expected *= match_counts / row_count
        if not expected.any():
            break
    # Correlated columns coincide more often than that product says. Rows that match in half of the columns show it.
    if column_count > 1:
        columns = np.arange(column_count)
        for halves in (np.array_split(columns, 2), (columns[::2], columns[1::2])):
            first_counts, second_counts = (factorize_rows(x, half)[1] - pattern_sizes for half in halves)
            expected = np.maximum(expected, first_counts * second_counts / row_count)
    return expected


def _factorize_variables(x: np.ndarray, pattern_count: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Each variable's value index for each row, and whether it is continuous. One-hot columns form one variable."""
    block, column_hashes = np.zeros(len(x), np.int64), set()
    for column in x.T:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if 2 * len(values) <= pattern_count:  # a discrete column that recodes an earlier one is no further evidence
            if (key := hash(codes.tobytes())) in column_hashes:
                continue
            column_hashes.add(key)
        if len(values) > 2:
            gaps = np.diff(np.sort(values[~np.isnan(values)]).astype(float))
            # Ages and rounded values fill the grid that their resolution allows. Continuous values leave it empty.
            yield codes, len(values) > MAX_DISCRETE_VALUES and gaps.sum() / gaps.min() > 2 * len(values)
            continue
        joint = pd.factorize(2 * block + codes)[0]
        if joint.max() > block.max() + 1:  # a further indicator of the same variable adds one value at most
            yield block, False
            joint = codes
        block = joint
    yield block, False


def factorize_rows(x: np.ndarray, columns: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
    """For each row: an index that rows with equal `columns` share, and their count. Compares 64-bit hashes."""
    multipliers = np.asarray(create_rng("row hash").randint(2**63, size=x.shape[1], dtype=np.uint64))[columns] * 2 + 1
    hashes, chunk_size = np.empty(len(x), np.uint64), max(1, CHUNK_CELLS // x.shape[1])
    for start in range(0, len(x), chunk_size):
        chunk = x[start : start + chunk_size, columns]
        if chunk.dtype != np.uint8:
            # One bit pattern for both zeros and for every NaN; hash_array then spreads each value over all 64 bits.
            bits = np.where(np.isnan(chunk), np.inf, chunk + 0.0).astype(np.float64, order="C").view(np.uint64)
            chunk = pd.util.hash_array(bits.ravel()).reshape(bits.shape)
        hashes[start : start + chunk_size] = chunk @ multipliers
    indices = pd.factorize(hashes)[0]
    return indices, np.bincount(indices)[indices]


def _join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows that either grouping links, directly or through other rows, get one index."""
    from scipy.sparse import coo_array, csgraph

    offset, node_count = len(first), 2 * len(first)
    graph = coo_array((np.ones(offset, bool), (first, offset + second)), (node_count, node_count))
    return pd.factorize(csgraph.connected_components(graph, directed=False)[1][first])[0]
