"""Fit the probability of each true class, and a transition matrix T, to noisy labels.

The model is P(true class | x) = softmax(weights . scores + biases), and P(label | x) = P(true class | x) @ T.
Scores are [predictor_count, class_count, row_count], and probabilities [class_count, row_count].
"""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import gammaln, softmax

SCORE_SCALE = 10  # makes the weights about as large as the biases, which conditions the optimisation
WEIGHT_PENALTY, BIAS_PENALTY, ITERATION_COUNT = 0.1, 0.5, 12
ANCHOR_FRACTION, ANCHOR_WEIGHT = 0.15, 2.0  # of each predicted class; the prior count of each such row
ALTERNATION_COUNT, MIN_NOISE_RATE, MAX_CLASS_NOISE_RATE = 2, 0.001, 0.8
CONCENTRATIONS = 2.0 ** np.arange(-1, 11)  # of the Dirichlet priors that the rows of T are averaged over
# Of a class's rows, with under a third of its median margin. That is 2% between Gaussians 6 deviations apart.
GAP_FRACTION_RANGE = (0.03, 0.06)
CLEANED_OVERLAP_FRACTION = 0.4
PROFILE_LOG_LIKELIHOOD_DROP = 3.0  # 1.92 would give a 95% interval if the model were exact


class NoiseFit(NamedTuple):
    """The parameters of the model."""

    params: np.ndarray  # a weight for each predictor, then a bias for each class
    matrix: np.ndarray  # T

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return each true class's probability given the inputs alone, from `scores`."""
        weights, biases = np.split(self.params.astype(np.float32), [len(scores)])
        return softmax(np.tensordot(SCORE_SCALE * weights, scores, 1) + biases[:, None], axis=0)

    def compute_posteriors(self, probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return each true class's probability given the `labels` [row_count] too, by Bayes' rule."""
        joint = probabilities * self.matrix.astype(np.float32)[:, labels] + 1e-30
        return joint / joint.sum(0)


def count_anchor_labels(scores: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, float]:
    """Return [predicted class, label] counts of the most confident rows of each class, where errors are mostly noise.

    Noise and class overlap can explain the same labels, so the likelihood alone does not determine T. The second
    value is 1 if a gap separates all classes, so that every row is such an anchor, and falls to 0 as the gap fills.

    Rows compete only within one of the `folds` that `scores` held out. Across folds, or among rows with equal inputs
    that are each left out alone, the rows with wrong labels would score highest.
    """
    class_count = scores.shape[1]
    fit, _ = fit_weights(scores, labels, create_initial_fit(scores, 0.8 * np.eye(class_count) + 0.2 / class_count))
    probabilities, counts = fit.compute_probabilities(scores), 0.5 * np.eye(class_count)
    predictions = probabilities.argmax(0)
    class_rows = [np.flatnonzero(predictions == index) for index in range(class_count)]
    margins = np.diff(np.log(np.partition(probabilities, -2, axis=0)[-2:] + 1e-30), axis=0)[0]
    gap_fractions = [
        np.mean(margins[rows] <= np.median(margins[rows]) / 3) if len(rows) > 1 else 1 for rows in class_rows
    ]
    separation = float(np.interp(np.max(gap_fractions), GAP_FRACTION_RANGE, [1, 0]))
    for index, rows in enumerate(class_rows):
        ranked_rows = rows[np.argsort(-probabilities[index, rows], stable=True)]
        for fold in np.unique(folds[rows]):
            candidates = ranked_rows[folds[ranked_rows] == fold]
            anchors = candidates[: max(1, round(max(ANCHOR_FRACTION, separation) * len(candidates)))]
            counts[index] += np.bincount(labels[anchors], minlength=class_count)
    return counts, separation


def fit_noise_model(scores: np.ndarray, labels: np.ndarray, anchor_counts: np.ndarray, matrix: np.ndarray) -> NoiseFit:
    """Alternate between the weights and T, from `matrix`, with `anchor_counts` as the prior of T."""
    fit = create_initial_fit(scores, matrix)
    for _ in range(ALTERNATION_COUNT):
        fit, _ = fit_weights(scores, labels, fit)
        probabilities = fit.compute_probabilities(scores)
        for _ in range(3):
            counts = sum_by_label(fit.compute_posteriors(probabilities, labels), labels)
            fit = fit._replace(matrix=estimate_matrix(counts + ANCHOR_WEIGHT * anchor_counts))
    return fit


def compute_cleaned_targets(scores: np.ndarray, labels: np.ndarray, fit: NoiseFit) -> np.ndarray:
    """Return the posteriors of `fit`, with a part of its class overlap counted as noise too.

    A cluster of wrong labels looks like overlap, and would otherwise be learnt again.
    """
    probabilities = fit.compute_probabilities(scores)
    overlap = probabilities @ probabilities.T + 1e-9 * np.eye(len(probabilities))
    confused_matrix = overlap / overlap.sum(1, keepdims=True) @ fit.matrix
    matrix = fit.matrix + CLEANED_OVERLAP_FRACTION * (confused_matrix - fit.matrix)
    fit, _ = fit_weights(scores, labels, fit._replace(matrix=matrix))
    return fit.compute_posteriors(fit.compute_probabilities(scores), labels)


def create_initial_fit(scores: np.ndarray, matrix: np.ndarray) -> NoiseFit:
    """Return a fit with `matrix` that weights the predictors in `scores` equally."""
    return NoiseFit(np.r_[np.full(len(scores), 1 / len(scores)), np.zeros(len(matrix))], matrix)


def fit_weights(scores: np.ndarray, labels: np.ndarray, fit: NoiseFit) -> tuple[NoiseFit, float]:
    """Return `fit` with the weights and biases that best explain `labels`, and its penalised log-likelihood."""
    predictor_count, class_count, row_count = scores.shape
    penalties = np.repeat([WEIGHT_PENALTY, BIAS_PENALTY], [predictor_count, class_count])
    likelihoods = fit.matrix.astype(np.float32)[:, labels]

    def compute_loss_and_gradient(params: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = fit._replace(params=params).compute_probabilities(scores)
        joint = probabilities * likelihoods
        label_probabilities = joint.sum(0) + 1e-12
        residuals = probabilities - joint / label_probabilities
        loss = -np.log(label_probabilities).sum(dtype=float) + penalties @ params**2
        gradient = np.r_[SCORE_SCALE * np.tensordot(scores, residuals), residuals.sum(1)] + 2 * penalties * params
        return loss / row_count, gradient / row_count

    bounds = [(0, None)] * predictor_count + [(None, None)] * class_count
    options = {"maxiter": ITERATION_COUNT, "ftol": 2e-6}
    result = minimize(
        compute_loss_and_gradient, fit.params, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return fit._replace(params=result.x), -result.fun * row_count


def sum_by_label(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return [class, label] sums of `values` [class_count, row_count]. Posteriors give the expected transitions."""
    return np.asarray(values @ sparse.eye_array(len(values), format="csr")[labels])


def estimate_matrix(counts: np.ndarray) -> np.ndarray:
    """Return T for the transition `counts`, shrunk towards uniform noise as far as they are consistent with it."""
    class_count, class_sizes = len(counts), counts.sum(1)
    is_off_diagonal = ~np.eye(class_count, dtype=bool)
    error_counts = counts[is_off_diagonal].reshape(class_count, -1)
    mean_rate = (error_counts.sum() + 0.01) / (class_sizes.sum() + 0.02)
    outcomes = np.c_[error_counts.sum(1), counts.diagonal()]
    min_rate = max(MIN_NOISE_RATE, 1 / class_sizes.sum())  # at 0, not even a blatant error could be found
    rates = _shrink_rows(outcomes, np.array([mean_rate, 1 - mean_rate]))[:, 0].clip(min_rate, MAX_CLASS_NOISE_RATE)
    matrix = np.diag(1 - rates)
    destinations = _shrink_rows(error_counts, np.full(class_count - 1, 1 / (class_count - 1)))
    matrix[is_off_diagonal] = (rates[:, None] * destinations).ravel()
    return matrix


def profile_noise_rate(
    scores: np.ndarray, labels: np.ndarray, fit: NoiseFit, design_effect: float
) -> tuple[float, float]:
    """Return how far the noise rate can fall and rise from that of `fit`, while `labels` are about as likely.

    T moves towards no noise, or towards uniform labels, and the weights are refitted at each step. `design_effect`
    rows count as one observation.
    """
    class_count = len(fit.matrix)

    def evaluate_fit(start: NoiseFit) -> tuple[NoiseFit, float, float]:
        refitted, log_likelihood = fit_weights(scores, labels, start)
        posteriors = refitted.compute_posteriors(refitted.compute_probabilities(scores), labels)
        return refitted, log_likelihood / design_effect, 1 - float(posteriors[labels, np.arange(len(labels))].mean())

    best_fit, best_log_likelihood, best_rate = evaluate_fit(fit)
    distances = []
    for target, steps in ((np.eye(class_count), (0.1, 0.3, 0.6, 1)), (1 / class_count, (0.03, 0.1, 0.25, 0.5, 0.9))):
        current, rates, drops = best_fit, [best_rate], [0.0]
        for step in steps:
            matrix = fit.matrix + step * (target - fit.matrix)
            current, log_likelihood, rate = evaluate_fit(current._replace(matrix=matrix))
            if best_log_likelihood - log_likelihood > PROFILE_LOG_LIKELIHOOD_DROP:  # or a saturated softmax is stuck
                restart = evaluate_fit(NoiseFit(np.zeros_like(current.params), matrix))
                current, log_likelihood, rate = max((current, log_likelihood, rate), restart, key=itemgetter(1))
            rates.append(rate)
            drops.append(max(drops[-1] + 1e-6, best_log_likelihood - log_likelihood))
            if drops[-1] > PROFILE_LOG_LIKELIHOOD_DROP:
                break
        # The drop is about quadratic in the rate.
        distances.append(abs(float(np.interp(np.sqrt(PROFILE_LOG_LIKELIHOOD_DROP), np.sqrt(drops), rates)) - best_rate))
    return distances[0], distances[1]


def _shrink_rows(counts: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each row's posterior mean under a Dirichlet prior around `mean`, whose concentration all rows inform."""
    totals = counts.sum(1, keepdims=True)
    log_evidences = [
        (gammaln(k) - gammaln(k + totals)).sum() + (gammaln(counts + k * mean) - gammaln(k * mean)).sum()
        for k in CONCENTRATIONS
    ]
    estimates = ((counts + k * mean) / (totals + k) for k in CONCENTRATIONS)
    return np.asarray(
        sum(weight * estimate for weight, estimate in zip(softmax(log_evidences), estimates, strict=True))
    )
