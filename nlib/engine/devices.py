"""Detect the host's devices, their memory, and their support for bf16 matrix products."""

import platform
import re
from typing import NamedTuple

import joblib
import torch

from nlib._utils.system import get_memory_limit
from nlib.engine.torch_internals import has_native_cpu_bf16
from nlib.exceptions import InvalidParameterError


class DeviceInfo(NamedTuple):
    """The hardware that a study may use."""

    worker_devices: tuple[str, ...]  # "cpu" once per physical core, or "cuda:N" once per GPU
    memory_bytes: int  # of the host, or of the smallest GPU
    has_bf16: bool

    @property
    def is_cuda(self) -> bool:
        """Whether `worker_devices` are GPUs."""
        return self.worker_devices[0] != "cpu"


def detect_devices(device: str = "auto") -> DeviceInfo:
    """Return the hardware that `device` selects: "auto", "cpu", "cuda" (every GPU) or "cuda:N"."""
    device = str(device)
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InvalidParameterError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {device!r}")
    cuda_devices = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    if device == "cpu" or (device == "auto" and not cuda_devices):
        core_count = joblib.cpu_count(only_physical_cores=True)  # within the affinity mask and the container's quota
        return DeviceInfo(("cpu",) * core_count, get_memory_limit(), supports_bf16("cpu"))
    selected_devices = tuple(name for name in cuda_devices if ":" not in device or name == device)
    if not selected_devices:
        available_devices = ", ".join(["cpu", *cuda_devices])
        raise InvalidParameterError(f"device={device!r} is unavailable; available devices: {available_devices}")
    memory_bytes = min(torch.cuda.get_device_properties(name).total_memory for name in selected_devices)
    return DeviceInfo(selected_devices, memory_bytes, all(map(supports_bf16, selected_devices)))


def supports_bf16(device: str) -> bool:
    """Return whether `device` has native bf16 products. Emulated ones can be hundreds of times slower than fp32."""
    if device != "cpu":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return has_native_cpu_bf16()


def describe_device(device: str) -> str:
    """Return the model name of a CUDA `device`, or the CPU's architecture and vector instruction set."""
    if device != "cpu":
        return torch.cuda.get_device_name(device)
    return f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
