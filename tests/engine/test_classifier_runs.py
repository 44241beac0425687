"""scikit-learn classifiers as the models of a study."""

import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import nlib
from nlib.datasets.splitting import split_rows


@pytest.mark.slow
def test_classifiers_get_the_same_samples_and_labels_as_networks(table, tmp_path):
    settings = {"rates": [0, 0.3], "repeats": 1, "max_epochs": 2, "progress": False}
    classifiers = {"1-NN": KNeighborsClassifier(1), "tree": DecisionTreeClassifier()}
    runs = nlib.study(table, [4, 8], classifiers=classifiers, workers=2, store=tmp_path, **settings)
    assert runs.model.tolist() == ["mlp"] * 4 + ["1-NN"] * 2 + ["tree"] * 2
    assert (runs.groupby("rate").flipped.nunique() == 1).all()

    train_labels, test = nlib.labels(table, rate=0.3).query("part == 'train'"), split_rows(table, 0, 0, 0.1)[2]
    reference = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    reference.fit(table.x[train_labels.row], train_labels.label)
    assert runs.test_accuracy[5] == reference.score(table.x[test], table.y[test])

    tree_runs = nlib.study(table, None, classifiers=DecisionTreeClassifier(), **settings)
    assert tree_runs.model.tolist() == ["DecisionTreeClassifier()"] * 2
    assert tree_runs[["key", "confusion"]].to_numpy().tolist() == runs[["key", "confusion"]].to_numpy().tolist()[6:]
