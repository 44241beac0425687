"""From the flat rows of a Dataset to images with their channels first."""

import torch
from torch import Tensor

MAX_CHANNEL_COUNT = 4  # of an image whose channels come last


def reshape_samples(x: Tensor, sample_shape: tuple[int, ...]) -> Tensor:
    """Return a view of the flat samples `x` [sample_count, input_count] as a module gets them.

    `sample_shape` is that of a Dataset. An image becomes (channels, height, width), and a table's row stays flat.
    """
    if not sample_shape:
        return x
    x = x.unflatten(1, (1, *sample_shape) if len(sample_shape) == 2 else sample_shape)
    has_channels_last = len(sample_shape) == 3 and sample_shape[2] <= MAX_CHANNEL_COUNT < sample_shape[0]
    return x.permute(0, 3, 1, 2) if has_channels_last else x


def get_input_shape(input_count: int, sample_shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape of one sample from `reshape_samples`."""
    return tuple(reshape_samples(torch.empty(0, input_count), sample_shape).shape[1:])
