"""Keep the caller's global torch settings out of training, and training's out of the caller's code."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, cast

import torch

# oneDNN and torch's wrapper of it each cache 1,024 matmul kernels, nearly 1 GB in all, and shrinking stacks
# leave many stale ones. Both read their capacity once, before their first product.
KERNEL_CACHE_VARIABLES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
KERNEL_CACHE_CAPACITY = 128

_generator_lock = threading.RLock()  # the threads of a Dask worker share torch's generators


@contextmanager
def isolate_numerics() -> Iterator[None]:
    """Temporarily apply torch's defaults: float32 tensors on the CPU, full-precision products, and no autocast."""
    with ExitStack() as exit_stack:
        exit_stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if torch.is_inference_mode_enabled():
            exit_stack.enter_context(torch.inference_mode(False))
        if torch.get_default_device().type != "cpu":  # this context slows every operation, so only where needed
            exit_stack.enter_context(torch.device("cpu"))
        for device_type in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device_type):
                exit_stack.enter_context(torch.autocast(device_type, enabled=False))
        backends = (torch.backends.cuda.matmul, torch.backends.mkldnn.matmul)  # type: ignore[attr-defined]
        if any(backend.fp32_precision in ("tf32", "bf16") for backend in backends):
            for backend in backends:
                exit_stack.callback(setattr, backend, "fp32_precision", backend.fp32_precision)
            with suppress(RuntimeError):  # raised if the caller has set the precision per backend
                exit_stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        yield


@contextmanager
def configure_torch(device: str) -> Iterator[None]:
    """Configure torch for training on `device`, and restore the caller's settings on exit.

    Uses one thread, since one stack per core is faster than all cores on one stack. Flushes denormals, which
    CPUs handle slowly, since Adam's moments of inactive units decay into that range.
    """
    with isolate_numerics(), ExitStack() as exit_stack:
        for name in KERNEL_CACHE_VARIABLES:
            if name not in os.environ:
                os.environ[name] = str(KERNEL_CACHE_CAPACITY)
                exit_stack.callback(os.environ.pop, name, None)
        exit_stack.callback(torch.set_num_threads, torch.get_num_threads())
        exit_stack.callback(torch.set_flush_denormal, bool(torch.tensor(1e-30) * 1e-10 == 0))
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        with torch.cuda.device(-1 if device == "cpu" else device), torch.no_grad():
            yield


@contextmanager
def _configure_cudnn() -> Iterator[None]:
    """Temporarily make cuDNN repeatable and exact. By default it rounds fp32 convolutions to TF32."""
    cudnn = cast(Any, torch.backends.cudnn)
    settings = [(cudnn, "benchmark", False), (cudnn, "deterministic", True)]
    with ExitStack() as exit_stack:
        for owner, name, value in [
            *settings,
            *((layers, "fp32_precision", "ieee") for layers in (cudnn.conv, cudnn.rnn)),
        ]:
            exit_stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


@contextmanager
def isolate_user_code(seed: int) -> Iterator[None]:
    """Enable autograd for a user's code, and fork torch's random generators, seeded with `seed`."""
    cuda_devices = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with (
        _generator_lock,
        isolate_numerics(),
        _configure_cudnn(),
        torch.enable_grad(),
        torch.random.fork_rng(cuda_devices),
    ):
        torch.default_generator.manual_seed(seed % 2**63)
        for index in cuda_devices:
            torch.cuda.default_generators[index].manual_seed(seed % 2**63)
        yield
