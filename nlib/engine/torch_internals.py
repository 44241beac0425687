"""Every use of torch's private API. Check this module first after a torch upgrade.

`torch._dynamo` takes seconds to import, so only the functions that serve `torch.compile` access it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from nlib import hyperparameters


def run_fused_adam(
    params: list[Tensor],
    gradients: list[Tensor],
    exp_avg: list[Tensor],
    exp_avg_sq: list[Tensor],
    learning_rate: float,
    step_number: Tensor,
    beta1: float = 0.9,
) -> None:
    """Update `params` and their moments in place, with the kernel of `torch.optim.Adam(fused=True)`.

    The public `torch.optim.adam.adam` adds about 60 microseconds to each step, and increments `step_number` in place.
    """
    torch._fused_adam_(
        params, gradients, exp_avg, exp_avg_sq, [], [step_number] * len(gradients),
        lr=learning_rate, beta1=beta1, beta2=hyperparameters.ADAM_BETA2,
        eps=hyperparameters.ADAM_EPSILON, weight_decay=0.0, amsgrad=False, maximize=False,
    )  # fmt: skip


def has_native_cpu_bf16() -> bool:
    """Return whether the CPU has AVX-512 bf16 and oneDNN may use it. `torch.cpu.get_capabilities` needs torch 2.11."""
    has_instructions = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return bool(has_instructions and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def mark_dynamic_axes(tensor: Tensor, axes: Sequence[int]) -> None:
    """Tell `torch.compile` that the sizes of `tensor` along `axes` may vary between calls."""
    torch._dynamo.maybe_mark_dynamic(tensor, list(axes))


def get_compilation_errors() -> tuple[type[Exception], ...]:
    """Return the exception classes that a compiled function raises when it cannot be compiled."""
    return torch._dynamo.exc.TorchDynamoException, torch._dynamo.exc.FailOnRecompileLimitHit
