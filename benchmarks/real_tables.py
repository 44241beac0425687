"""Real data sets for the selector's benchmark, from scikit-learn, nlib and the R packages mlbench, caret and kernlab.

On Debian: apt-get install r-cran-mlbench r-cran-caret r-cran-kernlab. R_LIBS_SITE names another library directory.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import train_test_split

import nlib

MAX_TRAIN_ROWS = 2000


def read_r_objects(package, file_name):
    """Return the objects in the data file `file_name` of the R `package`, by name."""
    library_directory = Path(os.environ.get("R_LIBS_SITE", "/usr/lib/R/site-library"))
    return rdata.read_rda(library_directory / package / "data" / file_name, default_encoding="latin1")


def read_r_frame(package, file_name, target, ignored_columns=()):
    """Return (inputs, the column `target`) of the data frame in `file_name`, without `ignored_columns`."""
    frame = read_r_objects(package, file_name)[Path(file_name).stem].dropna(subset=target)
    return frame.drop(columns=[target, *ignored_columns]), frame[target]


def read_r_pair(file_name, inputs_name, target_name, transform=lambda target: target):
    """Return the objects `inputs_name` and `target_name` of caret's `file_name`, with `transform` on the target."""
    objects = read_r_objects("caret", file_name)
    return objects[inputs_name], transform(objects[target_name])


def load_builtin(name):
    """Return (inputs, target) of nlib's data set `name`."""
    data = nlib.load(name)
    return data.x, pd.Categorical(data.y) if data.classes else data.y


def load_cancer():
    """Return (inputs, target) of scikit-learn's breast cancer data."""
    x, y = load_breast_cancer(return_X_y=True)
    return x, pd.Categorical(y)


# name: loader of (inputs, target). A categorical target holds classes.
DEVELOPMENT_TABLES = {
    "german-credit": lambda: read_r_frame("caret", "GermanCredit.RData", "Class"),
    "sonar": lambda: read_r_frame("mlbench", "Sonar.rda", "Class"),
    "vehicle": lambda: read_r_frame("mlbench", "Vehicle.rda", "Class"),
    "spam": lambda: read_r_frame("kernlab", "spam.rda", "type"),
    "dna": lambda: load_builtin("dna"),
    "breast-cancer": load_cancer,
    "tecator": lambda: read_r_pair("tecator.RData", "absorp", "endpoints", lambda endpoints: endpoints[:, 1]),
    "blood-brain": lambda: load_builtin("blood-brain"),
    "diabetes": lambda: load_diabetes(return_X_y=True),
}
# No setting of the selector was tuned on these.
HELD_OUT_TABLES = {
    "ionosphere": lambda: read_r_frame("mlbench", "Ionosphere.rda", "Class"),
    "satellite": lambda: read_r_frame("mlbench", "Satellite.rda", "classes"),
    "musk": lambda: read_r_frame("kernlab", "musk.rda", "Class"),
    "mdrr": lambda: read_r_pair("mdrr.RData", "mdrrDescr", "mdrrClass"),
    "dhfr": lambda: read_r_frame("caret", "dhfr.RData", "Y"),
    "segmentation": lambda: read_r_frame("caret", "segmentationData.RData", "Class", ["Cell", "Case"]),
    "cox2": lambda: read_r_pair("cox2.RData", "cox2Descr", "cox2IC50", np.log),
    "ozone": lambda: read_r_frame("mlbench", "Ozone.rda", "V4"),
    "cars": lambda: read_r_frame("caret", "cars.RData", "Price"),
}
TABLES = DEVELOPMENT_TABLES | HELD_OUT_TABLES


@cache
def load_table(name):
    """Return (x, y) of `name` without duplicate rows or constant columns. Missing values become the median."""
    inputs, target = TABLES[name]()
    frame, target = pd.DataFrame(inputs).astype(float), pd.Series(target)
    y = target.cat.codes.to_numpy(int) if target.dtype == "category" else target.to_numpy(float)
    is_first_occurrence = ~frame.duplicated().to_numpy()
    return frame.fillna(frame.median()).loc[is_first_occurrence, frame.nunique() > 1].to_numpy(), y[is_first_occurrence]


def split_table(name, seed):
    """Return (x, x_test, y, y_test) of `name` for `seed`: 70% of the rows train, up to MAX_TRAIN_ROWS."""
    x, y = load_table(name)
    train_size = min(MAX_TRAIN_ROWS, int(0.7 * len(y)))
    return train_test_split(x, y, train_size=train_size, stratify=y if y.dtype.kind == "i" else None, random_state=seed)
