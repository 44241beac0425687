"""A scikit-learn classifier as the model of a study, with a digest of its settings and of the user's code in it."""

from collections.abc import Iterable, Mapping
from inspect import signature
from types import FunctionType
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from nlib._utils.fingerprint import Fingerprinter
from nlib._utils.hashing import compute_digest
from nlib.exceptions import InvalidParameterError
from nlib.settings.code_spec import CodeSpec

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Classifiers = BaseEstimator | Iterable[BaseEstimator] | Mapping[str, BaseEstimator]

PICKLED_PACKAGES = ("numpy", "scipy", "sklearn")  # their functions and objects enter a key as a pickle's digest


class ClassifierSpec(CodeSpec["BaseEstimator"]):
    """Its value is an unfitted classifier."""

    @classmethod
    def create_all(cls, classifiers: Classifiers) -> list["ClassifierSpec"]:
        """Return a specification for each of `classifiers`: one, a list, or a dict by name."""
        if hasattr(classifiers, "fit") or isinstance(classifiers, str) or not isinstance(classifiers, Iterable):
            classifiers = [classifiers]
        if not classifiers:
            return []
        from sklearn.base import clone, is_classifier  # a one-second import, which most studies do without

        specs = []
        named = classifiers.items() if isinstance(classifiers, Mapping) else ((repr(e), e) for e in classifiers)
        for name, estimator in named:
            if isinstance(estimator, type) or not hasattr(estimator, "get_params") or not is_classifier(estimator):
                raise InvalidParameterError(
                    f"classifiers must be scikit-learn classifiers, such as SVC(); got {estimator!r}"
                )
            fingerprinter, estimator = Fingerprinter(), clone(estimator)
            key = compute_digest(_describe_parameter(estimator, fingerprinter))
            specs.append(cls.from_fingerprint(" ".join(str(name).split()), key, estimator, fingerprinter))
        return specs

    def fit(self, x: np.ndarray, labels: np.ndarray, seed: int) -> "BaseEstimator":
        """Return a clone fitted to x [sample_count, input_count]. Each unset `random_state` in it gets `seed`."""
        from sklearn.base import clone

        model = clone(self.value)
        unseeded = [
            name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, seed % 2**31)).fit(x, labels)


def _describe_parameter(value: Any, fingerprinter: Fingerprinter) -> Any:
    """JSON that tells settings apart. Its form for the core libraries' objects is part of the store's format."""
    value_type = value if isinstance(value, type | FunctionType) else type(value)
    package = (getattr(value_type, "__module__", None) or "").partition(".")[0]
    if hasattr(value, "get_params") and not isinstance(value, type):
        parameters = {
            name: _describe_parameter(each, fingerprinter) for name, each in value.get_params(deep=False).items()
        }
        if output := getattr(value, "_sklearn_output_config", None):  # from set_output, which a clone keeps
            parameters["set_output"] = output
        # A frozen estimator's clone is fitted, so its parameters do not describe it.
        if package != "sklearn" or value_type.__name__ == "FrozenEstimator":
            return [fingerprinter.describe_value(value), parameters]
        # Defaults are left out, so that a release with a new setting changes nothing.
        defaults = {
            n: _describe_parameter(p.default, Fingerprinter()) for n, p in signature(value_type).parameters.items()
        }
        return [value_type.__name__, {name: each for name, each in parameters.items() if each != defaults.get(name)}]
    if isinstance(value, np.ndarray | np.generic):
        return _describe_parameter(value.tolist(), fingerprinter)
    if isinstance(value, Mapping):
        return _describe_parameter(list(value.items()), fingerprinter)
    if isinstance(value, list | tuple):
        return [_describe_parameter(each, fingerprinter) for each in value]
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    probe = Fingerprinter()
    probe.describe_value(value)
    is_library = package in PICKLED_PACKAGES or (package == "builtins" and isinstance(value, type))
    if is_library and not hasattr(value, "rvs") and probe.is_complete and not probe.user_modules:
        return compute_digest(np.frombuffer(cloudpickle.dumps(value), np.uint8))
    return fingerprinter.describe_value(value)
