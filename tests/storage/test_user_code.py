"""Edited user code is run again, and unchanged code is found again."""

import importlib
import sys
import threading

import nbclient
import nbformat
import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

import nlib
from nlib import hyperparameters
from nlib.replication.experiment_keys import compute_experiment_key
from nlib.replication.notebook_session import NotebookSession
from nlib.selection import methods
from nlib.settings.classifiers import ClassifierSpec

MODULE_SOURCE = """
import functools
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

__version__ = "1.0"
OFFSET = 0

@functools.cache
def get_label():
    return OFFSET + 0

def transform(x):
    return x * 1

class Base(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.classes_ = np.unique(y)
        return self

class Constant(Base):
    shift = 0

    def __init__(self, extra=0):
        self.extra = extra

    def predict(self, x):
        return np.full(len(x), get_label() + self.shift + self.extra + 0)

def create_model():
    return make_pipeline(FunctionTransformer(transform), Constant())

def run_experiment(scale=5):
    return {"value": [get_label(), scale is None]}
"""
EDITS = [
    ("OFFSET = 0", "OFFSET = 1"),
    ("OFFSET + 0", "OFFSET + 1"),
    ("shift = 0", "shift = 1"),
    ("extra=0", "extra=1"),
    ("self.extra + 0", "self.extra + 1"),
    ("np.unique(y)", "np.unique(y)[::-1]"),
    ("x * 1", "x * 2"),
]
STUDY_OPTIONS = {"hidden": None, "rates": 0, "repeats": 2, "progress": False}


@pytest.fixture
def import_source(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def import_module(source, name="user_module"):
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        sys.modules.pop(name, None)
        return importlib.import_module(name)

    yield import_module
    for name in ("user_module", "other_module"):
        sys.modules.pop(name, None)


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("NLIB_OUT", str(tmp_path))
    return NotebookSession("test", {})


METHOD_SOURCE = """
import torch
import nlib

TEMPERATURE = 1

def soften_logits(logits):
    return logits / TEMPERATURE

def compute_loss(logits, targets):
    return torch.nn.functional.cross_entropy(soften_logits(logits), targets, reduction="none")

class Network(torch.nn.Module):
    def __init__(self, input_shape, class_count):
        super().__init__()
        self.layer = torch.nn.Linear(input_shape[0], class_count)

    def forward(self, x):
        return self.layer(x * 1)

remedy = nlib.Remedy("own", loss=compute_loss)
"""


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edited_loss_or_module_is_trained_again(table, import_source, tmp_path, workers):
    def run_study(source):
        module = import_source(source)
        options = {"rates": 0, "repeats": 1, "max_epochs": 3, "learning_rate": 0.02, "progress": False}
        runs = nlib.study(
            table, 4, modules=module.Network, remedy=module.remedy, store=tmp_path / "store", workers=workers, **options
        )
        return runs.val_accuracy.tolist(), len(nlib.Store(tmp_path / "store").read_records())

    (mlp, network), stored_count = run_study(METHOD_SOURCE)
    assert run_study("# A comment\n" + METHOD_SOURCE) == ([mlp, network], stored_count) and stored_count == 2
    (same_mlp, other_network), stored_count = run_study(METHOD_SOURCE.replace("x * 1", "x * -9"))
    assert (same_mlp, stored_count) == (mlp, 3) and other_network != network
    (other_mlp, other_network), stored_count = run_study(METHOD_SOURCE.replace("TEMPERATURE = 1", "TEMPERATURE = -1"))
    assert stored_count == 5 and other_mlp != mlp and other_network != network


def get_digest(model):
    return ClassifierSpec.create_all(model)[0].digest


def test_every_edit_to_a_classifiers_code_changes_its_digest(import_source):
    sources = [MODULE_SOURCE, *(MODULE_SOURCE.replace(*edit) for edit in EDITS)]
    digests = [get_digest(import_source(source).create_model()) for source in sources]
    assert len(set(digests)) == len(sources)
    assert get_digest(import_source("# A comment moves every line.\n" + MODULE_SOURCE).create_model()) == digests[0]


def test_digest_describes_the_loaded_code_and_not_its_edited_file(import_source, tmp_path):
    module, edited = import_source(MODULE_SOURCE), MODULE_SOURCE.replace("x * 1", "x * 22")
    (tmp_path / "user_module.py").write_text(edited)
    assert get_digest(module.create_model()) != get_digest(import_source(edited).create_model())


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edited_classifier_is_fitted_again(table, import_source, tmp_path, workers):
    for label in (0, 1):
        model = import_source(MODULE_SOURCE.replace("OFFSET = 0", f"OFFSET = {label}")).create_model()
        (tmp_path / "user_module.py").write_text("raise ImportError('a worker must run the code in memory')")
        runs = nlib.study(table, classifiers=model, store=tmp_path / "store", workers=workers, **STUDY_OPTIONS)
        assert np.sum(runs.confusion[0], axis=0).nonzero()[0].tolist() == [label]


def test_two_classes_of_one_name_get_their_own_results(table, import_source):
    first, second = (
        import_source(MODULE_SOURCE),
        import_source(MODULE_SOURCE.replace("shift = 0", "shift = 2"), "other_module"),
    )
    runs = nlib.study(table, classifiers={"first": first.Constant(), "second": second.Constant()}, **STUDY_OPTIONS)
    assert [np.sum(confusion, axis=0).argmax() for confusion in runs.confusion] == [0, 0, 2, 2]


def test_a_frozen_estimators_fitted_state_is_in_its_digest(table):
    digests = [get_digest(FrozenEstimator(GaussianNB().fit(table.x[:n], table.y[:n]))) for n in (50, 60, 50)]
    assert digests[0] == digests[2] != digests[1]


def test_state_that_cannot_be_read_is_never_reused(import_source):
    module = import_source(MODULE_SOURCE)
    module.OFFSET = threading.Lock()
    assert get_digest(module.Constant()) != get_digest(module.Constant())


@pytest.mark.slow
def test_a_notebooks_code_keeps_its_keys_after_a_kernel_restart():
    def run_kernel(*cells):
        print_keys_cell = (
            "from nlib.settings.classifiers import ClassifierSpec\n"
            "from nlib.replication.experiment_keys import compute_experiment_key\n"
            "print(ClassifierSpec.create_all(create_model())[0].digest)\n"
            "print(compute_experiment_key(run_experiment, [], {}))\n"
            "from nlib.studies.grid import expand_grid\n"
            "print(*(spec.key for spec in expand_grid(nlib.load('dna'), modules=Network, remedy=remedy, repeats=1)))"
        )
        notebook = nbformat.v4.new_notebook(
            cells=list(map(nbformat.v4.new_code_cell, [*cells, METHOD_SOURCE, print_keys_cell]))
        )
        outputs = nbclient.execute(notebook, kernel_name="python3").cells[-1].outputs
        return "".join(output.text for output in outputs).split()

    first = run_kernel(MODULE_SOURCE)
    assert first == run_kernel("print('another cell first')", MODULE_SOURCE) and "None" not in first


def test_experiment_key_covers_helpers_and_globals(session, import_source):
    for source, expected in (
        (MODULE_SOURCE, 0),
        (MODULE_SOURCE.replace(*EDITS[0]), 1),
        (MODULE_SOURCE.replace("OFFSET + 0", "OFFSET + 2"), 2),
    ):
        assert session.load_or_compute(import_source(source).run_experiment)["value"][0] == expected


def test_experiment_key_covers_imported_modules(session, import_source):
    def run_experiment():
        import user_module

        return {"value": user_module.get_label()}

    for source, expected in ((MODULE_SOURCE, 0), (MODULE_SOURCE.replace(*EDITS[0]), 1)):
        import_source(source)
        assert session.load_or_compute(run_experiment)["value"] == expected


def test_experiment_key_covers_closures_and_none_arguments(session, import_source):
    def create_experiment(value):
        def run_experiment():
            return {"value": value}

        return run_experiment

    assert [session.load_or_compute(create_experiment(value))["value"] for value in (1, 2)] == [1, 2]
    experiment = import_source(MODULE_SOURCE).run_experiment
    assert [session.load_or_compute(experiment, **keywords)["value"][1] for keywords in ({}, {"scale": None})] == [
        False,
        True,
    ]


def draw_number(label):
    return {"value": np.random.default_rng().random(), "label": np.array([label], object)}


@pytest.mark.parametrize(("module", "name"), [(hyperparameters, "ADAM_EPSILON"), (methods, "LEARNING_RATE")])
def test_an_experiment_is_reused_until_an_argument_or_a_library_constant_changes(session, monkeypatch, module, name):
    first, other, repeated = (session.load_or_compute(draw_number, label) for label in "aba")
    assert first == repeated and first["value"] != other["value"] and other["label"] == ["b"]
    monkeypatch.setattr(module, name, 0.123)
    assert session.load_or_compute(draw_number, "a")["value"] != first["value"]


INDIRECT_SOURCES = {
    "a file": "def run():\n    return open('weight.txt').read()",
    "a submodule": "def run():\n    from user_package import weight\n    return weight.VALUE",
    "the environment": "import os\ndef run():\n    return os.environ['WEIGHT']",
    "globals()": "W = VALUE\ndef run():\n    return globals()['W']",
    "an enum's method": "import enum\nclass E(enum.IntEnum):\n    A = 1\n    def get(self): return VALUE\n"
    "member = E.A\ndef run():\n    return member.get()",
    "a decorator's state": "import functools\nclass Scale:\n    def __init__(self, function, k):\n"
    "        functools.update_wrapper(self, function)\n        self.k = k\nhelper = Scale(abs, VALUE)\n"
    "def run():\n    return helper.k",
}


@pytest.mark.parametrize("name", INDIRECT_SOURCES)
def test_a_value_that_code_reaches_indirectly_is_never_stale(import_source, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "user_package").mkdir()
    (tmp_path / "user_package/__init__.py").touch()
    keys = []
    for value in ("1", "22"):
        (tmp_path / "weight.txt").write_text(value)
        (tmp_path / "user_package/weight.py").write_text(f"VALUE = {value}")
        source = INDIRECT_SOURCES[name].replace(" VALUE", f" {value}")
        keys.append(compute_experiment_key(import_source(source).run, [], {}))
        for module in ("user_package", "user_package.weight"):
            sys.modules.pop(module, None)
    if name in ("the environment", "globals()"):
        assert keys == [None, None]
    else:
        assert len(set(keys) - {None}) == 2


def test_common_constructs_keep_their_key(import_source):
    source = (
        "import typing\nfrom scipy.stats import norm\nclass Pair(typing.NamedTuple):\n    first: int\n"
        "def run():\n    try:\n        import no_such_package\n"
        "    except ImportError:\n        return Pair(norm.cdf(0))"
    )
    first = compute_experiment_key(import_source(source).run, [], {})
    sys.modules["user_module"].norm.rvs()
    assert first is not None and first == compute_experiment_key(import_source(source).run, [], {})
