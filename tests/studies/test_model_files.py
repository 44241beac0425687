"""`model.save` and `nlib.load_model`."""

import datetime
import json
import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import nlib
from nlib.datasets import limits
from nlib.exceptions import InvalidDataError, InvalidParameterError, UserCodeError

IMAGES = np.random.default_rng(0).integers(0, 256, (40, 6, 6, 3), np.uint8)


class ProjectionModule(nn.Module):
    def __init__(self, input_shape, class_count, width=5, activation=torch.tanh):
        super().__init__()
        self.register_buffer("projection", torch.randn(np.prod(input_shape), width), persistent=False)
        self.linear, self.activation = nn.Linear(width, class_count), activation

    def forward(self, x):
        return self.linear(self.activation(x.flatten(1) @ self.projection))


def create_tanh_cnn(input_shape, class_count):
    cnn = nlib.create_cnn(input_shape, class_count)
    cnn[2] = nn.Tanh()
    return cnn


def train_on_images(factory, **settings):
    return nlib.train((IMAGES, np.arange(40) % 2), modules={"cnn": factory}, max_epochs=1, **settings)


@pytest.fixture(scope="module")
def frame():
    sizes = np.random.default_rng(0).normal(size=60)
    return pd.DataFrame({"size": sizes, "site": ["côte", "east", "west"] * 20, "kind": np.where(sizes > 0, "a", "b")})


@pytest.fixture(scope="module")
def model(frame):
    return nlib.train(nlib.load(frame, "kind", missing=["-999"]), "5-4", activation="swish", max_epochs=2)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_loaded_mlp_equals_the_saved_one(model, frame, path):
    generator_state = torch.get_rng_state()
    loaded = nlib.load_model(path)
    assert torch.equal(torch.get_rng_state(), generator_state)
    assert (loaded.schema, loaded.target, loaded.result) == (model.schema, "kind", model.result)
    samples = frame.assign(size=frame["size"].mask(frame.index < 5, -999))
    np.testing.assert_array_equal(loaded.predict_proba(samples), model.predict_proba(samples))


@pytest.mark.parametrize(
    "classes",
    [[3, 7], [0.5, 2.0], [False, True], ["01", "é"], np.array([2**70, "a"], object), np.array([np.True_, 1.0], object)],
)
def test_classes_keep_their_types(model, path, classes):
    replace(model, classes=(expected := np.array(classes))).save(path)
    actual = nlib.load_model(path).classes
    assert actual.dtype == expected.dtype and actual.tolist() == expected.tolist()
    assert [np.array(label).dtype for label in actual] == [np.array(label).dtype for label in expected]


def test_failed_save_keeps_the_existing_file(model, path):
    content = path.read_bytes()
    with pytest.raises(InvalidDataError, match="date"):
        replace(model, classes=np.array([datetime.date(2020, 1, day) for day in (1, 2)])).save(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("factory", [nlib.create_cnn, partial(nlib.create_cnn, batch_norm=False)])
def test_shipped_cnn_loads_without_its_function(factory, path):
    (model := train_on_images(factory, dropout=0.25)).save(path)
    generator_state = torch.get_rng_state()
    loaded = nlib.load_model(path)
    assert torch.equal(torch.get_rng_state(), generator_state)
    assert loaded.sample_shape == (6, 6, 3) and repr(loaded.module) == repr(model.module)
    np.testing.assert_array_equal(loaded.predict_proba(IMAGES), model.predict_proba(IMAGES))
    np.savez(path.with_name("images.npz"), X=IMAGES)
    np.testing.assert_array_equal(loaded.predict_proba(path.with_name("images.npz")), model.predict_proba(IMAGES))


@pytest.mark.parametrize("factory", [ProjectionModule, create_tanh_cnn])
def test_user_module_needs_its_function(factory, path):
    (model := train_on_images(factory)).save(path)
    with pytest.raises(InvalidParameterError, match=r"load_model\(path, create_module\)"):
        nlib.load_model(path)
    generator_state = torch.get_rng_state()
    np.testing.assert_array_equal(nlib.load_model(path, factory).predict_proba(IMAGES), model.predict_proba(IMAGES))
    assert torch.equal(torch.get_rng_state(), generator_state)


def test_other_module_is_rejected(path):
    train_on_images(ProjectionModule).save(path)
    with pytest.raises(UserCodeError, match=r"'linear.weight'.*\(2, 6\).*\(2, 5\)"):
        nlib.load_model(path, partial(ProjectionModule, width=6))
    with pytest.raises(UserCodeError, match="other logits"):
        nlib.load_model(path, partial(ProjectionModule, activation=torch.relu))
    with pytest.raises(InvalidParameterError, match="must be a function"):
        nlib.load_model(path, ProjectionModule((3,), 2))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("nlib_model", None, "did not write it"),
        ("nlib_model", np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8), "newer format 2"),
        ("classes", np.array(["a", "b"], object), "allow_pickle=False"),
        ("classes", np.array(["a"]), "classes"),
        ("scaler.fill", None, "scaler.fill"),
        ("scaler.fill", np.zeros(1), "scaler"),
        ("module.0.bias", None, "'0.bias'.* missing in the file"),
        ("module.4.bias", np.full(2, 9, np.float32), "saved logits"),
    ],
)
def test_altered_array_is_rejected(path, name, value, expected):
    with np.load(path) as archive:
        arrays = dict(archive) | {name: value}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(InvalidDataError, match=expected):
        nlib.load_model(path)


def test_damaged_pickled_or_oversized_file_is_rejected(model, path, monkeypatch):
    content = path.read_bytes()
    corrupted = content.replace(model.scaler.shift.tobytes(), bytes(model.scaler.shift.nbytes))
    for invalid, expected in [(content[:-100], "truncated"), (pickle.dumps({}), "not an NPZ"), (corrupted, "CRC")]:
        path.write_bytes(invalid)
        with pytest.raises(InvalidDataError, match=expected):
            nlib.load_model(path)
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(InvalidDataError, match="limit of 100"):
        nlib.load_model(path)
