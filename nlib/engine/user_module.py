"""Create a user's module with seeded weights, and try it on a small batch before any training."""

from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nlib._utils.user_code import report_user_errors
from nlib.datasets.dataset import Dataset
from nlib.datasets.sample_shapes import get_input_shape
from nlib.engine.torch_state import isolate_user_code
from nlib.engine.user_objective import validate_output_shape
from nlib.exceptions import UserCodeError
from nlib.settings.modules import ModuleSpec

DROPOUT_CLASSES = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.AlphaDropout)
PROBE_BATCH_SIZE = 3


class ModuleInfo(NamedTuple):
    """What planning and training need to know of a module. The counts of products and activations are per sample."""

    parameter_count: int
    product_count: int
    activation_count: int
    has_dropout: bool
    supports_channels_last: bool  # a faster memory layout, which `Tensor.view` may refuse


def create_module(spec: ModuleSpec, input_shape: tuple[int, ...], class_count: int, seed: int) -> nn.Module:
    """Return a new module of `spec` on the CPU, for samples of `input_shape`, with its weights drawn from `seed`."""
    with isolate_user_code(seed), report_user_errors(description := f"the module {spec.name!r}"):
        module = spec.value(input_shape, class_count)
        if not isinstance(module, nn.Module):
            raise UserCodeError(f"the function for {description} must return a torch.nn.Module; got {module!r:.80}")
        module = deepcopy(module).float().cpu().eval()  # the function may return a pretrained module that it keeps
        with torch.no_grad():
            logits = module(torch.zeros(PROBE_BATCH_SIZE, *input_shape))  # this creates the weights of lazy layers
        validate_output_shape(logits, (PROBE_BATCH_SIZE, class_count), description, ", the logits of each sample")
    return module


def inspect_module(spec: ModuleSpec, data: Dataset) -> ModuleInfo:
    """Return the ModuleInfo of `spec` on `data`, or raise a UserCodeError if that module cannot be trained."""
    return _inspect_module(spec, get_input_shape(data.x.shape[1], data.sample_shape), len(data.classes))


def convert_to_channels_last(module: nn.Module) -> nn.Module:
    """Return `module`, with the channels of its convolutions' weights last in memory."""
    return module.to(memory_format=torch.channels_last)


@lru_cache(maxsize=32)
def _inspect_module(spec: ModuleSpec, input_shape: tuple[int, ...], class_count: int) -> ModuleInfo:
    module, description = create_module(spec, input_shape, class_count, 0).train(), f"the module {spec.name!r}"
    product_counts, activation_counts = [0], [0]

    def count_operations(layer: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor):
            activation_counts.append(output.numel() // PROBE_BATCH_SIZE)
            if isinstance(weight := getattr(layer, "weight", None), Tensor) and weight.ndim:
                product_counts.append(activation_counts[-1] * weight[0].numel())

    with isolate_user_code(0), report_user_errors(description):
        x, channels_last_module = torch.rand(PROBE_BATCH_SIZE, *input_shape), deepcopy(module)
        for layer in module.modules():
            if not isinstance(layer, torch.jit.ScriptModule):  # which takes no hooks
                layer.register_forward_hook(count_operations)
        logits = module(x.clone())
        validate_output_shape(logits, (PROBE_BATCH_SIZE, class_count), description, " in training mode too")
        if not logits.requires_grad:
            raise UserCodeError(f"the logits of {description} depend on no trainable parameter")
        logits.sum().backward()
        try:
            convert_to_channels_last(channels_last_module)(x.to(memory_format=torch.channels_last)).sum().backward()
            supports_channels_last = True
        except RuntimeError:  # also if the samples are no images
            supports_channels_last = False
    parameter_count = sum(param.numel() for param in module.parameters())
    has_dropout = any(isinstance(layer, DROPOUT_CLASSES) for layer in module.modules())
    product_count = max(parameter_count, sum(product_counts))
    return ModuleInfo(parameter_count, product_count, sum(activation_counts), has_dropout, supports_channels_last)
