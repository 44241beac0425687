"""Where and how runs are trained. None of it is part of a run's key, since it changes rounding at most."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """The parameters of `nlib.study` with these names."""

    device: str = "auto"
    precision: str = "auto"
    workers: int | None = None
    compile: bool | None = None
    client: "Client | None" = None


DEFAULT_EXECUTION_OPTIONS = ExecutionOptions()
