"""The memory that this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

CGROUP_MOUNT_DIRECTORY = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
# By controller, which is also the hierarchy's subdirectory: "" for cgroups v2, and "memory" for v1.
LIMIT_FILE_NAMES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def get_memory_limit() -> int:
    """Return the bytes of physical memory, or the lowest limit on this process's cgroup and its ancestors."""
    limits = [psutil.virtual_memory().total]
    for path in _list_limit_paths():
        with suppress(OSError, ValueError):  # a cgroup without a limit has no such file, or holds "max"
            limits.append(int(path.read_text()))
    return min(limits)


def format_gigabytes(byte_count: float) -> str:
    """Return `byte_count` as text, such as "1.5 GB"."""
    return f"{byte_count / 1e9:,.1f} GB"


def _list_limit_paths() -> Iterator[Path]:
    """SLURM and systemd set the limit on an ancestor, and a container mounts its own cgroup as the root."""
    cgroups: dict[str, str] = {}
    with suppress(OSError):  # only Linux has cgroups
        for line in CGROUP_MEMBERSHIP_PATH.read_text().splitlines():
            _, controllers, cgroup_path = line.split(":", 2)
            cgroups |= dict.fromkeys(controllers.split(","), cgroup_path)
    for controller, file_name in LIMIT_FILE_NAMES.items():
        cgroup = PurePosixPath(cgroups.get(controller, "").lstrip("/"))
        for directory in (cgroup, *cgroup.parents):
            yield CGROUP_MOUNT_DIRECTORY / controller / directory / file_name
