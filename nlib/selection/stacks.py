"""Train the networks of many folds, subsets and repeats as one tensor, on the engine's stacked MLP."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlib._utils.hashing import create_rng
from nlib.datasets.scaling import Scaler
from nlib.engine.stacked_mlp.network import ForwardTrace, run_backward, run_forward
from nlib.engine.torch_internals import run_fused_adam
from nlib.selection.initialization import initialize_parameters
from nlib.selection.methods import LEARNING_RATE, NetworkConfig
from nlib.selection.networks import FittedNetworks, apply_output_activation
from nlib.selection.penalty import GroupPenalty
from nlib.selection.training_data import TrainingFold, whiten_and_clip
from nlib.selection.whitening import fit_whitening
from nlib.settings.activations import ACTIVATIONS

MIN_BF16_INPUT_COUNT = 32
MAX_EVALUATED_BATCHES = 16
# The defaults of torch.optim.Rprop.
RPROP_INITIAL_STEP_SIZE, RPROP_MIN_STEP_SIZE, RPROP_MAX_STEP_SIZE = 0.01, 1e-6, 50
RPROP_ETA_MINUS, RPROP_ETA_PLUS = 0.5, 1.2


class SubsetJob(NamedTuple):
    """The networks to train on one fold and one subset of the inputs."""

    fold: TrainingFold
    columns: np.ndarray


class NetworkStack:
    """`config.repeats` networks for each of `jobs`, on `device`. With `has_bf16`, wide products may be in bf16.

    A job with fewer rows or columns than another is padded with zeros, which change nothing.
    """

    def __init__(self, jobs: list[SubsetJob], config: NetworkConfig, device: str, has_bf16: bool) -> None:
        first_fold, unit_count = jobs[0].fold, config.hidden
        self.jobs, self.config, self.is_softmax = jobs, config, first_fold.is_softmax
        batch_count, output_count = first_fold.batch_count, first_fold.output_count
        batch_size = max(-(-len(job.fold.rows) // batch_count) for job in jobs)
        input_count = max(len(job.columns) for job in jobs)
        # Rprop reads only the sign of a gradient, which rounding can flip.
        uses_bf16 = has_bf16 and input_count >= MIN_BF16_INPUT_COUNT and not config.is_paper_method
        dtype = torch.bfloat16 if uses_bf16 else torch.float32

        x = torch.zeros(batch_count, len(jobs), batch_size, input_count, dtype=dtype)
        targets = torch.zeros(batch_count, len(jobs), 1, output_count, batch_size)
        sample_weights = torch.zeros(batch_count, len(jobs), 1, 1, batch_size)  # 0 for padding
        shapes = [(unit_count, input_count), (output_count, unit_count), (unit_count, 1), (output_count, 1)]
        params = [torch.zeros(len(jobs), config.repeats, *shape) for shape in shapes]
        self.whitening_factors: list[list[Tensor]] = []
        for job_index, (fold, columns) in enumerate(jobs):
            job_x, job_targets = fold.scale_inputs(columns), fold.scale_targets()
            self.whitening_factors.append([] if config.is_paper_method else fit_whitening(job_x, job_targets))
            job_x = whiten_and_clip(job_x, self.whitening_factors[job_index], config)
            batches = zip(job_x.tensor_split(batch_count), job_targets.tensor_split(batch_count), strict=True)
            for batch_index, (batch_x, batch_targets) in enumerate(batches):
                row_count = len(batch_x)
                x[batch_index, job_index, :row_count, : len(columns)] = batch_x
                targets[batch_index, job_index, 0, :, :row_count] = batch_targets.T
                sample_weights[batch_index, job_index, ..., :row_count] = 1 / row_count
            rng = create_rng("selector", *fold.rng_key, [len(columns), unit_count, output_count])
            hidden_weights, *other_params = initialize_parameters(job_x, job_targets, self.is_softmax, config, rng)
            # A constant input gets no gradient, and would keep its initial weights as its score.
            nonconstant_mask = torch.from_numpy(fold.input_scaler.factor[columns] > 0)
            params[0][job_index, :, :, : len(columns)] = hidden_weights * nonconstant_mask
            params[1][job_index], params[2][job_index], params[3][job_index] = other_params
        self.x, self.targets, self.sample_weights = x.to(device), targets.to(device), sample_weights.to(device)
        self.params = [param.flatten(0, 1).to(device) for param in params]
        self.penalty = None if config.is_paper_method else GroupPenalty([job.fold for job in jobs], config, device)

    def train(self) -> None:
        """Run `config.steps` updates: of Rprop for the paper's method, and otherwise of Adam with the penalty."""
        if self.penalty is None:
            self._train_with_rprop()
        else:
            self._train_with_adam(self.penalty)

    def extract_networks(self) -> Iterator[FittedNetworks]:
        """Yield the networks of each job, on the CPU and without padding."""
        params = [param.cpu().unflatten(0, (len(self.jobs), -1)) for param in self.params]
        explained_fractions = self._compute_explained_fractions()
        for index, (fold, columns) in enumerate(self.jobs):
            yield FittedNetworks(
                params=[params[0][index, :, :, : len(columns)].contiguous(), *(param[index] for param in params[1:])],
                input_scaler=Scaler(*(values[columns] for values in vars(fold.input_scaler).values())),
                whitening_factors=self.whitening_factors[index],
                target_scaler=fold.target_scaler,
                classes=fold.samples.classes,
                config=self.config,
                explained_fractions=explained_fractions[index],
            )

    def _train_with_rprop(self) -> None:
        signs = [torch.zeros_like(param) for param in self.params]
        step_sizes = [torch.full_like(param, RPROP_INITIAL_STEP_SIZE) for param in self.params]
        for step in range(self.config.steps):
            signs = list(map(_apply_rprop_update, self.params, self._compute_gradients(step), signs, step_sizes))

    def _train_with_adam(self, penalty: GroupPenalty) -> None:
        step_count = self.config.steps
        exp_avg, exp_avg_sq = ([torch.zeros_like(param) for param in self.params] for _ in range(2))
        for step, adam_step in enumerate(torch.arange(1.0, step_count + 1, device=self.x.device)):
            penalty.normalize_output_weights(self.params[1])
            # The rate decays to zero, or the weights of irrelevant inputs would keep oscillating around 0.
            learning_rate = LEARNING_RATE * min(1, (step_count - step) / penalty.final_step_count)
            run_fused_adam(self.params, self._compute_gradients(step), exp_avg, exp_avg_sq, learning_rate, adam_step)

    def _compute_residuals(self, batch_index: int) -> tuple[Tensor, Tensor, list[Tensor], ForwardTrace]:
        """Return residuals [job_count, repeat_count, output_count, batch_size], and the outputs, weights and trace."""
        x, weights = self.x[batch_index], [weight.to(self.x.dtype) for weight in self.params[:2]]
        logits, trace = run_forward(weights, self.params[2:], x, self.config.activation)
        outputs = apply_output_activation(logits, self.is_softmax, self.config)
        return outputs.unflatten(0, (len(x), -1)) - self.targets[batch_index], outputs, weights, trace

    def _compute_gradients(self, step: int) -> list[Tensor]:
        batch_index = step % len(self.x)
        residuals, outputs, weights, trace = self._compute_residuals(batch_index)
        logit_gradient = (residuals * self.sample_weights[batch_index]).flatten(0, 1)
        if self.config.is_paper_method:
            logit_gradient = ACTIVATIONS["tanh"].backward(logit_gradient, None, outputs)
        gradients = run_backward(weights, self.x[batch_index], trace, logit_gradient, self.config.activation)
        gradients = [gradient.float() for gradient in gradients]
        if self.penalty:
            residual_sd = (logit_gradient * residuals.flatten(0, 1)).sum((1, 2), keepdim=True).sqrt_()
            self.penalty.adjust_gradients(gradients, self.params, residual_sd, step)
        return gradients

    def _compute_explained_fractions(self) -> np.ndarray:
        """Return R² [job_count, repeat_count] of the outputs on the first training batches."""
        targets, sample_weights = self.targets[:MAX_EVALUATED_BATCHES], self.sample_weights[:MAX_EVALUATED_BATCHES]
        residuals = torch.stack([self._compute_residuals(index)[0] for index in range(len(targets))])
        deviations = targets - (targets * sample_weights).sum(4, keepdim=True).mean(0)
        unexplained, total = ((values.square() * sample_weights).sum((0, 3, 4)) for values in (residuals, deviations))
        return (1 - unexplained / total.clamp(min=1e-12)).cpu().numpy()


def _apply_rprop_update(param: Tensor, gradient: Tensor, previous_sign: Tensor, step_size: Tensor) -> Tensor:
    """Update `param` and `step_size` in place, and return the signs used. Arithmetic is far faster than masks here."""
    sign = gradient.sign_()
    sign_product = previous_sign.mul_(sign)
    same_sign = sign_product.clamp(min=0)  # 1 or 0
    flipped_sign = sign_product.clamp_(max=0)  # -1 or 0
    eta = same_sign.mul_(RPROP_ETA_PLUS - 1).add_(flipped_sign, alpha=1 - RPROP_ETA_MINUS).add_(1)
    step_size.mul_(eta).clamp_(RPROP_MIN_STEP_SIZE, RPROP_MAX_STEP_SIZE)
    param.addcmul_(sign.addcmul_(sign, flipped_sign), step_size, value=-1)  # a weight that overshot skips this update
    return sign
