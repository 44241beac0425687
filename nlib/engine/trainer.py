"""The training protocol for both backends: epochs, batches, validation and early stopping.

In shapes, K is the number of runs.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlib._utils.hashing import create_rng
from nlib._utils.user_code import report_user_errors
from nlib.datasets.dataset import Dataset
from nlib.engine.backend import Backend
from nlib.engine.curves import measure_curve_points
from nlib.engine.early_stopping import RunState
from nlib.engine.module_backend import ModuleBackend
from nlib.engine.optimizers import UpdateConfig
from nlib.engine.split_tensors import SplitTensors
from nlib.engine.stacked_mlp.backend import StackedBackend
from nlib.noise.conditions import NoiseCondition
from nlib.noise.noisy_labels import NoisyLabels
from nlib.remedies.objective import LabelTensors, Objective
from nlib.settings.training_config import TrainingConfig, get_stopping_criterion


class StackSpec(NamedTuple):
    """Runs that train together: they share `config`, and each has one of `conditions`."""

    config: TrainingConfig
    conditions: tuple[NoiseCondition, ...]
    precision: str = "auto"
    compile: bool = False


class Trainer:
    """Trains `stack` on the `split` of `data`. `stack_labels` has the labels for each of `stack.conditions`."""

    def __init__(
        self, data: Dataset, stack: StackSpec, split: SplitTensors, stack_labels: Sequence[NoisyLabels]
    ) -> None:
        self.data, self.stack, self.config, self.split = data, stack, stack.config, split
        self.device, self.dtype = split.x_train.device, split.x_train.dtype
        self.epoch_count, self.sample_count = 0, stack_labels[0].train.shape[-1]
        self.active_runs = list(map(RunState, stack.conditions, stack_labels))
        self.y_val = self._move_to_device(np.stack([labels.val for labels in stack_labels]))
        self.y_val_true = self._move_to_device(data.y[split.val])

        remedy, targets = self.config.remedy.value, self._build_label_tensors(stack_labels)
        self.log_matrices = targets.log_matrices[:: remedy.peer_count]
        has_exclusions = any((labels.train < 0).any() for labels in stack_labels)
        self.objective = Objective.from_remedy(remedy, self.device, has_exclusions)
        arguments = data, self.config, split, self.objective, targets
        seeds = [labels.seed + peer_index for labels in stack_labels for peer_index in range(remedy.peer_count)]
        self.backend: Backend = (
            ModuleBackend(*arguments, seeds[0])
            if self.config.model
            else StackedBackend(*arguments, seeds, stack.compile)
        )

    def train_until_stopped(self) -> list[RunState]:
        """Train until every run has stopped, and return their states in the order of the conditions."""
        run_states = list(self.active_runs)
        while self.active_runs:
            self.train_epoch()
        return run_states

    def train_epoch(self) -> list[RunState]:
        """Train and validate for one epoch. Return the runs that stopped, which are removed from the stack."""
        self.begin_epoch()
        return self.end_epoch()

    def begin_epoch(self) -> None:
        """Run an epoch's steps. On a GPU this may only queue them, and `backend.is_busy` tells when they are done."""
        tables, update_config = self.build_epoch_tables(), UpdateConfig.create_for_epoch(self.config, self.epoch_count)
        with self._report_user_errors():
            self.backend.begin_epoch(tables, update_config)
        self.epoch_count += 1

    def end_epoch(self) -> list[RunState]:
        """Validate, and remove and return the runs that stopped."""
        are_finite, params = self.backend.end_epoch(), self.backend.params
        with self._report_user_errors():
            self._validate_runs(params, are_finite)
            if self.config.record_curves:
                self._record_curves(params)
        stopped_runs, active_indices = [], []
        for index, run_state in enumerate(self.active_runs):
            if not self._should_stop(run_state):
                active_indices.append(index)
                continue
            stopped_runs.append(run_state)
            if not run_state.has_diverged:
                run_state.last_params = [param[index : index + 1].clone() for param in params]
        self.backend.retain_runs(active_indices)
        if stopped_runs:
            self.active_runs = [self.active_runs[index] for index in active_indices]
            self.y_val, self.log_matrices = self.y_val[active_indices], self.log_matrices[active_indices]
        return stopped_runs

    def build_epoch_tables(self) -> list[Tensor]:
        """Return the next epoch's step arguments, as three tables with one row per step.

        They are the sample indices and sample weights [step_count, batch_size], and the optimiser's step table.
        """
        config, sample_count = self.config, self.sample_count
        batch_size = min(config.batch_size, sample_count)
        batch_count = -(-sample_count // batch_size)
        rng = create_rng("batches", config.seed, self.data.train_digest, config.repeat, self.epoch_count)
        # The last batch is padded with samples of weight 0, so that every step has the same shapes.
        sample_indices = np.resize(rng.permutation(sample_count), (batch_count, batch_size))
        last_batch_size = sample_count - (batch_count - 1) * batch_size
        sample_weights = np.full((batch_count, batch_size), 1 / batch_size, np.float32)
        sample_weights[-1] = (np.arange(batch_size) < last_batch_size) / last_batch_size
        step_count = min(batch_count, config.steps_per_epoch or batch_count)
        step_table = UpdateConfig.create_for_epoch(config, self.epoch_count).build_step_table(
            self.epoch_count, step_count
        )
        return [self._move_to_device(table[:step_count]) for table in (sample_indices, sample_weights, step_table)]

    def predict(self, params: list[Tensor], x: Tensor) -> Tensor:
        """Return the class indices [K, sample_count] that `params` predict for `x` [sample_count, input_count]."""
        return torch.cat([logits.max(1).indices for logits, _ in self.backend.run_forward_in_chunks(params, x)], dim=1)

    def compute_logits(self, params: list[Tensor], x: Tensor) -> Tensor:
        """Return the logits [K, class_count, sample_count] of `params` for `x` [sample_count, input_count]."""
        return torch.cat([logits for logits, _ in self.backend.run_forward_in_chunks(params, x)], dim=2)

    def _validate_runs(self, params: list[Tensor], are_finite: Tensor) -> None:
        val_count, corrected_losses = len(self.split.val), []
        if not val_count:
            predictions = noisy_predictions = self.y_val
        elif self.log_matrices.numel():  # under forward correction, the noisy labels score the corrected output
            logits = self.compute_logits(params, self.split.x_val)
            predictions = logits.max(1).indices
            probabilities = self.log_matrices.exp().mT @ logits.softmax(1)
            noisy_predictions = probabilities.argmax(1)
            label_probabilities = probabilities.gather(1, self.y_val[:, None])
            corrected_losses = label_probabilities.clamp(min=1e-12).log().mean((1, 2)).neg().tolist()
        else:
            predictions = noisy_predictions = self.predict(params, self.split.x_val)
        # Stacked, so that the host reads from the device once.
        counts = [(noisy_predictions == self.y_val).sum(1), (predictions == self.y_val_true).sum(1), are_finite.long()]
        epoch, must_keep = self.epoch_count, self.epoch_count <= self.config.min_epochs
        for index, (noisy_correct_count, true_correct_count, is_finite) in enumerate(torch.stack(counts, 1).tolist()):
            run_state, run_params = self.active_runs[index], [param[index : index + 1] for param in params]
            run_state.has_diverged = not is_finite
            if is_finite and not val_count:
                run_state.noisy_history.keep_epoch(epoch, run_params)
            elif is_finite:
                criterion = get_stopping_criterion(self.config, run_state.condition)
                loss = corrected_losses[index] if criterion == "corrected_loss" else None
                is_kept = must_keep or criterion == "none"
                run_state.noisy_history.record_epoch(noisy_correct_count / val_count, run_params, is_kept, loss)
                run_state.true_history.record_epoch(true_correct_count / val_count, run_params, must_keep)

    def _record_curves(self, params: list[Tensor]) -> None:
        run_labels = [run_state.labels.train for run_state in self.active_runs]
        points = measure_curve_points(self.backend, params, self.split, self.data.y[self.split.train], run_labels)
        for run_state, point in zip(self.active_runs, points, strict=True):
            if not run_state.has_diverged:
                run_state.curve_points.append(point)

    def _should_stop(self, run_state: RunState) -> bool:
        patience = self.config.patience or self.config.max_epochs
        last_epoch = min(self.config.max_epochs, run_state.noisy_history.best_epoch + patience)
        return run_state.has_diverged or self.epoch_count >= last_epoch

    def _build_label_tensors(self, stack_labels: Sequence[NoisyLabels]) -> LabelTensors:
        true_labels = np.resize(self.data.y[self.split.train], self.sample_count)
        noise_rates = [
            [((labels.train != true_labels) & (labels.train >= 0)).sum() / max(1, (labels.train >= 0).sum())]
            for labels in stack_labels
        ]
        matrices = [np.empty((0, 0)) if labels.matrix is None else labels.matrix for labels in stack_labels]
        arrays = (
            [labels.train for labels in stack_labels],
            np.array(matrices, np.float32),
            np.array(noise_rates, np.float32),
        )
        label_tensor, matrix_tensor, rate_tensor = (
            self._move_to_device(np.repeat(array, self.config.remedy.value.peer_count, axis=0)) for array in arrays
        )
        return LabelTensors(label_tensor, matrix_tensor.log(), rate_tensor)

    def _report_user_errors(self) -> AbstractContextManager[None]:
        names = [f"the module {self.config.model.name!r}"] if self.config.model else []
        names += [f"the remedy {self.config.remedy.name!r}"] if self.objective.has_user_code else []
        return report_user_errors(" or ".join(names)) if names else nullcontext()

    def _move_to_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
