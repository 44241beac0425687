"""The thesis's grid (Silva 2022, section 4.4), and the interventions that test the effect of input scaling."""

from collections.abc import Iterable

from nlib.datasets.loading import load
from nlib.studies.grid import GridAxes, RunSpec, expand_grid

DATASETS = ("mnist", "fashion-mnist")
SCALINGS = ("raw", "unit")
NOISES = ("uniform", "flip")
REPEAT_COUNT = 10

# For each experiment, the hidden layers on each data set.
BASELINES = {"mnist": [800], "fashion-mnist": [100, 800]}
WIDTHS = {
    "mnist": [10, 15, 25, 35, 50, 75, 100, 200, 400, 600, 800, 1000, 1200, 1400, 1600],
    "fashion-mnist": [10, 25, 50, 75, 100, 300, 500, 700, 900],
}
DEPTHS = {
    "mnist": ["800", "400-400", "267-267-266", "200-200-200-200"],
    "fashion-mnist": ["100", "50-50", "34-33-33", "25-25-25-25"],
}
ACTIVATIONS, ACTIVATION_WIDTHS = ["relu", "tanh", "sigmoid"], [100, 800]

# Each changes one setting of a 100-unit ReLU network on unscaled inputs, under uniform noise.
INTERVENTIONS: dict[str, GridAxes] = {
    "pixels 0 to 64": {"scaling": 64},
    "pixels 0 to 16": {"scaling": 16},
    "pixels 0 to 4": {"scaling": 4},
    "leaky ReLU": {"scaling": "raw", "activation": "leaky_relu"},
    "learning rate 0.0001": {"scaling": "raw", "learning_rate": 0.0001},
}
INTERVENTION_WIDTH, INTERVENTION_RATES = 100, [0, 0.2, 0.4, 0.6, 0.8]


def list_architecture_axes(dataset: str) -> list[GridAxes]:
    """Return the distinct architectures of Experiments 1 to 4 on `dataset`, as the axes of two studies."""
    architectures = dict.fromkeys(map(str, [*WIDTHS[dataset], *BASELINES[dataset], *DEPTHS[dataset]]))
    return [{"hidden": list(architectures)}, {"hidden": ACTIVATION_WIDTHS, "activation": ACTIVATIONS[1:]}]


def expand_thesis_grid(dataset: str, repeats: Iterable[int] = range(REPEAT_COUNT)) -> list[RunSpec]:
    """Return the distinct runs of Experiments 1 to 4 on `dataset`, for `repeats` and both input scalings."""
    common_axes: GridAxes = {"noise": NOISES, "scaling": SCALINGS, "repeats": list(repeats)}
    data = load(dataset)
    specs = [spec for axes in list_architecture_axes(dataset) for spec in expand_grid(data, **common_axes | axes)]
    return list({spec.key: spec for spec in specs}.values())


def expand_intervention_grid(dataset: str, repeats: Iterable[int] = range(REPEAT_COUNT)) -> list[RunSpec]:
    """Return the runs of all INTERVENTIONS on `dataset`, for `repeats`."""
    common_axes: GridAxes = {"hidden": INTERVENTION_WIDTH, "rates": INTERVENTION_RATES, "repeats": list(repeats)}
    data = load(dataset)
    return [spec for axes in INTERVENTIONS.values() for spec in expand_grid(data, **common_axes | axes)]
