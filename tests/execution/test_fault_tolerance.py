"""No finished run is lost to a signal, a full disk, a crash, a time budget or a concurrent process."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from jupyter_client.manager import start_new_kernel

import nlib
from nlib import Store
from nlib.exceptions import WorkerError
from tests.execution.helpers import (
    GRID,
    LONG_GRID,
    TIMEOUT_SECONDS,
    CallbackStore,
    count_stored_lines,
    is_running,
    list_workers,
    wait_until,
)
from tests.helpers import assert_results_equal


def build_study_script(directory, grid, **overrides):
    return f"import nlib; nlib.study('dna', store={str(directory)!r}, **{grid | overrides!r})"


def assert_study_resumes(directory, earlier_records, expected_runs):
    stored_records, expected_keys = Store(directory).read_records(), set(expected_runs.key)
    assert earlier_records and earlier_records.items() <= stored_records.items()
    assert expected_keys & stored_records.keys() and expected_keys - stored_records.keys()
    assert_results_equal(nlib.study("dna", store=directory, workers=1, **GRID), expected_runs)
    assert count_stored_lines(directory) == len(expected_keys | stored_records.keys())


@pytest.mark.slow
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_signal_keeps_finished_runs_and_stops_workers(tmp_path, expected_runs, signal_number):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += build_study_script(tmp_path, LONG_GRID, workers=2)
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL, start_new_session=True) as process:
        wait_until(Store(tmp_path).read_records)
        earlier_records, workers = Store(tmp_path).read_records(), list_workers(process.pid)
        os.killpg(process.pid, signal_number)
    assert len(workers) == 2 and process.returncode == -signal_number
    wait_until(lambda: not any(map(is_running, workers)))
    assert_study_resumes(tmp_path, earlier_records, expected_runs)


@pytest.mark.slow
def test_kernel_interrupt_stops_workers_and_study_resumes(tmp_path, expected_runs):
    manager, client = start_new_kernel()
    try:
        request_id = client.execute(build_study_script(tmp_path, LONG_GRID, workers=2))
        wait_until(Store(tmp_path).read_records)
        workers = list_workers(manager.provisioner.pid)
        manager.interrupt_kernel()
        while (reply := client.get_shell_msg(timeout=TIMEOUT_SECONDS))["parent_header"]["msg_id"] != request_id:
            pass  # a slow start leaves extra kernel_info replies
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert len(workers) == 2 and not any(map(is_running, workers))
        assert set(expected_runs.key) - Store(tmp_path).read_records().keys()
        reply = client.execute_interactive(build_study_script(tmp_path, GRID, workers=1), timeout=TIMEOUT_SECONDS)
        assert reply["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert_results_equal(Store(tmp_path).frame().set_index("key", drop=False).loc[expected_runs.key], expected_runs)


@pytest.mark.slow
def test_killed_worker_raises_worker_error(tmp_path, expected_runs):
    workers, earlier_records = [], {}

    def kill_first_worker():
        earlier_records.update(Store(tmp_path).read_records())
        workers.extend(list_workers())
        workers[0].kill()

    with pytest.raises(WorkerError) as raised:
        nlib.study("dna", store=CallbackStore(tmp_path, kill_first_worker), workers=2, **LONG_GRID)
    raised.match(rf"\b{workers[0].pid}\b.*-9.*SIGKILL.*workers=2")
    assert not any(map(is_running, workers))
    assert_study_resumes(tmp_path, earlier_records, expected_runs)


@pytest.mark.slow
def test_full_disk_raises_and_keeps_finished_runs(tmp_path, expected_runs, monkeypatch):
    def fail_after_three_files(descriptor):
        if len(list(tmp_path.glob("*.gz"))) >= 3:
            os.ftruncate(descriptor, 20)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail_after_three_files)
        with pytest.raises(OSError, match=f"{tmp_path}.*{os.strerror(errno.ENOSPC)}"):
            nlib.study("dna", store=tmp_path, workers=2, **GRID)
        assert len(list(tmp_path.iterdir())) == 3 and not list_workers()
        earlier_records = Store(tmp_path).read_records()
        stored_repeat = next(iter(earlier_records.values()))["repeat"]
        assert len(nlib.study("dna", store=tmp_path, **GRID | {"repeats": [stored_repeat]})) == 2
    assert_study_resumes(tmp_path, earlier_records, expected_runs)


@pytest.mark.parametrize("operation", ["replace", "unlink"])
def test_crash_during_compaction_keeps_every_record(tmp_path, expected_runs, monkeypatch, operation):
    store, original_method, paths = Store(tmp_path), getattr(Path, operation), []
    for record in expected_runs.to_dict("records"):
        store.add_records([record])
    expected_records = store.read_records()

    def crash_after_two_calls(path, *args, **kwargs):
        paths.append(path)
        if len(paths) > 2 and (operation == "replace" or path.name.startswith("part-")):
            raise KeyboardInterrupt
        return original_method(path, *args, **kwargs)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, operation, crash_after_two_calls)
        store.compact_parts()
    assert store.read_records() == expected_records
    store.compact_parts()
    assert store.read_records() == expected_records and count_stored_lines(tmp_path) == len(expected_runs)


@pytest.mark.slow
def test_time_budget_stops_workers_and_keeps_finished_runs(tmp_path, expected_runs, monkeypatch):
    # The deadline passes as soon as the first file is stored.
    fake_time = SimpleNamespace(monotonic=lambda: 1000.0 * len(list(tmp_path.glob("*.gz"))))
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match=f"{len(expected_runs) - 2} networks"):
        patch.setattr("nlib.studies.runner.time", fake_time)
        assert len(nlib.study("dna", store=tmp_path, workers=2, time_budget=10, **GRID)) == 2
    assert not list_workers()
    assert_study_resumes(tmp_path, Store(tmp_path).read_records(), expected_runs)


@pytest.mark.slow
def test_concurrent_processes_store_each_run_once(tmp_path, expected_runs):
    overlapping_repeats = GRID["repeats"][:6], GRID["repeats"][2:]
    scripts = [build_study_script(tmp_path, GRID, repeats=repeats, workers=1) for repeats in overlapping_repeats]
    processes = [subprocess.Popen([sys.executable, "-c", script]) for script in scripts]
    assert [process.wait() for process in processes] == [0, 0]
    assert count_stored_lines(tmp_path) == len(expected_runs)
    assert_results_equal(Store(tmp_path).frame().sort_values("key"), expected_runs.sort_values("key"))
