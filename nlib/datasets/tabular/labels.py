"""A table's target: classes that keep their identity and spelling, or a continuous value."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nlib.datasets.tabular.cells import factorize_text, is_case_significant, parse_words
from nlib.datasets.tabular.numeric import PLACEHOLDERS, Numbers, parse_numbers, validate_numbers
from nlib.datasets.tabular.schema import CellFormat
from nlib.datasets.tabular.source import describe_spellings, format_values
from nlib.datasets.targets import AmbiguousTaskError, infer_task, is_categorical
from nlib.exceptions import InvalidDataError

ZERO_PADDED = re.compile(r"\s*0\d")
# A number that loses no digit when it is stored as one, or NumPy's own text form of it.
PLAIN_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.0|\.\d*[1-9])?|\d\.\d+e[-+]\d+)")
MIN_USUAL_CLASS_SIZE = 2  # beside a larger class, one of a single row is noted


class Target(NamedTuple):
    """The result of `parse_target`."""

    values: np.ndarray  # [total row count]: class indices or measurements; NaN where a row has no target
    classes: tuple[Any, ...]  # empty for a continuous target
    names: tuple[str, ...]  # each class as the source spells it
    notes: list[str]


def parse_target(columns: Sequence[pd.Series], formats: Sequence[CellFormat], task: str, is_typed: bool) -> Target:
    """Parse the target `columns` of the training table and any test table as one, each under its entry in `formats`.

    `task` is as in `nlib.load`, and `is_typed` as in `SourceTable`.
    """
    name = str(columns[0].name)
    parsed_columns = [parse_numbers(column, cell_format) for column, cell_format in zip(columns, formats, strict=True)]
    values, is_word, is_ambiguous = map(np.concatenate, zip(*(parsed[:3] for parsed in parsed_columns), strict=True))
    markers = sorted({marker for parsed in parsed_columns for marker in parsed.markers})
    numbers = Numbers(values, is_word, is_ambiguous, markers)

    if task == "auto" and numbers.is_numeric and not is_categorical(columns[0]):
        for column, parsed in zip(columns, parsed_columns, strict=True):
            validate_numbers(column, parsed, "; if the values are classes, set task (--task) to 'classification'")
        distinct_values = np.unique(values[~np.isnan(values)])
        task = infer_task(distinct_values) or ""
        are_integers = not (distinct_values % 1).any()
        if task == "regression" and are_integers and any(map(ZERO_PADDED.match, factorize_text(columns[0])[1])):
            task = ""  # as postal codes are
        if not task:
            raise AmbiguousTaskError(f"the target {name!r}", distinct_values)
    if task == "regression":
        for column, parsed in zip(columns, parsed_columns, strict=True):
            validate_numbers(column, parsed, "; task='regression' needs a target of numbers")
        return Target(values, (), (), _describe_markers(name, numbers.markers))
    return _parse_labels(name, columns, numbers, formats[0], is_typed)


def _parse_labels(
    name: str, columns: Sequence[pd.Series], numbers: Numbers, cell_format: CellFormat, is_typed: bool
) -> Target:
    # As objects, the labels of an integer column and a float column stay as they are.
    cells = columns[0] if len(columns) == 1 else pd.concat([column.astype(object) for column in columns])
    if cell_format.missing is None and is_categorical(columns[0]):
        cell_format = cell_format._replace(missing=())  # its classes are declared
    # Among numbers, "NA" and "-" leave no doubt. But "none" may be a class beside 2 and 4.
    is_numeric = cell_format.missing is None and numbers.is_numeric and not numbers.is_word.any()
    markers = [word for word in numbers.markers if is_numeric and not (word.isalpha() and word.lower() in PLACEHOLDERS)]
    words = parse_words(cells, cell_format, markers)
    if not is_typed and (ambiguous := [word for word in words.ambiguous_markers if word not in markers]):
        raise InvalidDataError(
            f"the label {ambiguous[0]!r} in column {name!r} may be a class or mark an empty cell; set missing=[] "
            f"(--missing with no word) to keep it, or missing={ambiguous[0]!r} (--missing {ambiguous[0]}) to drop it"
        )
    if cell_format.merge_spellings is None and words.unmerged and not is_case_significant(words.unmerged):
        raise InvalidDataError(
            f"the labels {format_values(words.unmerged[0])} in column {name!r} differ only in case; "
            "set merge_spellings=True (--merge-spellings) if they are one class, or False (--no-merge-spellings) if not"
        )

    # Each class's first row with its usual spelling.
    text_codes = factorize_text(cells)[0]
    rows = pd.Series(np.bincount(text_codes)[text_codes]).groupby(words.codes).idxmax().drop(-1, errors="ignore")
    level_values = numbers.values[rows.to_numpy()]
    order = np.arange(len(rows)) if np.isnan(level_values).any() else np.argsort(level_values, stable=True)
    names = [words.levels[index] for index in order]
    classes = cells.iloc[rows.to_numpy()[order]].tolist()
    is_mixed = cells.dtype == object and len({isinstance(cell, str) for cell in cells[words.codes >= 0]}) > 1
    if not is_typed or is_mixed:
        classes = _convert_labels(names)
    elif all(isinstance(label, float) and label.is_integer() for label in classes):
        classes = list(map(int, classes))

    notes = _describe_markers(name, sorted({*words.markers, *markers})) + describe_spellings(name, words)
    is_duplicate = pd.Series(level_values[order]).dropna().duplicated(keep=False)
    if equal_labels := [names[index] for index in np.flatnonzero(is_duplicate)]:
        notes.append(f"In {name}, labels that are equal as numbers stay apart: {format_values(equal_labels)}.")
    if is_mixed:
        notes.append(f"In {name}, a number and the same number as text are one label.")
    indices = np.append(np.argsort(order), np.nan)[words.codes]
    sizes = np.bincount(words.codes[words.codes >= 0], minlength=len(order))
    if len(singletons := np.flatnonzero(sizes == 1)) and sizes.max() > MIN_USUAL_CLASS_SIZE:
        labels = format_values([words.levels[index] for index in singletons])
        notes.append(f"In {name}, classes of a single row, which may be typing errors or headings: {labels}.")
    return Target(indices, tuple(classes), tuple(names), notes)


def _convert_labels(names: list[str]) -> list[Any]:
    """Booleans or numbers, if every label is one and nothing of its spelling is lost; otherwise the text."""
    labels: list[Any] = list(names)
    if all(name.lower() in ("true", "false") for name in names):
        labels = [name.lower() == "true" for name in names]
    elif all(map(PLAIN_NUMBER.fullmatch, names)):
        labels = [int(name) if name.lstrip("+-").isdigit() else float(name) for name in names]
        labels = list(map(int if all(label.is_integer() for label in labels) else float, labels))
    return labels if len(set(labels)) == len(names) else list(names)


def _describe_markers(name: str, markers: list[str]) -> list[str]:
    return [f"In {name}, read as no target: {format_values(markers)}."] if markers else []
