"""A trained module as arrays and a description, and the module that they restore."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nlib._utils.user_code import report_user_errors
from nlib.engine import user_module
from nlib.engine.torch_state import isolate_user_code
from nlib.exceptions import InvalidParameterError, UserCodeError
from nlib.settings.activations import ACTIVATIONS
from nlib.settings.cnn import create_cnn
from nlib.settings.modules import ModuleFactory, ModuleSpec
from nlib.settings.training_config import parse_architecture
from nlib.storage.records import RunRecord

# By the name that a model file stores.
CNN_FACTORIES: dict[str, ModuleFactory] = {"cnn": create_cnn, "plain_cnn": partial(create_cnn, batch_norm=False)}
PROBE_TOLERANCE = 1e-3  # relative to the largest logit; another machine rounds differently


class ModuleDescription(NamedTuple):
    """What restores a module beside its weights and its run's record."""

    kind: str  # "mlp", a key of CNN_FACTORIES, or "user"
    is_channels_last: bool  # the memory layout of the weights, which affects rounding
    probe_logits: list[list[float]]  # for fixed inputs, to detect other code with weights of the same shapes


def describe_module(module: nn.Module, result: RunRecord, input_shape: tuple[int, ...]) -> ModuleDescription:
    """Return the description of `module`, which the run `result` trained on samples of `input_shape`."""
    logits = _compute_probe_logits(module, input_shape)
    kind = "mlp" if result["hidden"] else _identify_cnn(module, input_shape, logits) or "user"
    is_channels_last = any(param.ndim == 4 and param.stride(1) < param.stride(2) for param in module.parameters())
    return ModuleDescription(kind, is_channels_last, logits.tolist())


def get_weights(module: nn.Module) -> dict[str, np.ndarray]:
    """Return the parameters and buffers of `module` by name."""
    return {name: tensor.numpy(force=True) for name, tensor in _get_tensors(module).items()}


def restore_module(
    description: ModuleDescription,
    weights: Mapping[str, np.ndarray],
    result: RunRecord,
    input_shape: tuple[int, ...],
    create_module: ModuleFactory | None,
) -> nn.Module:
    """Return the module of `description` with `weights`. `create_module` replaces a built-in architecture."""
    class_count = len(description.probe_logits[0])
    if create_module is not None:
        module = user_module.create_module(ModuleSpec("create_module", "", create_module), input_shape, class_count, 0)
        if mismatch := _find_mismatch(module, weights):
            raise UserCodeError(f"the saved weights do not fit the module from create_module: {mismatch}")
        for name, tensor in _get_tensors(module).items():
            tensor.detach().copy_(torch.from_numpy(weights[name]))
    elif description.kind == "user":
        raise InvalidParameterError(
            f"the model's module {result['model']!r} is user code, which a model file does not hold; "
            "pass the function that creates it: nlib.load_model(path, create_module)"
        )
    elif description.kind == "mlp":
        module = _build_builtin(partial(_create_mlp, result), weights, input_shape, class_count)
    else:
        module = _build_builtin(CNN_FACTORIES[description.kind], weights, input_shape, class_count)
    for layer in module.modules():
        if result["dropout"] and isinstance(layer, user_module.DROPOUT_CLASSES):
            layer.p = result["dropout"]
    if description.is_channels_last:
        module = user_module.convert_to_channels_last(module)
    if not _are_close(_compute_probe_logits(module, input_shape), np.array(description.probe_logits)):
        if create_module is None:
            raise ValueError("its weights do not reproduce its saved logits")
        raise UserCodeError(
            "the module from create_module computes other logits than the saved one; its code differs, "
            "or it has random state that is neither a parameter nor a buffer"
        )
    return module


def _create_mlp(result: RunRecord, input_shape: tuple[int, ...], class_count: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise([*input_shape, *parse_architecture(result["hidden"]), class_count]):
        layers += [nn.Linear(fan_in, fan_out), ACTIVATIONS[result["activation"]].create_module()]
    return nn.Sequential(*layers[:-1])


def _build_builtin(
    factory: ModuleFactory, weights: Mapping[str, np.ndarray], input_shape: tuple[int, ...], class_count: int
) -> nn.Module:
    with torch.device("meta"):  # allocates no memory and draws no random numbers
        module = factory(input_shape, class_count)
    if mismatch := _find_mismatch(module, weights):
        raise ValueError(mismatch)
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, assign=True)
    return module.eval()


def _identify_cnn(module: nn.Module, input_shape: tuple[int, ...], logits: np.ndarray) -> str | None:
    """Return the key of CNN_FACTORIES whose module has the layers of `module` and its probe `logits`."""
    for kind, factory in CNN_FACTORIES.items():
        try:
            cnn = _build_builtin(factory, get_weights(module), input_shape, logits.shape[1])
        except ValueError:  # the samples are not images, or the weights do not fit
            continue
        layer_texts = {re.sub(r"Dropout\(p=[^,]*", "", repr(candidate)) for candidate in (module, cnn)}
        if len(layer_texts) == 1 and _are_close(_compute_probe_logits(cnn, input_shape), logits):
            return kind
    return None


def _get_tensors(module: nn.Module) -> dict[str, Tensor]:
    """Unlike `state_dict`, this includes the buffers that are not persistent."""
    return dict([*module.named_parameters(), *module.named_buffers()])


def _find_mismatch(module: nn.Module, weights: Mapping[str, np.ndarray]) -> str | None:
    tensors = _get_tensors(module)
    for name in {**tensors, **weights}:
        module_shape, saved_shape = (
            f"has shape {tuple(values[name].shape)}" if name in values else "is missing"
            for values in (tensors, weights)
        )
        if module_shape != saved_shape:
            return f"{name!r} {module_shape} in the module, and {saved_shape} in the file"
    return None


def _compute_probe_logits(module: nn.Module, input_shape: tuple[int, ...]) -> np.ndarray:
    x = np.sin(np.arange(user_module.PROBE_BATCH_SIZE * prod(input_shape))) ** 2
    with isolate_user_code(0), torch.no_grad(), report_user_errors("the model's module"):
        was_training = module.training
        try:
            return np.array(module.eval()(torch.tensor(x).float().reshape(-1, *input_shape)).numpy(force=True))
        finally:
            module.train(was_training)


def _are_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    tolerance = PROBE_TOLERANCE * np.abs(expected[np.isfinite(expected)]).max(initial=1)
    return np.allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True)
