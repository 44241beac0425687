"""Learning-rate schedules. A user's function is tabulated, so its values, and not its code, enter a run's key."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from nlib._utils.hashing import compute_digest
from nlib._utils.user_code import report_user_errors
from nlib._utils.validation import get_function_name, validate_choice, validate_non_negative
from nlib.exceptions import InvalidParameterError

# The number of finished epochs -> a factor for the learning rate, or that factor and the momentum
type ScheduleFunction = Callable[[int], float | tuple[float, float]]

# name: the factor, given the finished fraction of max_epochs
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda fraction: 1,
    "linear": lambda fraction: 1 - fraction,
    "cosine": lambda fraction: (1 + math.cos(math.pi * fraction)) / 2,
}
MAX_TABULATED_EPOCHS = 100_000


@dataclass(frozen=True)
class Schedule:
    """A key of SCHEDULES, or a function's `name` with its `values`: (factor, momentum or None) for each epoch."""

    name: str
    values: tuple[tuple[float, float | None], ...] = ()

    @property
    def digest(self) -> str:
        """What the key of a run holds."""
        return compute_digest(self.values) if self.values else self.name

    def get_epoch_values(self, epoch_index: int, max_epochs: int) -> tuple[float, float | None]:
        """Return the factor and momentum for the epoch at `epoch_index`, counted from 0, out of `max_epochs`."""
        return self.values[epoch_index] if self.values else (SCHEDULES[self.name](epoch_index / max_epochs), None)


def resolve_schedule(schedule: object, max_epochs: int) -> Schedule:
    """Return `schedule`, a key of SCHEDULES or a ScheduleFunction, as a Schedule for `max_epochs` epochs."""
    if isinstance(schedule, Schedule):
        return schedule
    if not callable(schedule):
        return Schedule(validate_choice("schedule", schedule, SCHEDULES))
    name, values = get_function_name(schedule), []
    if max_epochs > MAX_TABULATED_EPOCHS:
        raise InvalidParameterError(
            f"schedule={name} takes max_epochs up to {MAX_TABULATED_EPOCHS:,}; got {max_epochs}"
        )
    with report_user_errors(f"the schedule {name!r}"):
        for epoch_index in range(max_epochs):
            value, suffix = schedule(epoch_index), f"from schedule={name} at epoch {epoch_index}"
            factor, momentum = value if isinstance(value, tuple) else (value, None)
            momentum = None if momentum is None else validate_non_negative(f"the momentum {suffix}", momentum, below=1)
            values.append((validate_non_negative(f"the factor {suffix}", factor), momentum))
    return Schedule(name, tuple(values))
