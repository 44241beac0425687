"""Partition runs into stacks, and choose the worker count and whether to compile.

A plan depends only on the runs and the devices, never on a timing, so the same call gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import NamedTuple

from nlib._utils.arithmetic import round_up
from nlib._utils.system import format_gigabytes
from nlib._utils.validation import validate_choice, validate_integer
from nlib.datasets.dataset import Dataset
from nlib.datasets.splitting import get_test_set, split_rows
from nlib.engine.devices import DeviceInfo
from nlib.engine.jobs import prefers_bf16
from nlib.engine.pretraining import count_auxiliary_networks
from nlib.engine.trainer import StackSpec
from nlib.engine.user_module import inspect_module
from nlib.exceptions import InvalidParameterError, MemoryLimitError, MissingDependencyError
from nlib.noise.conditions import NoiseCondition
from nlib.remedies.label_filters import CleanlabFilter
from nlib.settings.classifiers import ClassifierSpec
from nlib.settings.modules import ModuleSpec
from nlib.settings.training_config import TrainingConfig, count_parameters, parse_architecture

# A CPU stack slows down once its weights and Adam's moments, or its activations, exceed the cache.
MAX_CPU_STACK_PARAMETERS, MAX_CPU_STACK_UNITS = 1_000_000, 2500
MAX_CONCURRENT_CUDA_STACKS = 6  # one stack's kernels are too small to saturate a GPU
WORKER_BASE_BYTES = 800 * 2**20  # a process with torch and its compiler loaded

# On the reference core, one Zen 5: the overhead of a step, and the time for each parameter and sample.
STEP_SECONDS, BF16_PARAMETER_SECONDS, FP32_PARAMETER_SECONDS = 150e-6, 10e-12, 40e-12
CLASSIFIER_SECONDS_PER_VALUE = 1e-6  # of data.x; a guess, since the classifier is arbitrary
MODULE_COST_FACTOR = 4  # of a module's step and of its products, over a stack's
CUDA_SPEEDUP = 100  # over the reference core
# The least work that amortises starting the workers, and compiling one variant of the step in each.
MIN_PARALLEL_SECONDS, MIN_COMPILE_SECONDS = 8, 30

# Runs can share a stack if they have the same config and the same dilution copy ratio.
type RunGroups = dict[tuple[TrainingConfig, float], list[NoiseCondition]]


class ExecutionPlan(NamedTuple):
    """The stacks to train, in order, and the devices that train them."""

    stacks: list[StackSpec]
    stack_seconds: list[float]  # each stack's estimated time on the reference core
    worker_devices: tuple[str, ...]  # a device for each worker; with one, training stays in this process
    concurrent_stack_count: int = 1  # stacks that each worker trains at a time


def create_plan(
    data: Dataset,
    runs: Iterable[tuple[TrainingConfig, NoiseCondition]],
    device_info: DeviceInfo,
    workers: int | None = None,
    precision: str = "auto",
    compile: bool | None = None,
) -> ExecutionPlan:
    """Return a plan that trains `runs` on `data` within `device_info`, or raise if they cannot be trained.

    `workers`, `precision` and `compile` are the parameters of `nlib.study`.
    """
    if validate_choice("precision", precision, ("auto", "bf16", "fp32")) == "bf16" and not device_info.has_bf16:
        raise InvalidParameterError("precision='bf16' needs hardware with native bf16 products; use 'auto' or 'fp32'")
    groups: RunGroups = defaultdict(list)
    for config, condition in runs:
        groups[config, condition.copy_ratio].append(condition)
    label_filters = [config.remedy.value.label_filter for config, _ in groups]
    if any(isinstance(label_filter, CleanlabFilter) for label_filter in label_filters) and not find_spec("cleanlab"):
        raise MissingDependencyError("remedy='cleanlab' needs that package: pip install cleanlab")
    for validation in {config.validation for config, _ in groups}:
        get_test_set(data, split_rows(data, 0, 0, validation)[2])  # raises before training if a split is empty

    def estimate_seconds(config: TrainingConfig, conditions: Sequence[NoiseCondition]) -> float:
        uses_bf16 = device_info.has_bf16 and prefers_bf16(data, config, precision)
        return (
            _estimate_stack_seconds(data, config, len(conditions), uses_bf16)
            * (1 + conditions[0].copy_ratio)
            * (config.remedy.value.peer_count + count_auxiliary_networks(config.remedy.value))
        )

    total_seconds = sum(estimate_seconds(config, conditions) for (config, _), conditions in groups.items())
    max_stack_sizes = {config: _compute_max_stack_size(data, config, device_info) for config, _ in groups}
    if workers is None:
        worker_count = _choose_worker_count(data, groups, device_info, total_seconds)
    else:
        worker_count = validate_integer("workers", workers)
    if compile is None:
        stacked_groups = {group: conditions for group, conditions in groups.items() if group[0].model is None}
        stacked_seconds = sum(
            estimate_seconds(config, conditions) for (config, _), conditions in stacked_groups.items()
        )
        compile = _should_compile(stacked_groups, device_info, stacked_seconds / worker_count)

    stacks = []
    for (config, _), conditions in groups.items():
        stack_count = -(-len(conditions) // max_stack_sizes[config])
        if len(groups) < 2 * worker_count and len(groups) % worker_count:  # too few groups to balance the load
            stack_count = min(len(conditions), round_up(stack_count, worker_count))
        # Adjacent rates share a stack, since they stop, and their units die, at about the same epoch.
        bounds = [len(conditions) * index // stack_count for index in range(stack_count + 1)]
        stacks += [
            StackSpec(config, tuple(conditions[start:end]), precision, compile) for start, end in pairwise(bounds)
        ]
    # By repeat, so that an interrupted study has complete repeats; longest first, so that the workers finish together.
    stacks.sort(key=lambda s: (s.config.repeat, s.config.scaling, -estimate_seconds(s.config, s.conditions)))
    stack_seconds = [estimate_seconds(stack.config, stack.conditions) for stack in stacks]
    worker_devices = (device_info.worker_devices * worker_count)[: max(1, min(worker_count, len(stacks)))]
    workers_per_device = worker_devices.count(worker_devices[0])
    concurrent_stack_count = _choose_concurrent_stack_count(data, stacks, device_info, workers_per_device)
    return ExecutionPlan(stacks, stack_seconds, worker_devices, concurrent_stack_count)


def estimate_epoch_count(config: TrainingConfig) -> int:
    """Return the typical number of epochs before a run with `config` stops."""
    return min(config.max_epochs, 2 * (config.patience or config.max_epochs))


def _compute_max_stack_size(data: Dataset, config: TrainingConfig, device_info: DeviceInfo) -> int:
    network_bytes, data_bytes = _estimate_network_bytes(data, config), _estimate_data_bytes(data)
    if network_bytes + data_bytes > device_info.memory_bytes:
        model = repr(config.model.name) if config.model else f"hidden={config.hidden!r}"
        raise MemoryLimitError(
            f"{model} on {data.name} needs about {format_gigabytes(network_bytes + data_bytes)}, "
            f"but a worker's memory limit is {format_gigabytes(device_info.memory_bytes)}"
        )
    if isinstance(config.model, ModuleSpec):
        return 1
    max_size = (device_info.memory_bytes - data_bytes) // 2 // network_bytes
    if not device_info.is_cuda:
        layer_sizes = config.list_layer_sizes(data)
        parameter_count, unit_count = count_parameters(layer_sizes), sum(layer_sizes[1:])
        network_count = min(MAX_CPU_STACK_PARAMETERS // parameter_count, MAX_CPU_STACK_UNITS // unit_count)
        max_size = min(max_size, network_count // config.remedy.value.peer_count)
    return max(1, max_size)


def _choose_worker_count(data: Dataset, groups: RunGroups, device_info: DeviceInfo, total_seconds: float) -> int:
    if total_seconds < MIN_PARALLEL_SECONDS * (CUDA_SPEEDUP if device_info.is_cuda else 1):
        return 1
    if device_info.is_cuda:
        return len(device_info.worker_devices)
    max_stack_bytes = max(
        _estimate_network_bytes(data, config) * min(len(conditions), _compute_max_stack_size(data, config, device_info))
        for (config, _), conditions in groups.items()
    )
    worker_bytes = WORKER_BASE_BYTES + data.x.nbytes + _estimate_data_bytes(data) + max_stack_bytes
    max_count = device_info.memory_bytes // worker_bytes - 1  # the caller's process needs memory too
    return max(1, min(len(device_info.worker_devices), max_count, int(total_seconds / MIN_PARALLEL_SECONDS * 2)))


def _should_compile(groups: RunGroups, device_info: DeviceInfo, seconds_per_worker: float) -> bool:
    variants = {
        (c.activation, len(parse_architecture(c.hidden)), c.dropout, c.remedy.digest, c.optimizer, c.weight_decay)
        for c, _ in groups
    }
    speedup = CUDA_SPEEDUP if device_info.is_cuda else 1
    return seconds_per_worker > MIN_COMPILE_SECONDS * max(1, len(variants)) * speedup


def _choose_concurrent_stack_count(
    data: Dataset, stacks: Sequence[StackSpec], device_info: DeviceInfo, workers_per_device: int
) -> int:
    """As many of the largest stack as fit in a worker's fraction of half a GPU's memory."""
    if not (device_info.is_cuda and stacks):
        return 1
    max_stack_bytes = max(_estimate_network_bytes(data, stack.config) * len(stack.conditions) for stack in stacks)
    available_bytes = device_info.memory_bytes // 2 // workers_per_device
    return max(1, min(MAX_CONCURRENT_CUDA_STACKS, available_bytes // (max_stack_bytes + _estimate_data_bytes(data))))


def _estimate_stack_seconds(data: Dataset, config: TrainingConfig, run_count: int, uses_bf16: bool) -> float:
    if isinstance(config.model, ClassifierSpec):
        return run_count * data.x.size * CLASSIFIER_SECONDS_PER_VALUE
    parameter_seconds = BF16_PARAMETER_SECONDS if uses_bf16 else FP32_PARAMETER_SECONDS
    if config.model:
        product_count = MODULE_COST_FACTOR * inspect_module(config.model, data).product_count
    else:
        product_count = count_parameters(config.list_layer_sizes(data))
    sample_count = min(len(data.y), config.batch_size * (config.steps_per_epoch or len(data.y)))
    step_seconds = STEP_SECONDS * (MODULE_COST_FACTOR * run_count if config.model else 1)
    sample_seconds = run_count * product_count * parameter_seconds
    epoch_seconds = sample_count * sample_seconds + -(-sample_count // config.batch_size) * step_seconds
    return (epoch_seconds + (len(data.y) * sample_seconds / 2 if config.record_curves else 0)) * estimate_epoch_count(
        config
    )


def _estimate_network_bytes(data: Dataset, config: TrainingConfig) -> int:
    if isinstance(config.model, ModuleSpec):
        info = inspect_module(config.model, data)
        parameter_count, activation_count = info.parameter_count, info.activation_count // 4  # it keeps fewer copies
    else:
        layer_sizes = config.list_layer_sizes(data)
        parameter_count, activation_count = count_parameters(layer_sizes), sum(layer_sizes[1:])
    parameter_bytes = 48 * parameter_count  # 12 fp32 values each: moments, gradient, snapshots
    activation_bytes = 32 * min(config.batch_size, len(data.y)) * activation_count
    label_bytes = 24 * len(data.y)
    matrix_bytes = 24 * len(data.classes) ** 2  # the transition matrix, and forward correction's copies of it
    return (parameter_bytes + activation_bytes + label_bytes + matrix_bytes) * config.remedy.value.peer_count


def _estimate_data_bytes(data: Dataset) -> int:
    return 4 * (data.x.size + (0 if data.x_test is None else data.x_test.size))
