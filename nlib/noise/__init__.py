"""Label noise. A transition matrix has true classes as rows and observed classes as columns.

>>> corrupt([2, 7, 5, 0], flip(10, {2: 7, 7: 1}, rate=1), seed=0).tolist()
[7, 1, 5, 0]
"""

from nlib.noise.generators import borderline, corrupt, dilute, local
from nlib.noise.noise_spec import FixedLabels, Named
from nlib.noise.transition_matrices import confusion, flip, majority, scaled, structured, uniform

__all__ = [
    "FixedLabels", "Named", "borderline", "confusion", "corrupt", "dilute", "flip", "local", "majority", "scaled",
    "structured", "uniform",
]  # fmt: skip
