"""The base class of the built-in losses, sample selectors and label filters."""

from dataclasses import dataclass, fields
from typing import ClassVar, TypeGuard


@dataclass(frozen=True)
class BuiltinComponent:
    """Its fields are its hyperparameters. Their names and defaults, and `stored_name`, are part of a run's key."""

    stored_name: ClassVar[str]

    def describe_settings(self) -> object:
        """Return `stored_name`, with the hyperparameters that differ from their defaults if there are any."""
        changed = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        return [self.stored_name, changed] if changed else self.stored_name


def is_builtin(component: object) -> TypeGuard[BuiltinComponent]:
    """Whether `component` is one of nlib's. An instance of a user's subclass is not, since it may override anything."""
    return isinstance(component, BuiltinComponent) and type(component).__module__.startswith("nlib.")
