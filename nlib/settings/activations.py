"""The activation functions, by the name that the setting `activation` takes."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlib import hyperparameters

aten = torch.ops.aten


class Activation(NamedTuple):
    """One activation, for the stacked networks and as a plain module. z is its input, and h its output."""

    forward: Callable[[Tensor], Tensor]
    backward: Callable[..., Tensor]  # (gradient of h, z, h) -> gradient of z
    create_module: Callable[[], nn.Module]


ACTIVATIONS = {
    "relu": Activation(torch.relu, lambda gradient, z, h: aten.threshold_backward(gradient, z, 0), nn.ReLU),
    "tanh": Activation(torch.tanh, lambda gradient, z, h: aten.tanh_backward(gradient, h), nn.Tanh),
    "sigmoid": Activation(torch.sigmoid, lambda gradient, z, h: aten.sigmoid_backward(gradient, h), nn.Sigmoid),
    "leaky_relu": Activation(
        lambda z: F.leaky_relu(z, hyperparameters.LEAKY_RELU_SLOPE),
        lambda gradient, z, h: aten.leaky_relu_backward(gradient, z, hyperparameters.LEAKY_RELU_SLOPE, False),
        lambda: nn.LeakyReLU(hyperparameters.LEAKY_RELU_SLOPE),
    ),
    "swish": Activation(F.silu, lambda gradient, z, h: aten.silu_backward(gradient, z), nn.SiLU),
}
