"""Omit the computation for inactive first-layer units, where that provably changes no result.

A ReLU unit is dead if it was inactive on every training sample for an epoch in which its weights did not change. It
then gets no gradient again, and its momentum only decays. It is pruned from the trained state but stays in the full
parameters, since a validation or test sample may still activate it.
"""

import torch
from torch import Tensor

from nlib._utils.arithmetic import round_up
from nlib.engine.stacked_mlp.step import StackState
from nlib.settings.training_config import TrainingConfig

WIDTH_ALIGNMENT = 8  # a pruned layer's width is a multiple of this
MAX_PRUNED_WIDTH_FRACTION = 0.92  # of the current width; a smaller reduction is not worth the copy


def can_prune_units(config: TrainingConfig) -> bool:
    """Return whether a unit that was dead for an epoch stays dead under `config`."""
    return (
        config.activation == "relu"
        and not config.dropout  # its masks depend on the unit indices, which pruning changes
        and not config.weight_decay
        and not config.steps_per_epoch  # an epoch may then miss the sample that activates the unit
        and not config.schedule.values  # a user's schedule may raise the learning rate again
    )


def should_skip_inactive_units(state: StackState, step_count: int, is_compiled: bool) -> bool:
    """Return whether so many units of `state` were inactive in the last `step_count` steps that skipping is faster."""
    inactive_fraction = 1 - float(state.active_batch_counts.mean()) / step_count
    # Measured: a fixed cost equal to 60,000 weights, and a copy of the gradient that compilation mostly avoids.
    return inactive_fraction > 60_000 / state.params[0].numel() + (0.15 if is_compiled else 0.5)


def get_trainable_view(full_param: Tensor, trained_param: Tensor) -> Tensor:
    """Return the view of `full_param` that corresponds to `trained_param`: its leading units and inputs."""
    return full_param[:, : trained_param.shape[1], : trained_param.shape[2]]


def find_dead_units(state: StackState, previous_full_params: list[Tensor]) -> Tensor:
    """Return a mask [K, unit_count] of the dead units of `state`, given the full parameters from before the epoch."""
    is_dead = state.active_batch_counts[:, :, 0] == 0
    if is_dead.any():
        for index, axis in _list_unit_axes(state):
            param = state.params[index]
            is_dead &= (get_trainable_view(previous_full_params[index], param) == param).all(3 - axis)
    return is_dead


def prune_dead_units(is_dead: Tensor, state: StackState, full_params: list[Tensor]) -> StackState:
    """Return a narrower `state` if `is_dead` [K, unit_count] marks enough units in every network, else `state` itself.

    The units of `full_params` are permuted in place to match.
    """
    width = round_up(max(1, int((~is_dead).sum(1).max())), WIDTH_ALIGNMENT)
    if width > MAX_PRUNED_WIDTH_FRACTION * is_dead.shape[1]:
        return state
    unit_order = is_dead.argsort(dim=1, stable=True)  # dead units last
    tensor_lists = [list(tensors) for tensors in (state.params, state.exp_avg, state.exp_avg_sq, state.bf16_weights)]
    for index, axis in _list_unit_axes(state):
        unit_indices = unit_order.unsqueeze(3 - axis)
        trainable_view = full_params[index].narrow(axis, 0, unit_order.shape[1])
        trainable_view.copy_(trainable_view.take_along_dim(unit_indices, axis))
        for tensors in tensor_lists:
            if index < len(tensors):
                tensors[index] = tensors[index].take_along_dim(unit_indices.narrow(axis, 0, width), axis).contiguous()
    params, exp_avg, exp_avg_sq, bf16_weights = tensor_lists
    return state._replace(
        params=params,
        exp_avg=exp_avg,
        exp_avg_sq=exp_avg_sq,
        bf16_weights=bf16_weights,
        active_batch_counts=torch.zeros_like(params[len(params) // 2]),
    )


def _list_unit_axes(state: StackState) -> list[tuple[int, int]]:
    """(index in `params`, axis) of the first-layer units in their incoming weights, bias and outgoing weights."""
    return [(0, 1), (len(state.params) // 2, 1), (1, 2)]
