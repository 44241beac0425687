"""A study that takes many stacks, and functions that observe its processes and its store."""

import gzip
import time

import psutil
import torch
from sklearn.base import BaseEstimator, ClassifierMixin

import nlib
from nlib import Store

TIMEOUT_SECONDS = 180  # only keeps a failing test from hanging
GRID = {
    "hidden": 8,
    "rates": [0, 0.3],
    "repeats": [*range(7), 199],
    "max_epochs": 8,
    "batch_size": 128,
    "device": "cpu",
    "progress": False,
}
# A superset of GRID. An interruption comes long before its last repeat, so GRID always has runs left to train.
LONG_GRID = GRID | {"repeats": 200}


def run_custom_study(data, **options):
    """A study with each kind of user code. It is local to this function, so it must reach a worker by value."""
    exponent = 0.5

    def compute_loss(logits, targets):
        return 1 - logits.softmax(1).gather(1, targets[:, None])[:, 0] ** exponent

    def create_module(input_shape, class_count):
        layers = torch.nn.Linear(input_shape[0], 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(0.2)
        return torch.nn.Sequential(*layers, torch.nn.Linear(8, class_count))

    remedies = [nlib.Remedy("own", loss=compute_loss, label_filter=lambda context: context.x[:, 0] > 1), "coteaching"]
    return nlib.study(
        data, 8, modules=create_module, remedy=[*remedies, "mae", "nce_rce"], optimizer=["adam", "sgd"], repeats=1,
        noise=nlib.noise.FixedLabels(data.y * (data.x[:, 1] < 1)), weight_decay=0.01, schedule=lambda epoch: 0.5**epoch,
        max_epochs=3, batch_size=64, record_curves=True, device="cpu", progress=False, **options,
    )  # fmt: skip


class FailingClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, error_class=KeyError):
        self.error_class = error_class

    def fit(self, x, y):
        raise self.error_class("raised by FailingClassifier")


class CallbackStore(Store):
    """Calls `callback` once, after it has saved its first records."""

    def __init__(self, path, callback):
        super().__init__(path)
        self.callbacks = [callback]

    def add_records(self, records):
        super().add_records(records)
        if self.callbacks:
            self.callbacks.pop()()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.05)


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def list_workers(parent_pid=None):
    children = psutil.Process(parent_pid).children()
    return [child for child in children if is_running(child) and "nlib.execution.worker" in child.cmdline()]


def count_stored_lines(directory):
    return sum(len(gzip.decompress(file.read_bytes()).splitlines()) for file in directory.glob("*.gz"))
