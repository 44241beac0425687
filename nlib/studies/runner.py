"""Find which runs a store lacks, train those, and return the results of all."""

import time
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from math import inf

import pandas as pd

from nlib._utils.validation import validate_positive
from nlib.datasets.dataset import Dataset
from nlib.engine.devices import detect_devices
from nlib.engine.jobs import ProgressReport
from nlib.engine.user_module import inspect_module
from nlib.engine.user_objective import validate_objective
from nlib.exceptions import InvalidParameterError, WorkerError
from nlib.execution.options import DEFAULT_EXECUTION_OPTIONS, ExecutionOptions
from nlib.execution.planner import ExecutionPlan, create_plan
from nlib.execution.process_pool import execute_locally, stop_idle_workers
from nlib.settings.modules import ModuleSpec
from nlib.storage.records import RunRecord, build_record_frame
from nlib.storage.store import PathLike, Store
from nlib.studies.grid import RunSpec
from nlib.studies.progress import track_progress

LEADING_COLUMNS = ["dataset", "hidden", "activation", "scaling", "noise", "rate", "repeat", "test_accuracy"]

type PlanExecutor = Callable[[Dataset, ExecutionPlan], Generator[ProgressReport | None, None, None]]


def train_runs(
    data: Dataset,
    specs: Sequence[RunSpec],
    store: Store | PathLike | None = None,
    options: ExecutionOptions = DEFAULT_EXECUTION_OPTIONS,
    *,
    time_budget: float | None = None,
    progress: bool = True,
    stored_records: Mapping[str, RunRecord] | None = None,
) -> pd.DataFrame:
    """`nlib.study` for any `specs`, which need not be a full grid. Returns one row for each that has a result.

    stored_records: the result of `load_stored_records`, if the caller has it already.
    """
    deadline = time.monotonic() + (inf if time_budget is None else validate_positive("time_budget", time_budget))
    if store is not None and not isinstance(store, Store):
        store = Store(store)
    records = load_stored_records(data, specs, store) if stored_records is None else dict(stored_records)
    missing_specs = [spec for spec in specs if spec.key not in records]
    missing_keys = {spec.key for spec in missing_specs}
    plan, execute_plan = plan_runs(data, missing_specs, options)
    if missing_specs:
        if store:
            store.ensure_writable()
        if any(
            code and code.user_modules for spec in missing_specs for code in (spec.config.model, spec.config.remedy)
        ):
            stop_idle_workers()  # an idle worker may hold an earlier version of those modules
        with (
            closing(execute_plan(data.drop_source_cells(), plan)) as reports,
            closing(track_progress(reports, data.name, plan, progress)) as batches,
        ):
            for new_records in batches:
                if store and new_records:
                    store.add_records(new_records)
                if any(record["key"] not in missing_keys for record in new_records):
                    raise WorkerError(
                        "a worker has other values in nlib.hyperparameters than this process; "
                        "edit that file and restart, or set workers=1"
                    )
                records.update((record["key"], record) for record in new_records)
                if time.monotonic() > deadline:
                    break
    if store:
        with suppress(OSError):  # on a full or read-only disk the records are safe as they are
            store.compact_parts()
    if remaining_count := len(missing_keys - records.keys()):
        hint = "; the same call resumes" if store else ""
        warnings.warn(f"the time budget ran out with {remaining_count:,} networks left to train{hint}", stacklevel=3)
    return build_run_table(data, specs, records)


def plan_runs(data: Dataset, specs: Sequence[RunSpec], options: ExecutionOptions) -> tuple[ExecutionPlan, PlanExecutor]:
    """Return a plan that trains each of `specs` once under `options`, and the function that executes it."""
    runs = {key: (config, condition) for config, condition, key in specs}.values()
    if options.client is None:
        devices = detect_devices(options.device)
        _validate_user_code(data, specs, devices.worker_devices[0])
        return create_plan(data, runs, devices, options.workers, options.precision, options.compile), execute_locally
    from nlib.execution.dask_executor import detect_cluster_devices, execute_on_cluster  # needs the extra `cluster`

    _validate_user_code(data, specs, "cpu")
    devices = detect_cluster_devices(options.client, options.device)
    worker_count = options.workers or len(devices.worker_devices)
    plan = create_plan(data, runs, devices, worker_count, options.precision, options.compile)
    return plan, partial(execute_on_cluster, options.client, options.device)


def load_stored_records(data: Dataset, specs: Sequence[RunSpec], store: Store | None) -> dict[str, RunRecord]:
    """Return, by key, the records that `store` holds for `specs` on `data`."""
    return store.read_records(data.digest, {spec.key for spec in specs}) if store else {}


def build_run_table(data: Dataset, specs: Sequence[RunSpec], records: Mapping[str, RunRecord]) -> pd.DataFrame:
    """Return a row for each of `specs` that has one of `records`, under the names that `data` and the spec give it."""
    runs = build_record_frame(
        records[key] | config.build_columns() | condition.build_columns() | {"dataset": data.name}
        for config, condition, key in specs
        if key in records
    )
    return runs.reindex(columns=[*LEADING_COLUMNS, *runs.columns.drop(LEADING_COLUMNS, errors="ignore")])


def _validate_user_code(data: Dataset, specs: Sequence[RunSpec], device: str) -> None:
    configs = dict.fromkeys(spec.config for spec in specs)
    for remedy in dict.fromkeys(config.remedy for config in configs):
        validate_objective(remedy.value, len(data.classes), device)
    for config in configs:
        if (
            isinstance(config.model, ModuleSpec)
            and not inspect_module(config.model, data).has_dropout
            and config.dropout
        ):
            raise InvalidParameterError(
                f"dropout={config.dropout} sets the fraction of a module's torch.nn.Dropout layers, "
                f"but the module {config.model.name!r} has none"
            )
