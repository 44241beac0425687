"""Dropout masks from a counter-based hash, so that they depend on neither the device nor the rest of the stack."""

import torch
from torch import Tensor


def compute_dropout_masks(
    seeds: Tensor, step_number: Tensor, biases: list[Tensor], batch_size: int, dropout: float
) -> list[Tensor]:
    """Return a mask [K, unit_count, batch_size] for each hidden layer in `biases`: 0, or 1 / (1 - `dropout`).

    Each element is a hash of the network's entry in `seeds` [K], `step_number`, the layer, the unit and the sample.
    """
    masks, salt = [], _hash_integers(seeds ^ _hash_integers(step_number.long()))
    for bias in biases:
        salt = _hash_integers(salt + 1)
        counters = _hash_integers(torch.arange(bias.shape[1] * batch_size, device=seeds.device)).view(-1, batch_size)
        masks.append((_hash_integers(counters ^ salt[:, None, None]) >= int(dropout * 2**32)) / (1 - dropout))
    return masks


def _hash_integers(bits: Tensor) -> Tensor:
    """A 32-bit integer hash, computed in int64, where it cannot overflow."""
    for _ in range(2):
        bits = ((bits ^ (bits >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return bits ^ (bits >> 16)
