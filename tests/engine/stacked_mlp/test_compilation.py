"""The compiled step: its results, its recompile limit, and its fallback."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch

from nlib.engine.stacked_mlp import compilation
from nlib.engine.stacked_mlp.compilation import CompiledStep, get_compiled_step
from nlib.engine.stacked_mlp.step import run_step
from tests.helpers import DEVICES, build_trainer


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_compiled_training_matches_eager_training(table, device):
    """On CUDA this replays the captured graph. test_pruning.py compiles the step for ReLU and cross-entropy."""
    settings = {"hidden": "9-7", "activation": "tanh", "remedy": "forward", "batch_size": 32, "device": device}
    eager, compiled = (build_trainer(table, compile=compile, **settings) for compile in (False, True))
    for _ in range(3):
        eager.train_epoch()
        compiled.train_epoch()
        torch.testing.assert_close(compiled.backend.full_params, eager.backend.full_params, atol=1e-5, rtol=0)
    assert get_compiled_step("").function is not run_step


def install_stub_step(monkeypatch, backend):
    """Make trainers use a one-line step, compiled by `backend`. It has one variant for each value of `dropout`."""

    def run_stub_step(state, config, *tensors):
        state.params[0].fill_(config.dropout)

    torch_compile = partial(torch.compile, backend=backend)
    monkeypatch.setattr(torch, "compile", lambda function, options, **flags: torch_compile(function, **flags))
    monkeypatch.setattr(compilation, "run_step", run_stub_step)
    compiled_step = CompiledStep()
    monkeypatch.setattr("nlib.engine.stacked_mlp.backend.get_compiled_step", lambda digest: compiled_step)


def test_the_recompile_limit_also_applies_in_a_second_thread(table, monkeypatch):
    """Dask runs tasks in threads, and torch's limit is a context variable whose default is 8."""
    graphs = []
    install_stub_step(monkeypatch, lambda graph, example_inputs: graphs.append(graph) or graph)

    def train_variant(dropout):
        build_trainer(table, [0], hidden=4, dropout=dropout, compile=True).train_epoch()
        return torch.compiler.config.recompile_limit

    caller_limit = torch.compiler.config.recompile_limit
    assert train_variant(0.0) == caller_limit
    with ThreadPoolExecutor(1) as executor:
        assert set(executor.map(train_variant, [index / 16 for index in range(1, 10)])) == {caller_limit}
    assert len(graphs) == 10 > caller_limit


def test_a_failed_compilation_falls_back_to_the_eager_step(table, monkeypatch):
    attempts = []

    def fail_compilation(graph, example_inputs):
        attempts.append(graph)
        raise RuntimeError("no C++ compiler")

    install_stub_step(monkeypatch, fail_compilation)
    trainer = build_trainer(table, [0], hidden=4, dropout=0.75, compile=True)
    trainer.train_epoch()
    assert len(attempts) == 1 and (trainer.backend.full_params[0] == 0.75).all()
