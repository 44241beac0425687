"""Compile the training step with `torch.compile`, and fall back to the eager step if that fails."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor

from nlib.engine.stacked_mlp.network import MAX_UNROLLED_CLASS_COUNT
from nlib.engine.stacked_mlp.step import StackState, StepConfig, run_step
from nlib.engine.torch_internals import get_compilation_errors, mark_dynamic_axes

RECOMPILE_LIMIT = 256  # each depth, activation and remedy is one variant of the step; torch's default allows 8

logger = logging.getLogger(__name__)


class CompiledStep:
    """Calls the compiled `run_step` until a compilation fails, and the eager one from then on."""

    def __init__(self) -> None:
        self.function: Callable[..., None] = torch.compile(
            run_step,
            dynamic=False,
            fullgraph=True,
            options={
                "size_asserts": False,
                "compile_threads": 1,
                "online_softmax": False,  # meant for thousands of classes; with few, CUDA only warns about it
                "unroll_reductions_threshold": MAX_UNROLLED_CLASS_COUNT + 1,
            },
        )

    def __call__(self, state: StackState, config: StepConfig, *tensors: Tensor) -> None:
        try:
            self.function(state, config, *tensors)
        except get_compilation_errors() as error:
            # There is no C++ compiler, or a user's loss cannot be traced. Nothing has run yet, so `state` is unchanged.
            logger.info("training without torch.compile: %s", error)
            self.function = run_step
            run_step(state, config, *tensors)


@cache
def get_compiled_step(user_code_digest: str) -> CompiledStep:
    """Return the compiled step for `user_code_digest`, or "". Code that cannot be compiled thus slows no other."""
    return CompiledStep()


@contextmanager
def configure_compiler() -> Iterator[None]:
    """Apply the settings that the compiled step needs, and restore the caller's on exit.

    Enter it around each use: the recompile limit is a context variable, which another thread does not inherit.
    """
    extension_logger = logging.getLogger("torch.utils.cpp_extension")  # warns of a missing GPU
    previous_level = extension_logger.level
    extension_logger.setLevel(logging.ERROR)
    try:
        # torch 2.11 has no `torch.compile(recompile_limit=)`.
        with warnings.catch_warnings(), torch.compiler.config.patch(recompile_limit=RECOMPILE_LIMIT):  # type: ignore[attr-defined]
            warnings.filterwarnings("ignore", "TensorFloat32 tensor cores")  # full fp32 precision is intended
            yield
    finally:
        extension_logger.setLevel(previous_level)


def mark_dynamic_dimensions(state: StackState) -> None:
    """Mark the network count and hidden widths of `state` as dynamic, so that changing them needs no recompilation.

    The batch size, input count and class count stay static.
    """
    layer_count = len(state.params) // 2
    bias_axes = [[0, 1] if layer < layer_count - 1 else [0] for layer in range(layer_count)]
    weight_axes = [[*axes, 2] if layer > 0 else axes for layer, axes in enumerate(bias_axes)]
    for tensors in (state.params, state.exp_avg, state.exp_avg_sq, state.bf16_weights):
        for tensor, axes in zip(tensors, weight_axes + bias_axes, strict=False):
            mark_dynamic_axes(tensor, axes)
    mark_dynamic_axes(state.active_batch_counts, [0, 1])
    mark_dynamic_axes(state.targets.labels, [0, 1])
    mark_dynamic_axes(state.targets.log_matrices, [0])
    mark_dynamic_axes(state.targets.noise_rates, [0])
    mark_dynamic_axes(state.dropout_seeds, [0])
