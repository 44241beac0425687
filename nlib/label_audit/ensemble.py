"""The audit's model of the true classes: held-out scores of a few predictors, combined under a noise model."""

from collections.abc import Callable, Iterator
from operator import itemgetter

import numpy as np

from nlib.exceptions import InvalidDataError
from nlib.label_audit.class_evidence import estimate_design_effect
from nlib.label_audit.features import fit_image_transforms, fit_table_transforms, is_image_shape
from nlib.label_audit.noise_fit import (
    compute_cleaned_targets,
    count_anchor_labels,
    estimate_matrix,
    fit_noise_model,
    profile_noise_rate,
)
from nlib.label_audit.predictors import HoldoutAssignment, KernelRidge, LinearPredictor, SubsampledForest

# A larger data set is fitted on a random part, within these numbers of rows, of input values and of class scores.
MAX_FIT_ROW_COUNT, MAX_FIT_CELLS, MAX_FIT_SCORES = 70_000, 60_000_000, 20_000_000
MAX_LANDMARK_COUNT, MAX_KERNEL_CELLS, CHUNK_CELLS = 1200, 60_000_000, 2**23
KERNEL_SHARPNESSES = (1.5, 0.5)  # for each of the two transforms
MIN_GROUP_COUNT = 3
MIN_SECOND_FIT_SIZE = 100  # among fewer independent rows, a label returns to its own score through the others' targets
FIT_STEP_COUNT = 5


class Ensemble:
    """Fits to the inputs `x` [row_count, input_count] and their noisy `labels`, which are below `class_count`.

    No row is scored by a predictor that saw its value of `groups`, though the second fit's targets depend on all
    labels a little. `sample_shape` is that of a Dataset. `report_step` is called FIT_STEP_COUNT times.
    """

    def __init__(
        self,
        x: np.ndarray,
        labels: np.ndarray,
        class_count: int,
        groups: np.ndarray,
        sample_shape: tuple[int, ...],
        rng: np.random.RandomState,
        report_step: Callable[[], object] = lambda: None,
    ) -> None:
        self.x, self.holdout = x, HoldoutAssignment.from_groups(groups, rng)
        row_count = min(len(x), MAX_FIT_ROW_COUNT, MAX_FIT_CELLS // x.shape[1], MAX_FIT_SCORES // class_count)
        self.rows, self.other_rows = np.split(rng.permutation(len(x)), [row_count])
        holdout, self.labels = self.holdout.select_rows(self.rows), labels[self.rows]
        if (np.ptp(holdout.tree_parts, axis=0) == 0).any() or groups.max() + 1 < MIN_GROUP_COUNT:
            raise InvalidDataError(
                f"an audit needs at least {MIN_GROUP_COUNT} independent rows or groups to hold out; "
                f"the {len(x):,} rows are in {groups.max() + 1:,}, or nearly all in one"
            )
        fit_x, targets = x[self.rows], np.eye(class_count, dtype=np.float32)[self.labels]
        self.design_effect = estimate_design_effect(self.labels, groups[self.rows])
        has_images = is_image_shape(sample_shape)
        self.transforms = (
            fit_image_transforms(fit_x, sample_shape)
            if has_images
            else fit_table_transforms(fit_x, self.labels, self.design_effect)
        )
        features = [transform(fit_x) for transform in self.transforms]
        del fit_x
        report_step()

        landmark_count = min(
            int(5 * np.sqrt(row_count * class_count)), MAX_LANDMARK_COUNT, MAX_KERNEL_CELLS // row_count
        )
        kernels = []
        for kernel_features, sharpness in zip(features, KERNEL_SHARPNESSES, strict=True):
            kernels.append(KernelRidge(kernel_features, targets, holdout, landmark_count, sharpness))
            report_step()
        # Each with the index of its transform
        self.predictors: list[tuple[int, LinearPredictor]] = [
            *enumerate(kernels),
            (1, kernels[1].copy_with_largest_penalty()),
        ]
        if not has_images:  # on images, trees add nothing to the kernels
            self.predictors.append((0, SubsampledForest(features[0], targets, holdout, rng)))
        report_step()

        scores = self._refit_predictors(targets)
        folds = holdout.tree_parts[:, 0]
        smooth_kernels = [kernel.copy_with_largest_penalty(folds) for kernel in kernels]
        smooth_scores = np.array([kernel.refit_targets(targets).T for kernel in smooth_kernels], np.float32)
        self.label_scores = scores.mean(0), smooth_scores.mean(0)  # they predict the labels as given
        # Ranks close any gap between classes, so the second kernel is also tried alone.
        candidates = (count_anchor_labels(values, self.labels, folds) for values in (smooth_scores, smooth_scores[1:]))
        anchor_counts, self.separation = max(candidates, key=itemgetter(1))
        fit = fit_noise_model(scores, self.labels, anchor_counts, estimate_matrix(anchor_counts))
        self.first_scores, self.scores, self.fit = scores, scores, fit
        if row_count / self.design_effect >= MIN_SECOND_FIT_SIZE:
            # It learns the probable true classes in place of the labels.
            self.scores = self._refit_predictors(compute_cleaned_targets(scores, self.labels, fit).T)
            self.fit = fit_noise_model(self.scores, self.labels, anchor_counts, fit.matrix)
        self.chunk_size = max(1, CHUNK_CELLS // max(landmark_count, class_count, x.shape[1]))
        report_step()

    def iterate_probabilities(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield all row indices in chunks, each with its true classes' probabilities [class_count, chunk size]."""
        yield self.rows, self.fit.compute_probabilities(self.scores)
        for start in range(0, len(self.other_rows), self.chunk_size):
            rows = self.other_rows[start : start + self.chunk_size]
            features, holdout = (
                [transform(self.x[rows]) for transform in self.transforms],
                self.holdout.select_rows(rows),
            )
            scores = [predictor.predict_rows(features[index], holdout).T for index, predictor in self.predictors]
            yield rows, self.fit.compute_probabilities(np.array(scores, np.float32))

    def measure_rate_uncertainty(self) -> tuple[float, float]:
        """Return how far the noise rate can fall and rise while the labels stay about as likely."""
        # The second fit may have erased a class that the first one's scores still show.
        scores = np.concatenate([self.first_scores, self.scores])
        start = self.fit._replace(params=np.r_[np.zeros(len(self.first_scores)), self.fit.params])
        fall, rise = profile_noise_rate(scores, self.labels, start, self.design_effect)
        # Mixed labels within well-separated clusters count as noise, though the likelihood cannot tell.
        return fall * (1 - self.separation), rise

    def _refit_predictors(self, targets: np.ndarray) -> np.ndarray:
        return np.array([predictor.refit_targets(targets).T for _, predictor in self.predictors], np.float32)
