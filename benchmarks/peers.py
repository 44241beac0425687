"""Other implementations that train the same networks as nlib.

An epoch does what nlib's does: shuffle, Adam on batches of 128, then accuracy on the validation rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier
from torch import nn

BATCH_SIZE = 128


@dataclass
class Workload:
    """The data and the architecture of a stack of networks."""

    x: np.ndarray  # [row_count, input_count], float32
    y: np.ndarray  # [network_count, row_count]
    x_val: np.ndarray
    y_val: np.ndarray
    layer_sizes: list[int]
    activation: str
    uses_bf16: bool
    device: str


class Peer(NamedTuple):
    """`create_epoch(workload)` returns a function that trains one epoch and returns each network's accuracy."""

    create_epoch: Callable[[Workload], Callable[[], list[float]]]
    uses_bf16: bool = False
    supports_stacking: bool = False


def create_torch_loop_epoch(workload):
    """Return the epoch function of a plain torch loop, for one network of `workload`."""
    module = _create_module(workload)
    return _create_torch_epoch(workload, lambda x: module(x)[None], module.parameters())


def create_torch_vmap_epoch(workload):
    """Return the epoch function of torch.vmap over the networks of `workload`."""
    modules = [_create_module(workload) for _ in workload.y]
    parameters, _ = torch.func.stack_module_state(modules)
    forward = torch.vmap(lambda state, x: torch.func.functional_call(modules[0], state, x), in_dims=(0, None))
    return _create_torch_epoch(workload, lambda x: forward(parameters, x), parameters.values())


def create_scikit_learn_epoch(workload):
    """Return the epoch function of MLPClassifier, for one network of `workload`."""
    activation = workload.activation.replace("sigmoid", "logistic")
    model = MLPClassifier(workload.layer_sizes[1:-1], activation, alpha=0, batch_size=BATCH_SIZE)

    def run_epoch():
        model.partial_fit(workload.x, workload.y[0], classes=range(workload.layer_sizes[-1]))
        return [model.score(workload.x_val, workload.y_val[0])]

    return run_epoch


def create_jax_epoch(workload):
    """Return the epoch function of a compiled jax.lax.scan over batches, with vmap over the networks of `workload`."""
    import jax
    import jax.numpy as jnp

    activation = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}[workload.activation]
    dtype, rng = jnp.bfloat16 if workload.uses_bf16 else jnp.float32, np.random.default_rng(0)
    arrays = (
        jnp.asarray(workload.x, dtype),
        jnp.asarray(workload.y),
        jnp.asarray(workload.x_val, dtype),
        jnp.asarray(workload.y_val),
    )

    def forward(layers, x):
        for index, (weight, bias) in enumerate(layers):
            x = activation(x) if index else x
            x = jnp.dot(x.astype(dtype), weight.astype(dtype), preferred_element_type=jnp.float32) + bias
        return x

    def compute_loss(layers, x, y):
        return -jnp.take_along_axis(jax.nn.log_softmax(forward(layers, x)), y[:, None], 1).mean()

    @jax.jit
    def train_and_validate(state, batches, x, y, x_val, y_val):
        def run_step(state, rows):
            layers, exp_avg, exp_avg_sq, step = state
            gradient = jax.vmap(jax.grad(compute_loss), (0, None, 0))(layers, x[rows], y[:, rows])
            exp_avg = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, exp_avg, gradient)
            exp_avg_sq = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, exp_avg_sq, gradient)
            bias_correction = jnp.sqrt(1 - 0.999**step)
            step_size, eps = 0.001 * bias_correction / (1 - 0.9**step), 1e-8 * bias_correction
            layers = jax.tree.map(lambda p, m, v: p - step_size * m / (jnp.sqrt(v) + eps), layers, exp_avg, exp_avg_sq)
            return (layers, exp_avg, exp_avg_sq, step + 1), None

        state = jax.lax.scan(run_step, state, batches)[0]
        return state, (jax.vmap(forward, (0, None))(state[0], x_val).argmax(2) == y_val).mean(1)

    def initialize_layer(fan_in, fan_out):
        weights = jnp.asarray(rng.uniform(-1, 1, (len(workload.y), fan_in, fan_out)) * (6 / (fan_in + fan_out)) ** 0.5)
        return weights, jnp.zeros((len(workload.y), fan_out))

    def sample_batches():  # scan needs equal batches, so the short last one is dropped
        return rng.permutation(len(workload.x))[: len(workload.x) // BATCH_SIZE * BATCH_SIZE].reshape(-1, BATCH_SIZE)

    layers = [initialize_layer(*sizes) for sizes in pairwise(workload.layer_sizes)]
    zeros = jax.tree.map(jnp.zeros_like, layers)
    state = layers, zeros, zeros, jnp.float32(1)
    compiled_epoch = train_and_validate.lower(state, sample_batches(), *arrays).compile()

    def run_epoch():
        nonlocal state
        state, accuracies = compiled_epoch(state, sample_batches(), *arrays)
        return accuracies.tolist()

    return run_epoch


def _create_module(workload):
    activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[workload.activation]
    layers = [layer for sizes in pairwise(workload.layer_sizes) for layer in (nn.Linear(*sizes), activation())]
    for linear in layers[::2]:
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
    return nn.Sequential(*layers[:-1]).to(workload.device)


def _create_torch_epoch(workload, forward, parameters):
    """`forward` maps [row_count, input_count] to [network_count, row_count, class_count]."""
    x, y, x_val, y_val = map(torch.from_numpy, (workload.x, workload.y, workload.x_val, workload.y_val))
    if workload.uses_bf16:  # cast once, and not in every step
        x, x_val = x.bfloat16(), x_val.bfloat16()
    device = torch.device(workload.device)
    x, y, x_val, y_val = (tensor.to(device) for tensor in (x, y, x_val, y_val))
    optimizer = torch.optim.Adam(parameters, fused=True)

    def run_epoch():
        for rows in torch.randperm(len(x), device=device).split(BATCH_SIZE):
            with torch.autocast(device.type, torch.bfloat16, enabled=workload.uses_bf16):
                logits = forward(x.index_select(0, rows))
                loss = nn.functional.cross_entropy(logits.flatten(0, 1), y[:, rows].flatten()) * len(y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=workload.uses_bf16):
            return (forward(x_val).argmax(2) == y_val).float().mean(1).tolist()

    return run_epoch


PEERS = {
    "torch loop": Peer(create_torch_loop_epoch),
    "torch loop, bf16": Peer(create_torch_loop_epoch, uses_bf16=True),
    "torch vmap": Peer(create_torch_vmap_epoch, supports_stacking=True),
    "torch vmap, bf16": Peer(create_torch_vmap_epoch, uses_bf16=True, supports_stacking=True),
    "scikit-learn": Peer(create_scikit_learn_epoch),
    "JAX": Peer(create_jax_epoch, supports_stacking=True),
    "JAX, bf16": Peer(create_jax_epoch, uses_bf16=True, supports_stacking=True),
}
