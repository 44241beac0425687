"""Train many small networks under label noise.

>>> import nlib
>>> runs = nlib.study(nlib.load("dna"), hidden=25, rates=[0, 0.4], repeats=2, progress=False)
>>> len(runs)
4
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Dataset", "FeatureScoreSelector", "Remedy", "Store", "audit_labels", "create_cnn", "exceptions", "labels", "load",
    "load_model", "noise", "plot_noise_curves", "plot_training_curves", "remedies", "study", "train",
]  # fmt: skip

if TYPE_CHECKING:
    from nlib import exceptions, noise, remedies
    from nlib.datasets.dataset import Dataset
    from nlib.datasets.loading import load
    from nlib.label_audit.audit import audit_labels
    from nlib.plotting.study_curves import plot_noise_curves, plot_training_curves
    from nlib.remedies.remedy import Remedy
    from nlib.selection.selector import FeatureScoreSelector
    from nlib.settings.cnn import create_cnn
    from nlib.storage.store import Store
    from nlib.studies.label_table import labels
    from nlib.studies.model_loading import load_model
    from nlib.studies.study import study
    from nlib.studies.training import train

_DEFINING_MODULES = {
    "Dataset": "datasets.dataset",
    "FeatureScoreSelector": "selection.selector",
    "Remedy": "remedies.remedy",
    "Store": "storage.store",
    "audit_labels": "label_audit.audit",
    "create_cnn": "settings.cnn",
    "labels": "studies.label_table",
    "load": "datasets.loading",
    "load_model": "studies.model_loading",
    "plot_noise_curves": "plotting.study_curves",
    "plot_training_curves": "plotting.study_curves",
    "study": "studies.study",
    "train": "studies.training",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `import nlib` does not wait for torch.
    if name in _DEFINING_MODULES:
        return getattr(import_module(f"nlib.{_DEFINING_MODULES[name]}"), name)
    if name in (*__all__, "hyperparameters", "settings"):
        return import_module(f"nlib.{name}")
    raise AttributeError(f"module 'nlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
