"""The epoch loop that replays a CUDA graph."""

from contextlib import nullcontext
from unittest.mock import Mock

import pytest
import torch

from nlib.engine.cuda_graphs import CudaGraphEpochLoop
from tests.helpers import build_trainer


@pytest.mark.parametrize("batch_size", [400, 150, 100, 32, 7])
def test_graph_replay_runs_the_same_steps_as_the_plain_loop(table, monkeypatch, batch_size):
    """The step indices, from one step per epoch to many, with a mock for the stream and its graph."""
    graph_stream = Mock(replace_graph=lambda function: graph_stream.graph.replay.configure_mock(side_effect=function))
    monkeypatch.setattr(CudaGraphEpochLoop, "graph_stream", graph_stream)
    monkeypatch.setattr(torch.cuda, "current_stream", Mock())
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    plain_trainer, graph_trainer = (build_trainer(table, activation="tanh", batch_size=batch_size) for _ in range(2))
    graph_trainer.backend.epoch_loop = CudaGraphEpochLoop(graph_trainer.backend.epoch_loop.step_function)
    for _ in range(3):
        plain_trainer.train_epoch()
        graph_trainer.train_epoch()
    assert graph_stream.graph.replay.called == (batch_size < 100)
    assert torch.equal(plain_trainer.backend.full_params[0], graph_trainer.backend.full_params[0])


@pytest.mark.cuda
def test_an_interrupted_epoch_does_not_write_to_reallocated_memory(digits):
    trainer = build_trainer(digits, device="cuda:0", hidden=2000, batch_size=4)
    shape = trainer.backend.state.params[0].shape
    trainer.begin_epoch()
    del trainer
    new_tensors = [torch.zeros(shape, device="cuda:0") for _ in range(8)]
    torch.cuda.synchronize()
    assert not any(tensor.any() for tensor in new_tensors)
