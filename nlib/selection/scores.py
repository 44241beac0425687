"""From the first-layer weights of several networks, over several rounds, to one score for each input."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nlib.selection.methods import NetworkConfig
from nlib.selection.networks import FittedNetworks
from nlib.selection.scheduler import train_jobs
from nlib.selection.stacks import SubsetJob
from nlib.selection.training_data import TrainingFold


def compute_scores(folds: Sequence[TrainingFold], config: NetworkConfig, device: str) -> tuple[np.ndarray, np.ndarray]:
    """Train on `folds`. Return scores [fold_count, input_count] and [fold_count, repeat_count, input_count].

    They are the ensemble's and each network's. Both are means over rounds, in which an excluded input scores 0.
    """
    row_count, input_count = folds[0].samples.x.shape
    ensemble_scores = np.zeros((len(folds), input_count))
    repeat_scores = np.zeros((len(folds), config.repeats, input_count))
    rounds = config.plan_rounds(input_count, row_count)
    for subset_size, step_count in rounds:
        jobs = [
            SubsetJob(fold, np.sort(rank_inputs(scores, fold)[:subset_size]))
            for scores, fold in zip(ensemble_scores, folds, strict=True)
        ]
        results = train_jobs(jobs, replace(config, steps=step_count), device, _score_networks)
        for index, (job, (scores, weights)) in enumerate(zip(jobs, results, strict=True)):
            ensemble_scores[index, job.columns] += np.average(scores, axis=0, weights=weights)
            repeat_scores[index][:, job.columns] += scores
    return ensemble_scores / len(rounds), repeat_scores / len(rounds)


def rank_inputs(scores: np.ndarray, fold: TrainingFold) -> np.ndarray:
    """Return input indices by descending `scores` [input_count]. Inputs that are constant in `fold` come last."""
    return np.lexsort((-scores, fold.input_scaler.factor == 0))


def _score_networks(_: int, networks: FittedNetworks) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each network's scores [repeat_count, input_count], and its weight in their mean."""
    scores = networks.compute_feature_scores()
    if networks.config.is_paper_method:
        return scores, None
    # No one penalty suits all data. A network is weighted by how much variance it explains with how few inputs: one
    # that overfits uses many, and one with too strong a penalty explains nothing.
    fractions = scores / scores.sum(1, keepdims=True).clip(min=1e-30)
    concentrations = np.square(fractions).sum(1)
    return fractions, (networks.explained_fractions * concentrations**2).clip(min=1e-30)
