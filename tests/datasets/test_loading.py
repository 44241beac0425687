"""`nlib.load` on arrays, NPZ files and torchvision data sets, and its validation of arguments."""

import sys

import numpy as np
import pandas as pd
import PIL.Image
import pyarrow as pa
import pytest
from torchvision import datasets, transforms

import nlib
from nlib.exceptions import InvalidDataError, InvalidParameterError


def test_digest_depends_on_content_only_and_arrays_are_read_only():
    x, y = np.arange(12).reshape(6, 2), ["b", "a"] * 3
    data = nlib.load((x, y))
    assert data.digest == nlib.load(pd.DataFrame(x * 1.0).assign(kind=y), target="kind").digest
    x[0, 0] = 99
    assert data.x[0, 0] == 0 and data.digest != nlib.load((x, y)).digest
    with pytest.raises(ValueError, match="read-only"):
        data.x[0, 0] = 1


@pytest.mark.parametrize(
    ("source", "target", "pattern"),
    [
        (([[1], [np.inf]], [0, 1]), None, "row 1, column 0"),
        (([[1], [2]], [0, None]), None, "row 1"),
        (([[1], [2]], [0]), None, "y .* 2 rows"),
        (([1, 2], [0, 1]), None, r"X .* \(2,\)"),
        (([[1], [1, 2]], [0, 1]), None, "of X"),
        (([["a"], ["b"]], [0, 1]), None, "X .*'a'"),
        (([[1], [2]], [[0], [0, 1]]), None, "of y"),
        (([[1], [2]], [{}, {}]), None, "y .*dict"),
        ([1, 2, 3], None, "item 0"),
        (pd.DataFrame({"a": [1], "b": [0]}), "c", "'c'"),
        (pd.DataFrame({"a": ["x"], "b": [0]}), "b", "no column"),
        (pd.DataFrame({"a": pd.array([b"\xff", b"a"], pd.ArrowDtype(pa.binary())), "b": [0, 1]}), "b", "'a'"),
    ],
)
def test_invalid_data_is_named_in_the_error(source, target, pattern):
    with pytest.raises(InvalidDataError, match=pattern):
        nlib.load(source, target)


@pytest.mark.parametrize(
    ("source", "options", "pattern"),
    [
        ("mnsit", {}, "'mnsit'.*'mnist'"),
        (5, {}, "source"),
        ("dna", {"task": "regression"}, "task"),
        ("dna", {"header": "yes"}, "header"),
        ((np.eye(2), [0, 1]), {"drop": "a"}, "drop"),
        ((np.eye(2), [0, 1]), {"groups": [0]}, "groups"),
        (pd.DataFrame({"a": [1]}), {}, "target"),
    ],
)
def test_invalid_parameter_is_named_in_the_error(source, options, pattern):
    with pytest.raises(InvalidParameterError, match=pattern):
        nlib.load(source, **options)


@pytest.mark.skipif(sys.version_info < (3, 13), reason="Python suggests keyword names since 3.13")
def test_unknown_keyword_error_names_the_function_and_the_nearest_keyword():
    with pytest.raises(TypeError, match=r"load\(\).*'categorial'.*'categorical'"):
        nlib.load("dna", categorial="a")


def test_arrow_list_column_is_excluded():
    embeddings = pd.array([[1], [2]], pd.ArrowDtype(pa.list_(pa.int8())))
    frame = pd.DataFrame({"embedding": embeddings, "site": ["east", "west"], "kind": ["a", "b"]})
    assert nlib.load(frame, "kind").notes == ("Left out, lists: embedding.",)
    assert frame.embedding.dtype == embeddings.dtype


def test_npz_files_are_read_and_never_unpickled(tmp_path):
    x, y = np.arange(24, dtype=np.uint8).reshape(6, 2, 2), np.arange(6) % 2
    np.savez(tmp_path / "a.npz", X=x, kind=y)
    np.savez(tmp_path / "b.npz", x_train=x, y_train=y, x_test=x[:2], y_test=y[:2])
    np.savez(tmp_path / "c.npz", X=x, y=y.astype(object))
    assert nlib.load(tmp_path / "a.npz", "kind").digest == nlib.load((x, y)).digest
    assert nlib.load(tmp_path / "b.npz").digest == nlib.load((x, y), test=(x[:2], y[:2])).digest
    for name, pattern in (("a.npz", "X, kind"), ("c.npz", "pickle")):
        with pytest.raises(InvalidDataError, match=pattern):
            nlib.load(tmp_path / name)


def test_torchvision_data_set_keeps_its_class_names(tmp_path):
    for index, name in enumerate(["cat", "cat", "dog"]):
        (tmp_path / name).mkdir(exist_ok=True)
        PIL.Image.new("RGB", (4 + index, 4), (index, 0, 0)).save(tmp_path / name / f"{index}.png")
    data = nlib.load(datasets.ImageFolder(tmp_path, transforms.Resize((2, 2))))
    assert data.has_images and data.classes == ("cat", "dog")
    assert (data.x.shape, data.x[:, 0].tolist(), data.y.tolist()) == ((3, 12), [0, 1, 2], [0, 0, 1])
    with pytest.raises(InvalidDataError, match="item 1"):
        nlib.load(datasets.ImageFolder(tmp_path))
