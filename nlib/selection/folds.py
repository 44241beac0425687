"""Cross-validation splits that keep duplicate rows and groups together."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, PredefinedSplit, check_cv

from nlib._utils.hashing import create_rng
from nlib._utils.validation import validate_integer
from nlib.datasets.arrays import encode_groups
from nlib.datasets.duplicates import find_split_groups
from nlib.datasets.splitting import get_strata, order_groups
from nlib.exceptions import InvalidParameterError

type Split = tuple[np.ndarray, np.ndarray]  # training rows and test rows
type CrossValidation = int | BaseCrossValidator | BaseShuffleSplit | Iterable[Split]


def create_splits(
    cv: CrossValidation, x: np.ndarray, y: np.ndarray, groups: ArrayLike | None, seed: int
) -> list[Split]:
    """Return (train, test) row indices that separate neither duplicate rows of `x` nor any of `groups` [row_count].

    An integer `cv` shuffles the groups with `seed` and stratifies them by `y`. Any other is scikit-learn's, and its
    training rows lose those that share a group with a test row.
    """
    rows = np.arange(len(y))
    split_groups = find_split_groups(x, None if groups is None else encode_groups(groups, len(y)))
    split_groups = rows if split_groups is None else split_groups
    if isinstance(cv, Integral):
        order = order_groups(split_groups, create_rng("folds", seed).permutation(rows))
        order = order[np.lexsort((np.bincount(split_groups)[order], get_strata(split_groups, y)[order]))]
        fold_count = min(validate_integer("cv", cv, minimum=2), len(order))
        fold_indices = np.argsort(order)[split_groups] % fold_count
        pairs = [(rows, rows[fold_indices == index]) for index in range(fold_count)]
    else:
        pairs = [(rows[train], rows[test]) for train, test in check_cv(cv).split(x, y, groups)]
    if not pairs:
        raise InvalidParameterError("cv yielded no splits; a generator is exhausted after one fit")
    pairs = [(train[~np.isin(split_groups[train], split_groups[test])], test) for train, test in pairs]
    if not all(len(train) and len(test) for train, test in pairs):
        raise InvalidParameterError(
            "cv yielded a split with no training or no test rows, once duplicate rows and groups are kept together"
        )
    return pairs


def list_fixed_splits(cv: CrossValidation | None) -> list[Split] | None:
    """Return the (train, test) pairs of a `cv` that names particular rows, or None if it can split any data."""
    if isinstance(cv, PredefinedSplit):
        return list(cv.split())
    return list(cv) if isinstance(cv, Iterable) else None


def restrict_splits(pairs: list[Split], rows: np.ndarray) -> list[Split]:
    """Intersect (train, test) `pairs` with `rows`, as indices into `rows`. A pair with an empty side is dropped."""

    def restrict_indices(indices_or_mask: ArrayLike) -> np.ndarray:
        selection = np.asarray(indices_or_mask)
        return np.flatnonzero(selection[rows] if selection.dtype == bool else np.isin(rows, selection))

    restricted_pairs = [(restrict_indices(train), restrict_indices(test)) for train, test in pairs]
    nonempty_pairs = [(train, test) for train, test in restricted_pairs if len(train) and len(test)]
    if not nonempty_pairs:
        raise InvalidParameterError(
            "no split of the selector's cv has both training and test rows within an outer fold's training rows"
        )
    return nonempty_pairs
