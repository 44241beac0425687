"""Run the steps of one epoch synchronously. `cuda_graphs` has the asynchronous subclass."""

from collections.abc import Callable, Sequence

from torch import Tensor


class EpochLoop:
    """Calls `step_function` once per step, with that step's row of each table."""

    def __init__(self, step_function: Callable[..., None]) -> None:
        self.step_function = step_function

    def __call__(self, tables: Sequence[Tensor]) -> None:
        """Run an epoch. Each of `tables` has shape [step_count, ...]."""
        for step_arguments in zip(*tables, strict=True):
            self.step_function(*step_arguments)

    @property
    def is_busy(self) -> bool:
        """Whether the device is still running the epoch."""
        return False

    def wait_for_epoch(self) -> None:
        """Order all later operations after the epoch's last step."""
