"""How runs are partitioned into stacks and assigned to workers."""

from functools import cache

import numpy as np
import pytest

import nlib
from nlib.engine.devices import DeviceInfo
from nlib.execution.planner import create_plan
from nlib.replication.thesis.grid import DATASETS, expand_thesis_grid
from nlib.studies.grid import expand_grid


def list_runs(specs):
    return [(spec.config, spec.condition) for spec in specs]


@cache
def list_thesis_runs(repeat_count):
    return list_runs(expand_thesis_grid("mnist", range(repeat_count)))


def plan_thesis_runs(repeat_count, worker_devices, memory_bytes):
    device_info = DeviceInfo(worker_devices, memory_bytes, has_bf16=True)
    return create_plan(nlib.load("mnist"), list_thesis_runs(repeat_count), device_info)


def test_thesis_grid_has_7410_runs_per_scaling():
    assert sum(len(expand_thesis_grid(dataset)) for dataset in DATASETS) == 2 * 7410


@pytest.mark.parametrize("worker_devices", [("cpu",), ("cpu",) * 2, ("cpu",) * 64, ("cuda:0", "cuda:1")])
def test_plan_contains_each_run_once_and_uses_every_device(worker_devices):
    plan = plan_thesis_runs(2, worker_devices, 10**12)
    planned_runs = [(stack.config, condition) for stack in plan.stacks for condition in stack.conditions]
    assert len(planned_runs) == len(list_thesis_runs(2)) and set(planned_runs) == set(list_thesis_runs(2))
    assert plan.worker_devices == worker_devices


def test_stack_size_depends_on_memory_and_not_on_repeat_count():
    def get_max_stack_size(repeat_count, device, memory_bytes):
        stacks = plan_thesis_runs(repeat_count, (device,), memory_bytes).stacks
        return max(len(stack.conditions) for stack in stacks if stack.config.hidden == "1600")

    assert get_max_stack_size(1, "cpu", 10**12) == get_max_stack_size(10, "cpu", 10**12) == 1
    assert 1 < get_max_stack_size(1, "cuda:0", 10**9) < get_max_stack_size(1, "cuda:0", 80 * 10**9) == 19


@pytest.mark.parametrize(("device", "memory_bytes"), [("cpu", 35 * 10**6), ("cuda:0", 150 * 10**6)])
def test_stack_size_accounts_for_transition_matrices(device, memory_bytes):
    data = nlib.load((np.random.default_rng(0).random((5000, 4)), np.arange(5000) % 1000), task="classification")
    runs = list_runs(expand_grid(data, 4, repeats=1, remedy="forward"))
    plan = create_plan(data, runs, DeviceInfo((device,), memory_bytes, has_bf16=False))
    measured_run_bytes = 20 * 10**6  # the matrices alone, with 1,000 classes
    assert max(len(stack.conditions) for stack in plan.stacks) * measured_run_bytes < memory_bytes


def test_small_study_starts_no_worker_and_does_not_compile(table):
    plan = create_plan(table, list_runs(expand_grid(table)), DeviceInfo(("cpu",) * 8, 10**11, has_bf16=True))
    assert plan.worker_devices == ("cpu",) and not any(stack.compile for stack in plan.stacks)


def test_memory_limits_worker_count():
    assert plan_thesis_runs(1, ("cpu",) * 64, 2 * 2**30).worker_devices == ("cpu",)
