"""Studies on a local Dask cluster of two worker processes."""

import os
import signal

import pytest

import nlib
from nlib.exceptions import InvalidDataError, MemoryLimitError, WorkerError
from nlib.execution.options import ExecutionOptions
from nlib.studies.grid import expand_grid
from nlib.studies.runner import plan_runs
from tests.execution.helpers import (
    GRID,
    CallbackStore,
    FailingClassifier,
    count_stored_lines,
    run_custom_study,
    wait_until,
)
from tests.helpers import assert_results_equal

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_plan_respects_worker_memory_limit(table, client):
    specs = expand_grid(table, "7000-7000")  # 49 million parameters, or 2.4 GB
    with pytest.raises(MemoryLimitError, match=r"7000-7000.*2\.0 GB"):
        plan_runs(table, specs, ExecutionOptions(client=client, device="cpu"))


@pytest.mark.parametrize(
    ("raised_class", "expected_class"), [(InvalidDataError, InvalidDataError), (KeyError, WorkerError)]
)
def test_task_error_reaches_caller_as_nlib_error(table, client, raised_class, expected_class):
    classifier = FailingClassifier(raised_class)
    with pytest.raises(expected_class, match="raised by FailingClassifier"):
        nlib.study(table, None, classifiers=classifier, rates=0, repeats=1, client=client, progress=False)


def test_user_code_gives_the_same_results_as_in_one_process(table, client):
    assert run_custom_study(table, client=client).equals(run_custom_study(table, workers=1))


def test_time_budget_removes_tasks_and_data_from_workers(client):
    def count_tasks_and_plugins(dask_worker):
        return len(dask_worker.active_keys) + sum("nlib" in name for name in dask_worker.plugins)

    endless_grid = GRID | {"max_epochs": 10**6, "patience": 10**6, "compile": False}
    with pytest.warns(UserWarning, match="time budget"):
        nlib.study("dna", client=client, time_budget=2, **endless_grid)
    wait_until(lambda: not any(client.run(count_tasks_and_plugins).values()))


def test_each_run_is_stored_once_after_worker_loss(tmp_path, expected_runs, client):
    worker_pid, stored_counts = next(iter(client.run(os.getpid).values())), []

    def kill_worker():
        stored_counts.append(count_stored_lines(tmp_path))
        os.kill(worker_pid, signal.SIGKILL)

    runs = nlib.study("dna", store=CallbackStore(tmp_path, kill_worker), client=client, **GRID)
    assert_results_equal(runs, expected_runs)
    assert stored_counts[0] < count_stored_lines(tmp_path) == len(expected_runs)
