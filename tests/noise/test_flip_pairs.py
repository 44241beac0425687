"""The published and the derived pairs of flip noise."""

import pytest
from sklearn.datasets import load_iris

import nlib
from nlib.noise.confused_pairs import find_confused_pairs


def test_fashion_mnist_pairs_match_thesis():
    data = nlib.load("fashion-mnist")
    assert {data.names[true]: data.names[observed] for true, observed in data.pairs.items()} == {
        "ankle boot": "sneaker", "sneaker": "sandal", "pullover": "shirt", "coat": "dress", "dress": "coat",
    }  # fmt: skip


@pytest.mark.filterwarnings("error::FutureWarning")
def test_derived_pairs_are_most_confused_classes_without_deprecation_warning(blobs):
    find_confused_pairs.cache_clear()
    assert find_confused_pairs(blobs) == {0: 1, 1: 0}
    assert find_confused_pairs(nlib.load(load_iris(return_X_y=True))) == {1: 2, 2: 1}


def test_pairs_column_names_derived_pairs(blobs):
    runs = nlib.study(blobs, 8, noise="flip", rates=0.2, repeats=1, max_epochs=1, progress=False)
    assert set(runs.pairs) == {"a → b, b → a"}
