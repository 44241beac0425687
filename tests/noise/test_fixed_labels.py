"""`nlib.noise.FixedLabels`."""

import numpy as np
import pandas as pd
import pytest

import nlib
from nlib.exceptions import InvalidParameterError
from nlib.noise import FixedLabels
from nlib.studies.grid import expand_grid


@pytest.fixture(scope="module")
def frame():
    """100 rows, of which one has no true label. In a fifth of them, the column `crowd` is wrong."""
    kinds = np.tile(["cat", "dog"], 50).astype(object)
    crowd = np.where(np.arange(100) % 10 < 2, kinds[::-1], kinds)
    kinds[5] = None
    return pd.DataFrame({"size": np.random.default_rng(0).random(100), "kind": kinds, "crowd": crowd})


@pytest.fixture(scope="module")
def pets(frame):
    return nlib.load(frame, "kind", drop="crowd")


def test_runs_train_on_the_given_labels_once_for_all_rates(frame, pets):
    noise = FixedLabels(frame.crowd, name="crowd")
    runs = nlib.study(pets, 4, noise=["uniform", noise], rates=[0, 0.1, 0.3], repeats=2, max_epochs=1, progress=False)
    assert runs.noise.value_counts().to_dict() == {"uniform": 6, "crowd": 2}
    assert runs.rate[runs.noise == "crowd"].tolist() == pytest.approx([20 / 99] * 2)
    labels = nlib.labels(pets, noise, repeat=1)
    assert labels.label.tolist() == frame.crowd[pets.source_rows[labels.row]].tolist()


def test_the_key_holds_the_labels_alone(frame, pets):
    def get_key(labels, **settings):
        return expand_grid(pets, noise=FixedLabels(labels), **settings)[0].key

    assert get_key(frame.crowd) == get_key(frame.crowd.drop(5).tolist(), rates=0.7) != get_key(["cat"] * 99)
    assert get_key(frame.kind) == expand_grid(pets, rates=0)[0].key


@pytest.mark.parametrize(
    ("labels", "pattern"),
    [(["cat"] * 98, r"99.*\(98,\)"), ([0, 1] * 50, "0, which is no class"), (["cat"] * 98 + [None], "index 98")],
)
def test_invalid_labels_are_named(pets, labels, pattern):
    with pytest.raises(InvalidParameterError, match=f"'crowd'.*{pattern}"):
        nlib.study(pets, noise=FixedLabels(labels, "crowd"))
