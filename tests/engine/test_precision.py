"""The choice between bf16 and fp32, and its effect on accuracy."""

import numpy as np
import pytest
import torch

import nlib
from nlib.engine import jobs
from nlib.engine.devices import supports_bf16
from tests.helpers import DEVICES, build_trainer


def test_auto_precision_selects_bf16_only_with_native_support_and_representable_inputs(digits, monkeypatch):
    years = nlib.load((2000 + np.arange(4000).reshape(100, 40) % 23, np.arange(100) % 2))
    monkeypatch.setattr(jobs, "supports_bf16", lambda device: True)
    assert build_trainer(digits, precision="auto", scaling="raw").dtype == torch.bfloat16
    assert build_trainer(years, precision="auto", hidden=500, scaling="raw").dtype == torch.float32
    monkeypatch.setattr(jobs, "supports_bf16", lambda device: False)
    assert build_trainer(digits, precision="auto").dtype == torch.float32


@pytest.mark.parametrize("device", DEVICES)
def test_bf16_accuracy_is_close_to_fp32(digits, device):
    if not supports_bf16(device):
        pytest.skip("no native bf16")
    settings = {"hidden": [50, "30-30"], "rates": [0, 0.3], "repeats": 1, "max_epochs": 5, "progress": False}
    bf16_runs, fp32_runs = (
        nlib.study(digits, precision=precision, device=device, **settings) for precision in ("bf16", "fp32")
    )
    assert (set(bf16_runs.precision), set(fp32_runs.precision)) == ({"bf16"}, {"fp32"})
    np.testing.assert_allclose(bf16_runs.test_accuracy, fp32_runs.test_accuracy, atol=0.01)
