"""What early stopping tracks for each network of a stack: its validation history and its best parameters."""

from dataclasses import dataclass, field

from torch import Tensor

from nlib.engine.curves import CurvePoint
from nlib.noise.conditions import NoiseCondition
from nlib.noise.noisy_labels import NoisyLabels


@dataclass
class ValidationHistory:
    """One network's validation accuracy per epoch, and its parameters at the first epoch with the best score."""

    accuracies: list[float] = field(default_factory=list)
    best_epoch: int = 0  # counted from 1
    best_score: float = 0
    best_params: list[Tensor] = field(default_factory=list)

    def record_epoch(self, accuracy: float, params: list[Tensor], must_keep: bool, loss: float | None = None) -> None:
        """Append `accuracy`, and keep `params` if `must_keep` or the score improves.

        The score is `accuracy`, or the negated `loss` if there is one.
        """
        self.accuracies.append(accuracy)
        score = accuracy if loss is None else -loss
        if must_keep or score > self.best_score:
            self.best_score = score
            self.keep_epoch(len(self.accuracies), params)

    def keep_epoch(self, epoch: int, params: list[Tensor]) -> None:
        """Make `epoch` the best one, with a copy of `params`."""
        self.best_epoch, self.best_params = epoch, [param.clone() for param in params]


@dataclass
class RunState:
    """The training state of one run of a stack."""

    condition: NoiseCondition
    labels: NoisyLabels
    noisy_history: ValidationHistory = field(default_factory=ValidationHistory)  # decides early stopping
    true_history: ValidationHistory = field(default_factory=ValidationHistory)  # on the true labels; only recorded
    last_params: list[Tensor] = field(default_factory=list)  # set when it stops, unless it has diverged
    has_diverged: bool = False
    curve_points: list[CurvePoint] = field(default_factory=list)  # one for each epoch, under record_curves
