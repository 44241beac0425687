"""The parts of a `nlib.Remedy`: losses, sample selectors and label filters. Each takes its hyperparameters.

>>> from nlib import Remedy
>>> Remedy("gce 0.3", loss=GeneralizedCrossEntropy(q=0.3)).loss
GeneralizedCrossEntropy(q=0.3)
"""

from nlib.remedies.forward_correction import EstimatedForwardCorrection, ForwardCorrection
from nlib.remedies.label_filters import AuditFilter, CleanlabFilter, FilterContext
from nlib.remedies.losses import (
    CrossEntropy,
    GeneralizedCrossEntropy,
    LabelSmoothing,
    MeanAbsoluteError,
    NormalizedReverseCrossEntropy,
    SymmetricCrossEntropy,
)
from nlib.remedies.sample_selection import CoTeaching, SmallLossSelector

__all__ = [
    "AuditFilter", "CleanlabFilter", "CoTeaching", "CrossEntropy", "EstimatedForwardCorrection", "FilterContext",
    "ForwardCorrection", "GeneralizedCrossEntropy", "LabelSmoothing", "MeanAbsoluteError",
    "NormalizedReverseCrossEntropy", "SmallLossSelector", "SymmetricCrossEntropy",
]  # fmt: skip
