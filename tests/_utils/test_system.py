"""The memory limit, read from cgroup hierarchies in a temporary directory."""

import psutil
import pytest

from nlib._utils import system

V1_UNLIMITED = 2**63 - 4096


@pytest.mark.parametrize(
    ("membership", "limit_files", "expected_bytes"),
    [
        pytest.param("0::/", {"memory.max": 2000}, 2000, id="v2 container"),
        pytest.param("0::/a.slice/b.scope", {"a.slice/b.scope/memory.max": 2000}, 2000, id="v2 own cgroup"),
        pytest.param(
            "0::/job/step/task",
            {"job/memory.max": 2000, "job/step/memory.max": 3000, "job/step/task/memory.max": "max"},
            2000,
            id="v2 ancestor",
        ),
        pytest.param("0::/job", {"job/memory.max": "max", "other/memory.max": 2000}, None, id="v2 sibling"),
        pytest.param(
            "5:cpu:/other\n4:blkio,memory:/job:1/step\n0::/",
            {"memory/job:1/memory.limit_in_bytes": 2000, "memory/other/memory.limit_in_bytes": 1000},
            2000,
            id="v1 ancestor",
        ),
        pytest.param("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 2000}, 2000, id="v1 container"),
        pytest.param("4:memory:/", {"memory/memory.limit_in_bytes": V1_UNLIMITED}, None, id="v1 unlimited"),
        pytest.param(None, {}, None, id="no cgroups"),
    ],
)
def test_memory_limit_is_minimum_over_cgroup_ancestors(tmp_path, monkeypatch, membership, limit_files, expected_bytes):
    monkeypatch.setattr(system, "CGROUP_MOUNT_DIRECTORY", tmp_path)
    monkeypatch.setattr(system, "CGROUP_MEMBERSHIP_PATH", tmp_path / "cgroup")
    if membership:
        (tmp_path / "cgroup").write_text(f"{membership}\n")
    for name, limit in limit_files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    assert system.get_memory_limit() == (expected_bytes or psutil.virtual_memory().total)
