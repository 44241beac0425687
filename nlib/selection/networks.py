"""The networks that were fitted to one fold, as a scikit-learn predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags, check_array
from torch import Tensor

from nlib.datasets.scaling import Scaler
from nlib.engine.stacked_mlp.network import run_forward
from nlib.engine.torch_state import isolate_numerics
from nlib.exceptions import InvalidDataError
from nlib.selection.methods import NetworkConfig
from nlib.selection.training_data import whiten_and_clip

PREDICTION_BATCH_SIZE = 4096


@dataclass(eq=False, repr=False)
class FittedNetworks(BaseEstimator):
    """Networks that differ in their initial weights and penalty, and predict by their mean.

    They take the columns that they were trained on, unscaled. scikit-learn's scorers accept them.
    """

    params: list[Tensor]  # both layers' weights, then their biases, each [repeat_count, ...]
    input_scaler: Scaler
    whitening_factors: Sequence[Tensor]
    target_scaler: Scaler
    classes: np.ndarray | None  # None for regression
    config: NetworkConfig
    explained_fractions: np.ndarray  # [repeat_count], of the variance of the training targets

    @property
    def n_features_in_(self) -> int:
        return len(self.input_scaler.shift)

    @property
    def classes_(self) -> np.ndarray | None:
        return self.classes

    def compute_feature_scores(self) -> np.ndarray:
        """Return the mean absolute first-layer weight of each input, [repeat_count, input_count]."""
        return self.params[0].abs().mean(1).double().numpy()

    def list_scored_models(self) -> list["FittedNetworks"]:
        """Return the models that an error is averaged over: each network for the paper's method, or else `self`."""
        if not self.config.is_paper_method:
            return [self]
        return [
            replace(self, params=[param[index : index + 1] for param in self.params])
            for index in range(len(self.params[0]))
        ]

    def compute_outputs(self, x: np.ndarray) -> np.ndarray:
        """Return each network's target values or class probabilities for `x` [row_count, input_count].

        The shape is [repeat_count, row_count, 1 or class_count].
        """
        inputs = self.input_scaler(x, np.arange(x.shape[1]), torch.float32)
        batches = whiten_and_clip(inputs, self.whitening_factors, self.config).split(PREDICTION_BATCH_SIZE)
        logits = [run_forward(self.params[:2], self.params[2:], batch, self.config.activation)[0] for batch in batches]
        is_softmax, factor = self.classes is not None and not self.config.is_paper_method, self.target_scaler.factor
        outputs = apply_output_activation(torch.cat(logits, dim=2).double(), is_softmax, self.config).mT
        values = outputs.numpy() / np.where(factor > 0, factor, np.inf) + self.target_scaler.shift
        if self.classes is None:
            return values
        values = (np.concatenate([1 - values, values], axis=2) if values.shape[2] == 1 else values).clip(min=1e-12)
        return values / values.sum(2, keepdims=True)

    def predict(self, x: ArrayLike) -> np.ndarray:
        """Return the class or the target value [row_count] for `x` [row_count, input_count]."""
        outputs = self._compute_mean_outputs(x)
        return outputs[:, 0] if self.classes is None else self.classes[outputs.argmax(1)]

    def predict_proba(self, x: ArrayLike) -> np.ndarray:
        """Return the probabilities [row_count, class_count] for `x` [row_count, input_count]."""
        if self.classes is None:
            raise InvalidDataError("predict_proba needs task='classification', but the target y was continuous")
        return self._compute_mean_outputs(x)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the accuracy or R² on `X` [row_count, input_count] and `y` [row_count]."""
        return (r2_score if self.classes is None else accuracy_score)(y, self.predict(X))

    def _compute_mean_outputs(self, x: ArrayLike) -> np.ndarray:
        inputs = check_array(x, ensure_all_finite="allow-nan")
        if inputs.shape[1] != self.n_features_in_:
            raise InvalidDataError(
                f"X has {inputs.shape[1]} features, but n_features_in_={self.n_features_in_}; "
                "pass the selector's transform(X)"
            )
        with isolate_numerics():
            return self.compute_outputs(inputs).mean(0)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.classes is None:
            return replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())
        return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        repeat_count, unit_count, input_count = self.params[0].shape
        return f"<{repeat_count} networks of {unit_count} {self.config.activation} units on {input_count} inputs>"


def apply_output_activation(logits: Tensor, is_softmax: bool, config: NetworkConfig) -> Tensor:
    """Apply softmax, the paper's tanh or the identity to `logits` [network_count, output_count, row_count]."""
    if is_softmax:
        return logits.softmax(1)
    return logits.tanh() if config.is_paper_method else logits


def compute_mean_error(predicted: np.ndarray, y: np.ndarray, is_classification: bool) -> float:
    """Return the error rate (for classification) or mean absolute error of `predicted` [..., row_count] against `y`."""
    return float(np.mean(predicted != y if is_classification else np.abs(predicted - y)))
