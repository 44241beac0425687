"""The CPUs and memory that a worker uses."""

import os
import subprocess
import sys

import pytest
import torch
from joblib.externals.loky.backend import context

from nlib._utils import system
from nlib.engine.devices import detect_devices, supports_bf16
from nlib.engine.torch_state import configure_torch

MEMORY_GROWTH_SCRIPT = """
import psutil, torch
from nlib.engine.torch_state import configure_torch
x, weights, rss_bytes = torch.ones(128, 784).bfloat16(), torch.ones(600, 784).bfloat16(), []
with configure_torch("cpu"):
    for unit_count in range(100, 600):
        weights[:unit_count] @ x.T @ x
        rss_bytes.append(psutil.Process().memory_info().rss)
print(rss_bytes[-1] - rss_bytes[100])
"""


def test_one_cpu_container_on_large_host_gets_one_single_threaded_worker(monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("2000000000\n")
    monkeypatch.setattr(system, "CGROUP_MOUNT_DIRECTORY", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.setattr(context, "_cpu_count_cgroup", lambda *args: 1)
    device_info = detect_devices("cpu")
    assert (device_info.worker_devices, device_info.memory_bytes) == (("cpu",), 2 * 10**9)
    with configure_torch("cpu"):
        assert torch.get_num_threads() == 1


@pytest.mark.slow
@pytest.mark.skipif(not supports_bf16("cpu"), reason="only bf16 products go through oneDNN's cache")
def test_memory_does_not_grow_with_distinct_product_shapes():
    env = {name: value for name, value in os.environ.items() if not name.endswith("CACHE_CAPACITY")}
    assert int(subprocess.check_output([sys.executable, "-c", MEMORY_GROWTH_SCRIPT], env=env)) < 100e6
