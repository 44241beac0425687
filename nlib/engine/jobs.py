"""The entry point of every executor: train stacks on one device, and report progress after each epoch."""

from collections import deque
from collections.abc import Generator, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import torch

from nlib.datasets.dataset import Dataset
from nlib.engine.classifier_runs import fit_classifier_runs
from nlib.engine.devices import supports_bf16
from nlib.engine.evaluation import build_run_record
from nlib.engine.label_generation import clear_logit_cache, generate_noisy_labels
from nlib.engine.pretraining import apply_remedy
from nlib.engine.split_tensors import SplitSpec, SplitTensors
from nlib.engine.torch_state import configure_torch
from nlib.engine.trainer import StackSpec, Trainer
from nlib.settings.classifiers import ClassifierSpec
from nlib.settings.training_config import TrainingConfig, count_parameters
from nlib.storage.records import RunRecord

MIN_BF16_PARAMETER_COUNT = 5000  # in a smaller network, a bf16 product's setup costs more than it saves

# Stacks arrive sorted by repeat and scaling, so one cached split is enough.
_get_cached_split = lru_cache(maxsize=1)(SplitTensors)


class TrainingJob(NamedTuple):
    """One stack to train."""

    data: Dataset
    stack: StackSpec
    stack_index: int  # in the execution plan


class ProgressReport(NamedTuple):
    """The progress of one job."""

    stack_index: int
    progress: float  # the estimated fraction of its work that is done; exactly 1 at the end
    records: list[RunRecord]  # of the runs that have finished since the previous report


def run_jobs(
    jobs: deque[TrainingJob], device: str, concurrent_stack_count: int = 1
) -> Generator[ProgressReport, None, None]:
    """Train `jobs` on `device`, `concurrent_stack_count` at a time in round-robin order, and yield their progress.

    Returns once `jobs` is empty and all have finished. Another thread may append to `jobs` meanwhile.
    """
    running_jobs: deque[Iterator[ProgressReport | None]] = deque()
    with configure_torch(device):
        while jobs or running_jobs:
            if jobs and len(running_jobs) < concurrent_stack_count:
                running_jobs.append(_train_stack(*jobs.popleft(), device))
            job = running_jobs.popleft()
            for report in islice(job, 1):  # a finished job yields nothing, and is not queued again
                running_jobs.append(job)
                if report:
                    yield report


def create_trainer(data: Dataset, stack: StackSpec, device: str) -> Trainer:
    """Return a trainer for `stack` on `device`, with the noisy labels of `data` generated and the remedy applied."""
    config = stack.config
    stack_labels = [generate_noisy_labels(data, config, condition, device) for condition in stack.conditions]
    use_bf16 = prefers_bf16(data, config, stack.precision) and supports_bf16(device)
    dtype = torch.bfloat16 if use_bf16 else torch.float32
    split = _get_cached_split(data, SplitSpec.from_config(config), device, dtype)
    return Trainer(data, stack, split, apply_remedy(data, stack, split, stack_labels))


def clear_caches() -> None:
    """Free the split tensors and logits that the stacks of a study shared."""
    _get_cached_split.cache_clear()
    clear_logit_cache()


def prefers_bf16(data: Dataset, config: TrainingConfig, precision: str) -> bool:
    """Return whether `precision` selects bf16 for a network with `config` on `data`, if the device supports it."""
    if precision != "auto":
        return precision == "bf16"
    if config.model:  # nothing is known of its sensitivity to rounding
        return False
    # Pixels from 0 to 255 are exact in bf16. An unscaled table's values are not: 2019 and 2020 would be equal.
    inputs_fit_bf16 = data.has_images or config.scaling != "raw"
    return inputs_fit_bf16 and count_parameters(config.list_layer_sizes(data)) >= MIN_BF16_PARAMETER_COUNT


def _train_stack(data: Dataset, stack: StackSpec, stack_index: int, device: str) -> Iterator[ProgressReport | None]:
    """Yield a report after each epoch or classifier fit, and None while the device is busy."""
    config, run_count = stack.config, len(stack.conditions)
    if isinstance(config.model, ClassifierSpec):
        for finished_count, record in enumerate(fit_classifier_runs(data, stack), 1):
            yield ProgressReport(stack_index, finished_count / run_count, [record])
        return
    trainer = create_trainer(data, stack, device)
    while trainer.active_runs:
        trainer.begin_epoch()
        while trainer.backend.is_busy:
            yield None
        records = [build_run_record(trainer, run_state) for run_state in trainer.end_epoch()]
        # The factor 1.5 allows for a few more improvements before early stopping.
        expected_epoch_counts = [
            min(config.max_epochs, run_state.noisy_history.best_epoch + 1.5 * (config.patience or config.max_epochs))
            for run_state in trainer.active_runs
        ]
        remaining_work = sum(1 - trainer.epoch_count / expected for expected in expected_epoch_counts)
        yield ProgressReport(stack_index, 1 - remaining_work / run_count, records)
