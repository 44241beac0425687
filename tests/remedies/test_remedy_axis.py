"""`remedy` as an axis of a study."""

import pytest

import nlib
from nlib.remedies.remedy import REMEDIES
from nlib.studies.grid import expand_grid


@pytest.mark.slow
def test_all_remedies_get_the_same_noisy_labels(blobs):
    runs = nlib.study(
        blobs, 16, noise=["uniform", "dilution"], rates=0.3, remedy=REMEDIES, repeats=1, max_epochs=12, progress=False
    )
    assert runs.key.is_unique and (runs.groupby("noise").flipped.nunique() == 1).all()
    assert (runs.test_accuracy > 0.9).all() and runs.val_accuracy.map(tuple).nunique() > len(REMEDIES)


def test_the_dropout_remedy_has_the_same_key_as_the_dropout_setting(blobs):
    assert expand_grid(blobs, remedy="dropout")[0].key == expand_grid(blobs, dropout=0.5)[0].key
