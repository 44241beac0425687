"""The backend for any torch module: autograd, one run at a time."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import cast

import torch
from torch import Tensor, nn

from nlib._utils.hashing import compute_digest
from nlib.datasets.dataset import Dataset
from nlib.datasets.sample_shapes import get_input_shape, reshape_samples
from nlib.engine.backend import ChunkOutput, create_weight_rng
from nlib.engine.optimizers import EPOCH_INDEX, UpdateConfig, apply_update, create_moments
from nlib.engine.split_tensors import SplitTensors
from nlib.engine.torch_state import isolate_user_code
from nlib.engine.user_module import DROPOUT_CLASSES, convert_to_channels_last, create_module, inspect_module
from nlib.remedies.objective import LabelTensors, Objective, compute_logit_gradient
from nlib.settings.modules import ModuleSpec
from nlib.settings.training_config import TrainingConfig, compute_weight_bound

BATCH_NORM_CLASSES = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)
WEIGHTED_LAYER_CLASSES = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)  # those that `initialization` applies to


class ModuleBackend:
    """A Backend for one run, with a module for each row of `targets`. `seed` seeds what the modules draw."""

    is_busy = False

    def __init__(
        self,
        data: Dataset,
        config: TrainingConfig,
        split: SplitTensors,
        objective: Objective,
        targets: LabelTensors,
        seed: int,
    ) -> None:
        self.data, self.config, self.split = data, config, split
        self.objective, self.targets, self.seed, self.epoch_count = objective, targets, seed, 0
        self.device, self.spec = split.x_train.device, cast(ModuleSpec, config.model)
        is_channels_last = inspect_module(self.spec, data).supports_channels_last
        self.memory_format = torch.channels_last if is_channels_last else torch.contiguous_format
        self.modules = [self._initialize_module(peer_index) for peer_index in range(len(targets.labels))]
        self.evaluation_module = deepcopy(self.modules[0]).eval()
        self.trained_params = list(map(_list_trained_params, self.modules))
        self.moments = [create_moments(params, config.optimizer) for params in self.trained_params]
        has_batch_norm = any(isinstance(layer, BATCH_NORM_CLASSES) for layer in self.modules[0].modules())
        self.min_batch_size = 2 if has_batch_norm else 1  # one sample has no variance

    @property
    def params(self) -> list[Tensor]:
        """The parameters and buffers of the first module."""
        return [tensor.detach()[None] for tensor in _list_state(self.modules[0])]

    def begin_epoch(self, tables: Sequence[Tensor], update_config: UpdateConfig) -> None:
        """See Backend."""
        sample_indices, sample_weights, step_table = tables
        # Padding and excluded samples must not reach batch norm. The rest move to the front of their batch.
        is_sample = (sample_weights > 0) & (self.targets.labels[0, sample_indices] >= 0)
        sample_indices = sample_indices.gather(1, (~is_sample).byte().argsort(dim=1, stable=True))
        with isolate_user_code(int(compute_digest(self.seed, self.epoch_count), 16)):
            for step, batch_size in enumerate(is_sample.sum(1).tolist()):
                if batch_size >= self.min_batch_size:
                    weights = sample_weights[step, :batch_size]
                    self._run_step(sample_indices[step, :batch_size], weights, step_table[step], update_config)
        self.epoch_count += 1

    def end_epoch(self) -> Tensor:
        """See Backend."""
        return torch.stack([param.sum() for params in self.trained_params for param in params]).isfinite().all()[None]

    def retain_runs(self, indices: list[int]) -> None:
        """See Backend. There is nothing to prepare."""

    def run_forward_in_chunks(
        self, params: list[Tensor], x: Tensor, with_activity: bool = False
    ) -> Iterator[ChunkOutput]:
        """See Backend. The first ReLU layer is the first `nn.ReLU` that runs, and a convolution's unit is a channel."""
        module, outputs, activations = self._load_params(self.evaluation_module, params), [], list[Tensor]()

        def record_activations(layer: nn.Module, inputs: object, output: Tensor) -> None:
            if not activations and output.ndim > 1:
                activations.append(output.amax(list(range(2, output.ndim))) if output.ndim > 2 else output.clone())

        relu_layers = [layer for layer in module.modules() if with_activity and isinstance(layer, nn.ReLU)]
        hooks = [layer.register_forward_hook(record_activations) for layer in relu_layers]
        with isolate_user_code(self.seed), torch.no_grad():  # a module may draw numbers in evaluation mode too
            for chunk in x.tensor_split(-(-len(x) // max(128, self.config.batch_size))):  # even, so none has one sample
                logits = self._compute_logits(module, chunk.clone())  # which it may modify in place
                outputs.append((logits.T[None], activations.pop().T[None] if activations else None))
        for hook in hooks:
            hook.remove()
        return iter(outputs)

    def build_module(self, params: list[Tensor]) -> nn.Module:
        """See Backend."""
        return self._load_params(deepcopy(self.evaluation_module), params).cpu()

    def _run_step(self, indices: Tensor, sample_weights: Tensor, step_row: Tensor, config: UpdateConfig) -> None:
        x_train, rows = self.split.x_train, indices % len(self.split.x_train)
        # Each peer gets its own copy of the batch, which it may modify in place.
        logits = torch.stack([self._compute_logits(module, x_train.index_select(0, rows)).T for module in self.modules])
        batch = self.targets._replace(labels=self.targets.labels.index_select(-1, indices))
        with torch.no_grad():
            gradient = compute_logit_gradient(self.objective, logits, batch, sample_weights, step_row[EPOCH_INDEX])
            logits.backward(gradient)
            for params, moments in zip(self.trained_params, self.moments, strict=True):
                gradients = [torch.zeros_like(param) if param.grad is None else param.grad for param in params]
                apply_update(params, gradients, *moments, config, step_row)
                for param in params:
                    param.grad = None

    def _compute_logits(self, module: nn.Module, x: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=x.dtype == torch.bfloat16):
            samples = reshape_samples(x, self.data.sample_shape).to(memory_format=self.memory_format)
            return cast(Tensor, module(samples).float().reshape(len(x), -1))  # it may squeeze a batch of one

    def _initialize_module(self, peer_index: int) -> nn.Module:
        config, rng = self.config, create_weight_rng(self.config, peer_index)
        input_shape = get_input_shape(self.data.x.shape[1], self.data.sample_shape)
        module = create_module(self.spec, input_shape, len(self.data.classes), rng.randint(2**31))
        with torch.no_grad():
            for layer in module.modules():
                if config.dropout and isinstance(layer, DROPOUT_CLASSES):
                    layer.p = config.dropout
                if config.initialization != "module" and isinstance(layer, WEIGHTED_LAYER_CLASSES):
                    weight = layer.weight
                    bound = compute_weight_bound(config.initialization, weight[0].numel(), weight[:, 0].numel())
                    weight.copy_(torch.from_numpy(rng.uniform(-bound, bound, weight.shape)))
                    if layer.bias is not None:
                        layer.bias.zero_()
            _list_trained_params(module)[0].mul_(config.first_weight_factor)
        if self.memory_format == torch.channels_last:
            module = convert_to_channels_last(module)
        return module.to(self.device).train()

    def _load_params(self, module: nn.Module, params: list[Tensor]) -> nn.Module:
        for tensor, value in zip(_list_state(module), params, strict=True):
            tensor.detach().copy_(value[0])
        return module


def _list_state(module: nn.Module) -> list[Tensor]:
    return [*module.parameters(), *module.buffers()]


def _list_trained_params(module: nn.Module) -> list[Tensor]:
    """Weights come before biases, so the first layer's weights lead."""
    return sorted((param for param in module.parameters() if param.requires_grad), key=lambda param: param.ndim < 2)
