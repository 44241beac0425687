"""The selector's final model, which scikit-learn can clone and refit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from nlib.datasets.targets import encode_target
from nlib.selection.methods import NetworkConfig
from nlib.selection.networks import FittedNetworks
from nlib.selection.scheduler import train_jobs
from nlib.selection.stacks import SubsetJob
from nlib.selection.training_data import Samples, TrainingFold


@dataclass(eq=False, repr=False)
class NetworkEnsemble(FittedNetworks):
    """Fitted networks, with the `device` and `seed` that refitting needs."""

    device: str
    seed: int

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Retrain on all columns of `X` [row_count, input_count] and on `y` [row_count], with the same settings."""
        x, y = check_X_y(X, y, ensure_all_finite="allow-nan")
        target, classes = encode_target(y, "regression" if self.classes is None else "classification", x)
        samples = Samples(x, target, classes if len(classes) else None)
        fold = TrainingFold(samples, np.arange(len(target)), self.config, (self.seed, "all"))
        job = SubsetJob(fold, np.arange(x.shape[1]))
        self.__dict__.update(vars(train_ensemble(job, self.config, self.device, self.seed)))
        return self


def train_ensemble(job: SubsetJob, config: NetworkConfig, device: str, seed: int) -> NetworkEnsemble:
    """Train the networks of `job` with `config` on `device`. The result keeps `seed` for refitting."""
    (networks,) = train_jobs([job], config, device, lambda _, networks: networks)
    return NetworkEnsemble(**vars(networks), device=device, seed=seed)
