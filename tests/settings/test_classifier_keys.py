"""The key of a classifier's run, and the validation of `classifiers`."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nlib
from nlib.exceptions import InvalidParameterError
from nlib.studies.grid import expand_grid


def test_the_key_depends_on_every_classifier_parameter_and_on_the_data(table):
    priors = np.full(2000, 1 / 2000)
    classifiers = [
        GaussianNB(),
        GaussianNB(priors=priors),
        GaussianNB(priors=priors + (np.arange(2000) == 1000)),  # an element that repr omits
        KNeighborsClassifier(weights=lambda distances: distances),
        KNeighborsClassifier(weights=lambda distances: -distances),
        make_pipeline(StandardScaler(), GaussianNB()),
        make_pipeline(StandardScaler(with_std=False), GaussianNB()),
    ]
    specs = expand_grid(table, None, rates=0, repeats=1, classifiers=classifiers)
    assert len({spec.key for spec in specs}) == len(classifiers)
    assert specs[0].key != expand_grid(replace(table, y=table.y[::-1]), None, classifiers=classifiers[0])[0].key


@pytest.mark.parametrize("value", [Ridge(), GaussianNB, "svm"])
def test_anything_but_a_classifier_instance_is_rejected(table, value):
    with pytest.raises(InvalidParameterError, match="classifiers"):
        nlib.study(table, classifiers=value)
