"""Which rows train, validate and test. A split group, such as a patient or a row with its copies, is never divided."""

import numpy as np
import pandas as pd

from nlib import hyperparameters
from nlib._utils.hashing import create_rng
from nlib.datasets.dataset import Dataset
from nlib.exceptions import InvalidDataError


def split_rows(data: Dataset, seed: int, repeat: int, validation: float) -> list[np.ndarray]:
    """Return the training, validation and test indices into `data.x` for `seed` and `repeat`.

    `validation` is a fraction of the rows outside the test split, which is empty if `data` has its own test set.
    """
    row_count = len(data.y)
    groups = np.arange(row_count) if data.split_groups is None else data.split_groups
    row_order = create_rng("split", seed, data.train_digest, repeat).permutation(row_count)
    group_order, sizes = order_groups(groups, row_order), np.bincount(groups)

    strata = get_strata(groups, data.y)[group_order]
    groups_by_class = [group_order[strata == label] for label in range(len(data.classes))]
    is_grouped = data.split_groups is not None
    is_test, is_validation = np.zeros((2, len(sizes)), bool)
    if data.x_test is None:
        for class_groups in groups_by_class:
            test_row_count = round(hyperparameters.TEST_FRACTION * sizes[class_groups].sum())
            is_test[_take_leading_groups(class_groups, sizes, test_row_count)] = True

    can_hold_out = np.ones(len(sizes), bool)
    if is_grouped:
        # A large group may hold all that is left of its class, or be more than the test fraction of it.
        can_hold_out[[class_groups[-1] for class_groups in groups_by_class if len(class_groups)]] = False
        if data.x_test is None and not is_test.any():
            is_test[group_order[can_hold_out[group_order]][:1]] = True
    remaining = group_order[~is_test[group_order]]
    candidates = remaining[can_hold_out[remaining]]
    is_validation[candidates[:1]] = validation > 0
    is_validation[_take_leading_groups(candidates, sizes, round(validation * sizes[remaining].sum()))] = True
    if is_grouped:  # so few groups may validate that they miss a class
        for class_groups in groups_by_class:
            if (
                len(class_groups := class_groups[~is_test[class_groups]]) > 2
                and validation * sizes[class_groups].sum() >= 1
            ):
                is_validation[class_groups[0]] = True

    masks = (~is_test & ~is_validation, is_validation, is_test)
    train, val, test = (row_order[mask[groups[row_order]]] for mask in masks)
    if not len(train) or (validation and not len(val)) or (data.x_test is None and not len(test)):
        empty_split = "training" if not len(train) else "validation" if validation and not len(val) else "test"
        grouping = f" in {len(sizes)} groups of copies or related rows" if is_grouped else ""
        raise InvalidDataError(
            f"too few rows to split: row_count={row_count}{grouping} with class_count={len(data.classes)} and "
            f"validation={validation} leaves the {empty_split} split empty"
        )
    return [train, val, test]


def get_test_set(data: Dataset, test: np.ndarray | slice = slice(0)) -> tuple[np.ndarray, np.ndarray]:
    """Return the (x, y) to score: the test set of `data` without its leaked rows, or else the row indices `test`."""
    if data.x_test is None or data.y_test is None:
        return data.x[test], data.y[test]
    if not (is_leaked := data.leaked_test_mask).any():
        return data.x_test, data.y_test
    if is_leaked.all():
        raise InvalidDataError(
            f"all {len(is_leaked):,} test rows copy a training row or share its group, so none can be scored; "
            "pass another test set (--test), or none"
        )
    return data.x_test[~is_leaked], data.y_test[~is_leaked]


def assign_folds(data: Dataset, rows: np.ndarray, fold_count: int) -> np.ndarray:
    """Return a fold index below `fold_count` for each of the shuffled `rows`, assigned round-robin by split group."""
    return pd.factorize(rows if data.split_groups is None else data.split_groups[rows])[0] % fold_count


def order_groups(groups: np.ndarray, row_order: np.ndarray) -> np.ndarray:
    """Return the distinct values of `groups` [row_count], as the permutation `row_order` reaches their first rows."""
    is_first = ~pd.Series(groups).duplicated().to_numpy()
    return groups[row_order[is_first[row_order]]]


def get_strata(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each group's rarest value of `y`, so that rare classes reach every split if they can.

    `groups` and `y` have shape [row_count], and the result [group_count].
    """
    codes, values = pd.factorize(y, sort=True)
    rarest_first = np.argsort(np.bincount(codes), stable=True)
    ranks = np.full(groups.max() + 1, len(values))
    np.minimum.at(ranks, groups, np.argsort(rarest_first)[codes])
    return values[rarest_first[ranks]]


def _take_leading_groups(ordered_groups: np.ndarray, sizes: np.ndarray, row_count: int) -> np.ndarray:
    """The leading groups whose total size is nearest to `row_count`."""
    return ordered_groups[sizes[ordered_groups].cumsum() - sizes[ordered_groups] / 2 < row_count]
