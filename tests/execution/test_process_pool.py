"""Worker processes: their results, errors, standard streams and dependencies."""

import os
import queue
import subprocess
import sys

import psutil
import pytest
from sklearn.dummy import DummyClassifier
from tqdm import tqdm

import nlib
from nlib.engine.devices import detect_devices
from nlib.exceptions import InvalidDataError, WorkerError
from nlib.execution.planner import create_plan
from nlib.execution.process_pool import WorkerProcess, stop_idle_workers
from nlib.studies.grid import expand_grid
from tests.execution.helpers import (
    TIMEOUT_SECONDS,
    FailingClassifier,
    is_running,
    list_workers,
    run_custom_study,
    wait_until,
)
from tests.helpers import assert_results_equal

pytestmark = pytest.mark.slow


class StreamUsingClassifier(DummyClassifier):
    def fit(self, x, y):
        print("this text is not a pickle", flush=True)
        assert os.path.samestat(os.fstat(0), os.stat(os.devnull))  # noqa: PTH116
        assert sys.stdin.read() == ""
        return super().fit(x, y)


class SemaphoreCreatingClassifier(DummyClassifier):
    def fit(self, x, y):
        tqdm.get_lock()  # as the progress bar in torch.compile does
        return super().fit(x, y)


@pytest.fixture
def fit_in_worker(table):
    """Fits a classifier in a new worker process, and returns the worker and its first message."""
    workers = []

    def fit_classifier(classifier):
        specs, messages = expand_grid(table, None, rates=0, repeats=1, classifiers=classifier), queue.SimpleQueue()
        plan = create_plan(table, [(spec.config, spec.condition) for spec in specs], detect_devices("cpu"))
        workers.append(WorkerProcess("cpu", messages, worker_count=1))
        workers[-1].submit_stack(table, plan, 0)
        return messages.get(timeout=TIMEOUT_SECONDS)

    yield fit_classifier
    for worker in workers:
        worker.kill_process()


def test_reused_workers_match_in_process_results(table, digits):
    def shift_labels(x, y, rate, rng):
        return (y + (rng.rand(len(y)) < rate)) % 3

    settings = {"noise": ["uniform", shift_labels], "rates": [0, 0.3], "repeats": 4, "max_epochs": 2}
    settings |= {"hidden": 8, "precision": "fp32", "progress": False}
    workers = set()
    for data in (table, digits, table):
        assert_results_equal(nlib.study(data, workers=1, **settings), nlib.study(data, workers=2, **settings))
        workers.update(list_workers())
    assert len(workers) == 2
    stop_idle_workers()
    assert not any(map(is_running, workers))


def test_nlib_error_in_worker_reaches_caller_unchanged(table):
    classifier = FailingClassifier(InvalidDataError)
    with pytest.raises(InvalidDataError, match=r"^raised by FailingClassifier$"):
        nlib.study(table, None, classifiers=classifier, rates=0, repeats=2, workers=2, progress=False)
    assert not list_workers()


def test_other_error_becomes_worker_error_with_traceback(fit_in_worker):
    worker, message = fit_in_worker(FailingClassifier(KeyError))
    assert isinstance(message, WorkerError)
    assert all(text in str(message) for text in (str(worker.process.pid), "in fit", "KeyError"))


def test_standard_streams_are_detached_from_message_pipes(fit_in_worker):
    """On Windows, a pending read on standard input blocks the import of extension modules."""
    _, message = fit_in_worker(StreamUsingClassifier())
    assert len(message.records) == 1


@pytest.mark.skipif(sys.version_info < (3, 14), reason="the start method 'fork' uses no resource tracker")
def test_killed_worker_prints_no_leaked_semaphore_warning(fit_in_worker, capfd):
    worker, _ = fit_in_worker(SemaphoreCreatingClassifier())
    (resource_tracker,) = psutil.Process(worker.process.pid).children()
    worker.kill_process()
    wait_until(lambda: not is_running(resource_tracker))
    assert "leaked" not in capfd.readouterr().err


def test_workers_need_no_jupyter_compiler_or_main_guard(tmp_path):
    absent_packages = "IPython matplotlib papermill nbformat torchvision typst openTSNE distributed ipywidgets"
    for name in absent_packages.split():
        (tmp_path / f"{name}.py").write_text("raise ModuleNotFoundError(__name__)")
    (tmp_path / "script.py").write_text(
        "import sys, nlib, nlib.cli\n"
        "assert 'torch' not in sys.modules and 'pandas' not in sys.modules\n"
        "import nlib.replication.thesis.fill\n"
        "print('started')\n"
        "runs = nlib.study('dna', 20, rates=0, repeats=2, max_epochs=15, workers=2, compile=True, device='cpu')\n"
        "print(len(runs), runs.test_accuracy.min() > 0.85)\n"
    )
    env = os.environ | {"CXX": "no-such-compiler", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    result = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, env=env)
    assert result.stdout == "started\n2 True\n", result.stderr


def test_user_code_gives_the_same_results_on_two_workers_as_in_one_process(table):
    assert run_custom_study(table, workers=2).equals(run_custom_study(table, workers=1))
