"""A user's torch module: its inputs, modes, initial weights and key, and the errors that name it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import nlib
from nlib.exceptions import InvalidParameterError, NlibError, UserCodeError
from nlib.studies.grid import expand_grid
from tests.helpers import assert_results_equal, flatten_weights

QUIET = {"repeats": 1, "max_epochs": 2, "progress": False}


class Recorder(nn.Module):
    """Flattens with `view`, which the channels-last layout refuses, and records its calls."""

    calls = []  # noqa: RUF012

    def __init__(self, input_shape, class_count):
        super().__init__()
        self.convolution, self.output = nn.Conv2d(input_shape[0], 2, 2), nn.LazyLinear(class_count)

    def forward(self, x):
        self.calls.append((self.training, torch.is_grad_enabled(), x.clone()))
        return self.output(self.convolution(x).view(len(x), -1))


def create_mlp(input_shape, class_count, dropout=0.3):
    layers = nn.Linear(input_shape[0], 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(dropout)
    return nn.Sequential(*layers, nn.Linear(16, class_count))


def create_linear(input_shape, class_count):
    return nn.Linear(input_shape[0], class_count)


class Wrapper(nn.Module):
    def __init__(self, input_shape, class_count, transform):
        super().__init__()
        self.linear, self.transform = nn.Linear(input_shape[0], class_count), transform

    def forward(self, x):
        return self.transform(self, x)


@pytest.mark.parametrize(
    ("sample_shape", "axes"), [((5, 6), None), ((5, 6, 3), (0, 3, 1, 2)), ((3, 5, 6), (0, 1, 2, 3))]
)
def test_a_module_gets_whole_images_with_channels_first_and_no_padding(sample_shape, axes):
    images = np.random.default_rng(0).integers(256, size=(50, *sample_shape), dtype=np.uint8)
    data = nlib.load((images, np.arange(50) % 2))
    model = nlib.train(data, modules=Recorder, scaling="raw", batch_size=16, max_epochs=1)
    assert all(is_training == has_gradient for is_training, has_gradient, _ in Recorder.calls)
    batches = [x for is_training, _, x in Recorder.calls if is_training and len(x) != 3]  # 3 is the probe's size
    Recorder.calls.clear()
    expected = (images.transpose(axes) if axes else images[:, None])[nlib.labels(data).query("part == 'train'").row]
    assert list(map(len, batches)) == [16, 16, 4]
    assert sorted(torch.cat(batches).tolist()) == sorted(expected.tolist())
    assert model.predict(images[:2]).shape == (2,)
    Recorder.calls.clear()


def test_results_depend_on_the_seed_and_not_on_the_global_generator_or_other_runs(table):
    torch.manual_seed(1)
    state = torch.get_rng_state()
    both = nlib.study(table, 8, modules={"net": create_mlp}, rates=[0, 0.3], **QUIET)
    assert torch.equal(state, torch.get_rng_state())
    torch.manual_seed(2)
    assert_results_equal(nlib.study(table, None, modules=create_mlp, rates=0.3, **QUIET), both.tail(1))
    assert both[["model", "hidden", "initialization"]].drop_duplicates().to_numpy().tolist() == [
        ["mlp", "8", "glorot"],
        ["net", "", "module"],
    ]


def test_initial_weights_are_shared_within_a_repeat_only(table):
    settings = {"modules": create_linear, "max_epochs": 1, "learning_rate": 1e-30}
    changes = (
        {},
        {"rate": 0.4, "remedy": "coteaching"},
        {"repeat": 1},
        {"first_weight_factor": 3},
        {"initialization": "he"},
    )
    first, paired, other, tripled, he = (nlib.train(table, **settings, **change).module for change in changes)
    assert torch.equal(first.weight, paired.weight) and not torch.equal(first.weight, other.weight)
    assert torch.equal(3 * first.weight, tripled.weight) and torch.equal(first.bias, tripled.bias)
    assert 0.8 < he.weight.abs().max() / (6 / 12) ** 0.5 < 1


def test_the_returned_module_is_the_best_epoch_with_its_batch_norm_statistics(table):
    settings = {"modules": create_mlp, "rate": 0.4, "min_epochs": 1, "learning_rate": 0.05}
    model = nlib.train(table, patience=3, **settings)
    expected = nlib.train(table, max_epochs=model.result["best_epoch"], patience=None, **settings)
    assert model.result["epochs"] > model.result["best_epoch"] and not model.module.training
    torch.testing.assert_close(model.module.state_dict(), expected.module.state_dict(), atol=0, rtol=0)


def test_the_dropout_setting_reaches_the_dropout_layers(table):
    by_setting = nlib.train(table, modules=partial(create_mlp, dropout=0), remedy="dropout", max_epochs=2)
    by_module = nlib.train(table, modules=partial(create_mlp, dropout=0.5), max_epochs=2)
    np.testing.assert_array_equal(flatten_weights(by_setting), flatten_weights(by_module))


def test_a_last_batch_of_one_sample_does_not_break_batch_norm(table):
    assert nlib.train(table, modules=create_mlp, batch_size=359, max_epochs=2).module[1].num_batches_tracked == 2


def test_a_module_that_modifies_its_input_does_not_change_the_data(table):
    transforms = (lambda module, x: module.linear(x.mul_(2)), lambda module, x: module.linear(2 * x))
    in_place, copying = (
        nlib.study(
            table,
            None,
            modules=partial(Wrapper, transform=transform),
            rates=0,
            remedy="coteaching",
            record_curves=True,
            **QUIET,
        )
        for transform in transforms
    )
    assert in_place.test_accuracy_curve.equals(copying.test_accuracy_curve)


def test_the_key_holds_the_code_and_the_image_shape_but_not_the_name(digits):
    def get_key(modules, data=digits):
        return expand_grid(data, None, modules=modules)[0].key

    assert get_key("cnn") == get_key({"mine": nlib.create_cnn})
    keys = [get_key("cnn"), get_key(partial(nlib.create_cnn, batch_norm=False)), expand_grid(digits)[0].key]
    assert len({*keys, get_key("cnn", replace(digits, sample_shape=(14, 56)))}) == 4


@pytest.mark.parametrize(
    ("factory", "pattern"),
    [
        (lambda input_shape: None, "TypeError"),
        (lambda input_shape, class_count: None, "torch.nn.Module"),
        (lambda input_shape, class_count: nn.Linear(5, class_count), "RuntimeError"),
        (lambda input_shape, class_count: nn.Linear(12, 4), r"\(3, 3\).*\(3, 4\)"),
        (partial(Wrapper, transform=lambda module, x: (module.linear(x), x)), "tuple"),
        (partial(Wrapper, transform=lambda module, x: module.linear(x).detach()), "no trainable"),
        (partial(Wrapper, transform=lambda module, x: module.linear(x)[:, module.training :]), "training mode"),
        (nn.Linear(12, 3), "function"),
    ],
)
def test_a_faulty_module_is_named_before_any_training(table, tmp_path, factory, pattern):
    with pytest.raises(InvalidParameterError, match=f"'faulty'.*{pattern}"):
        nlib.study(table, 8, modules={"faulty": factory}, store=tmp_path, **QUIET)
    assert not nlib.Store(tmp_path).read_records()


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [
        ({"modules": create_linear, "remedy": "dropout"}, "dropout=0.5.*create_linear"),
        ({"modules": {"mlp": create_linear}}, "name 'mlp'"),
        ({"modules": "cnn"}, r"images.*\(12,\)"),
        ({"modules": "resnet"}, "modules.*resnet"),
    ],
)
def test_a_module_that_does_not_fit_the_study_is_refused(table, settings, pattern):
    with pytest.raises(NlibError, match=pattern):
        nlib.study(table, **settings, **QUIET)


def test_an_error_during_training_names_the_module(table):
    factory = partial(Wrapper, transform=lambda module, x: module.linear(x.view(3, -1)))
    with pytest.raises(UserCodeError, match=r"'late'.*RuntimeError"):
        nlib.study(table, None, modules={"late": factory}, **QUIET)


def test_a_module_may_squeeze_a_batch_of_one_sample(table):
    factory = partial(Wrapper, transform=lambda module, x: module.linear(x).squeeze())
    model = nlib.train(table, modules=factory, batch_size=359, max_epochs=1)
    assert model.predict(table.x[:1]) == model.predict(table.x[:2])[0]


def test_images_with_their_axes_in_another_order_are_refused():
    images = np.random.default_rng(0).integers(256, size=(50, 5, 6, 3), dtype=np.uint8)
    model = nlib.train((images, np.arange(50) % 2), modules="cnn", max_epochs=1)
    with pytest.raises(NlibError, match=r"\(5, 6, 3\).*\(50, 3, 5, 6\)"):
        model.predict(images.transpose(0, 3, 1, 2))


def test_cudnn_is_deterministic_in_a_module_and_restored_afterwards(table, monkeypatch):
    def check_settings(module, x):
        assert cudnn.deterministic and not cudnn.benchmark and cudnn.conv.fp32_precision == "ieee"
        return module.linear(x)

    cudnn = torch.backends.cudnn
    monkeypatch.setattr(cudnn, "benchmark", True)
    allows_tf32 = cudnn.allow_tf32
    nlib.train(table, modules=partial(Wrapper, transform=check_settings), max_epochs=1)
    assert (cudnn.benchmark, cudnn.deterministic, cudnn.allow_tf32) == (True, False, allows_tf32)


def test_the_key_of_a_label_filter_holds_the_image_shape(digits):
    flat_digits = replace(digits, sample_shape=())
    assert len({expand_grid(data, remedy="audit")[0].key for data in (digits, flat_digits)}) == 2
