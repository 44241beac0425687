"""Predictors that are linear in their targets, so that each row can be scored without its own label or its group's.

Targets and scores are [row_count, class_count]. A refit to other targets costs only a matrix product.
"""

from copy import copy
from typing import NamedTuple, Protocol

import numpy as np
from joblib import Parallel, delayed
from scipy import linalg, sparse
from sklearn.tree import ExtraTreeRegressor

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
GROUP_FOLD_COUNT = 10
TREE_TRIPLE_COUNT, MIN_LEAF_SIZE = 16, 3
MAX_TREE_ROW_COUNT, MAX_TREE_OUTPUT_COUNT, MAX_SPLIT_CANDIDATES = 20_000, 12, 30


class HoldoutAssignment(NamedTuple):
    """What is left out when each row is scored. The rows of a group have equal values."""

    folds: np.ndarray  # [row_count]: -1 for a row that is left out alone, else its fold
    tree_parts: np.ndarray  # [row_count, TREE_TRIPLE_COUNT]: which tree of each triple does not see the row

    @classmethod
    def from_groups(cls, groups: np.ndarray, rng: np.random.RandomState) -> "HoldoutAssignment":
        """Return a random assignment for the group indices `groups` [row_count], numbered from 0 without gaps."""
        group_sizes = np.bincount(groups)
        folds = np.full(len(group_sizes), -1)
        folds[group_sizes > 1] = rng.permutation((group_sizes > 1).sum()) % GROUP_FOLD_COUNT
        parts = [(rng.permutation(len(group_sizes)) % 3).astype(np.int8) for _ in range(TREE_TRIPLE_COUNT)]
        return cls(folds[groups], np.stack(parts, 1)[groups])

    def select_rows(self, rows: np.ndarray) -> "HoldoutAssignment":
        """Return the assignment of the row indices `rows`."""
        return HoldoutAssignment(self.folds[rows], self.tree_parts[rows])


class LinearPredictor(Protocol):
    """Fitted to some rows."""

    def refit_targets(self, targets: np.ndarray) -> np.ndarray:
        """Fit to `targets`, and return each fitted row's score from the rows outside its group."""

    def predict_rows(self, features: np.ndarray, holdout: HoldoutAssignment) -> np.ndarray:
        """Return the scores of other rows with `features`, likewise without the groups that `holdout` describes."""


class KernelRidge:
    """Ridge regression on a Gaussian kernel of `features`, through their first `landmark_count` rows (Nyström).

    The kernel is exp(-`sharpness`) at the mean squared distance. The penalty is the best one for held-out `targets`.
    """

    def __init__(
        self,
        features: np.ndarray,
        targets: np.ndarray,
        holdout: HoldoutAssignment,
        landmark_count: int,
        sharpness: float,
    ) -> None:
        self.center = features.mean(0)
        self.scale = np.float32(np.sqrt(sharpness / max(2 * features.var(0).sum(), 1e-30)))
        self.landmarks = (features[:landmark_count] - self.center) * self.scale
        # In float64, or rounding could make this kernel indefinite.
        landmark_kernel = _compute_kernel(self.landmarks.astype(float), self.landmarks.astype(float))
        factor = linalg.cholesky(landmark_kernel + 1e-3 * np.eye(len(self.landmarks)))
        whitening = linalg.lapack.strtri(factor.astype(np.float32))[0]
        whitened = _compute_kernel((features - self.center) * self.scale, self.landmarks) @ whitening
        whitened -= (means := whitened.mean(0, float).astype(np.float32))
        eigenvalues, eigenvectors = linalg.eigh(whitened.T @ whitened, driver="evd")
        # The basis has a diagonal Gram matrix. Its last column is an unpenalised intercept, which is held out like
        # the rest: the mean of all targets would pass a row's own label to its score.
        eigenvectors = np.pad(eigenvectors, [(0, 0), (0, 1)])
        self.projection, self.offsets = whitening @ eigenvectors, -means @ eigenvectors
        self.basis = whitened @ eigenvectors
        self.basis[:, -1] = self.offsets[-1] = len(features) ** -0.5
        del whitened
        self.fold_rows = _list_fold_rows(holdout.folds)
        weights = 1 / (eigenvalues.clip(min=0)[:, None] + np.array(PENALTIES, np.float32))
        weights = np.pad(weights, [(0, 1), (0, 0)], constant_values=1)
        leverages = (np.square(self.basis) @ weights).clip(max=0.999)
        self._candidates = [(weights[:, [index]], leverages[:, [index]]) for index in range(len(PENALTIES))]
        errors = []
        for candidate in self._candidates:
            self.weights, self.leverages = candidate
            errors.append(np.square(self.refit_targets(targets) - targets).sum())
        self.weights, self.leverages = self._candidates[np.argmin(errors)]

    def copy_with_largest_penalty(self, folds: np.ndarray | None = None) -> "KernelRidge":
        """Return a predictor on the same kernel that is too smooth to follow a cluster of wrong labels.

        `folds` [row_count] replace those that it holds out.
        """
        smooth = copy(self)
        smooth.fold_rows = self.fold_rows if folds is None else _list_fold_rows(folds)
        smooth.weights, smooth.leverages = self._candidates[-1]
        return smooth

    def refit_targets(self, targets: np.ndarray) -> np.ndarray:
        """See LinearPredictor. A held-out residual is the ordinary one over 1 - leverage, or the block form of that."""
        self.coefficients = {-1: self.weights * (self.basis.T @ targets)}  # by held-out fold
        residuals = targets - self.basis @ self.coefficients[-1]
        held_out_residuals = residuals / (1 - self.leverages)
        for fold, rows in self.fold_rows.items():
            block = self.basis[rows] * np.sqrt(self.weights.T)
            if len(rows) <= block.shape[1]:  # solved in the smaller of the block's two dimensions
                held_out_residuals[rows] = _solve_complement(block @ block.T, residuals[rows])
            else:
                correction = _solve_complement(block.T @ block, block.T @ residuals[rows])
                held_out_residuals[rows] = residuals[rows] + block @ correction
            fold_effect = self.weights * (self.basis[rows].T @ held_out_residuals[rows])
            self.coefficients[fold] = self.coefficients[-1] - fold_effect
        return targets - held_out_residuals

    def predict_rows(self, features: np.ndarray, holdout: HoldoutAssignment) -> np.ndarray:
        """See LinearPredictor."""
        scores = np.empty((len(features), self.coefficients[-1].shape[1]), np.float32)
        for fold in np.unique(holdout.folds):
            kernel = _compute_kernel((features[holdout.folds == fold] - self.center) * self.scale, self.landmarks)
            coefficients = self.coefficients.get(fold, self.coefficients[-1])
            scores[holdout.folds == fold] = kernel @ (self.projection @ coefficients) + self.offsets @ coefficients
        return scores


class SubsampledForest:
    """Extremely randomised trees, grown on `features` and `targets`. A refit keeps their splits.

    Each tree sees two thirds of the groups, and scores the others.
    """

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, holdout: HoldoutAssignment, rng: np.random.RandomState
    ) -> None:
        if targets.shape[1] > MAX_TREE_OUTPUT_COUNT:  # a split costs time for each output
            targets = targets @ rng.normal(size=(targets.shape[1], MAX_TREE_OUTPUT_COUNT))
        feature_count, is_in_bag = features.shape[1], ~_find_held_out_trees(holdout)
        candidate_count = int(max(np.sqrt(feature_count), min(feature_count / 3, MAX_SPLIT_CANDIDATES)))

        def grow_tree(is_seen: np.ndarray, seed: int) -> ExtraTreeRegressor:
            rows = np.random.RandomState(seed).permutation(np.flatnonzero(is_seen))[:MAX_TREE_ROW_COUNT]
            tree = ExtraTreeRegressor(min_samples_leaf=MIN_LEAF_SIZE, max_features=candidate_count, random_state=seed)
            return tree.fit(features[rows], targets[rows], check_input=False)

        seeds = [rng.randint(2**31) for _ in range(is_in_bag.shape[1])]
        self.trees = Parallel(backend="threading")(map(delayed(grow_tree), is_in_bag.T, seeds))
        members = self._find_leaves(features, is_in_bag).T
        self.leaf_averages = sparse.diags_array(1 / members.sum(1).clip(min=1)) @ members
        self.held_out_leaves = self._find_leaves(features, ~is_in_bag)

    def refit_targets(self, targets: np.ndarray) -> np.ndarray:
        """See LinearPredictor."""
        self.leaf_values = self.leaf_averages @ sparse.csr_array(targets * (targets > 1e-3)) / TREE_TRIPLE_COUNT
        return (self.held_out_leaves @ self.leaf_values).toarray()

    def predict_rows(self, features: np.ndarray, holdout: HoldoutAssignment) -> np.ndarray:
        """See LinearPredictor."""
        return (self._find_leaves(features, _find_held_out_trees(holdout)) @ self.leaf_values).toarray()

    def _find_leaves(self, features: np.ndarray, is_used: np.ndarray) -> sparse.csr_array:
        """Indicators [row_count, node_count], in the trees that `is_used` [row_count, tree_count] marks."""
        offsets = np.cumsum([0, *(tree.tree_.node_count for tree in self.trees)])
        rows = [np.flatnonzero(column) for column in is_used.T]
        leaves = [
            offset + tree.apply(features[tree_rows], check_input=False)
            for offset, tree, tree_rows in zip(offsets, self.trees, rows, strict=False)
        ]
        indices = np.concatenate(rows), np.concatenate(leaves)
        return sparse.csr_array((np.ones(len(indices[0]), np.float32), indices), (len(features), offsets[-1]))


def _list_fold_rows(folds: np.ndarray) -> dict[int, np.ndarray]:
    return {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds) if fold >= 0}


def _find_held_out_trees(holdout: HoldoutAssignment) -> np.ndarray:
    return (holdout.tree_parts[:, :, None] == np.arange(3)).reshape(len(holdout.folds), -1)


def _solve_complement(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(I - `matrix`)^-1 `values`"""
    return np.linalg.solve(np.eye(len(matrix), dtype=np.float32) - matrix, values)


def _compute_kernel(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    exponents = points @ (2 * landmarks.T)
    exponents -= np.square(points).sum(1)[:, None]
    exponents -= np.square(landmarks).sum(1)
    return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)  # the lower limit avoids denormal numbers
