"""The text of cells: which words mark an empty cell, and which spellings are one word."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlib.datasets.tabular.schema import CellFormat

MISSING_MARKERS = (
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "null",
    "?",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
)
MAX_CODE_LENGTH = 2  # in so short a code, as in Aa and AA, letter case may be all that matters
FRACTION, ZERO_FRACTION = re.compile(r"[-+]?\d*\.\d*[1-9]\d*"), re.compile(r"^([-+]?\d+)\.0*$")


class Words(NamedTuple):
    """A column as words."""

    codes: np.ndarray  # [row_count]: indices into `levels`; -1 for an empty cell
    levels: list[str]  # each word's most frequent spelling, in an order that ignores letter case
    merged: list[list[str]]  # the spellings of each word that has several
    unmerged: list[list[str]]  # levels that differ in letter case only
    markers: list[str]  # the words that were read as empty cells
    ambiguous_markers: list[str]  # the levels that could be such words


def normalize_cell(cell: object) -> str:
    """Return the text of `cell` in Unicode NFC, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFC", format_cell(cell)).split())


def format_cell(cell: object) -> str:
    """Return the text of `cell` as written: "" for a null, and "3" for the float 3.0."""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)


def fold_word(word: str) -> str:
    """Return the comparison key of `word`, which Yes, YES and "yes." share."""
    return re.sub(r"(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", normalize_cell(word))).casefold()


def strip_zero_fraction(word: str) -> str:
    """Return "3" for the `word` "3.0", and any word that is not such a number unchanged."""
    return ZERO_FRACTION.sub(r"\1", word)


def factorize_text(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return an index [row_count] into the distinct texts of `column`, and those texts. A null cell has ""."""
    # As objects, True and 1 would be one value, and "1" and 1 two.
    codes, values = pd.factorize(column.map(format_cell) if column.dtype == object else column, use_na_sentinel=False)
    return codes, [format_cell(value) for value in values.tolist()]


def parse_words(column: pd.Series, cell_format: CellFormat, markers: Collection[str] = ()) -> Words:
    """Group the spellings in `column` into words under `cell_format`. `markers` also mark an empty cell."""
    codes, spellings = factorize_text(column)
    texts = [normalize_cell(spelling) for spelling in spellings]
    detected_markers, ambiguous_markers = _find_markers(set(texts), cell_format.missing)
    empty_texts = {"", *detected_markers, *markers}
    indices_by_frequency = [
        n for n in np.argsort(-np.bincount(codes), stable=True).tolist() if texts[n] not in empty_texts
    ]

    merge_spellings = cell_format.merge_spellings
    # pandas writes 1 as 1.0 beside an empty cell. But beside 250.1, the codes 250 and 250.0 differ.
    if not any(FRACTION.fullmatch(text) for text in texts):
        integers = {strip_zero_fraction(texts[index]): texts[index] for index in reversed(indices_by_frequency)}
        texts = [integers.get(strip_zero_fraction(text), text) for text in texts]
    variants = defaultdict(list)
    for index in indices_by_frequency:
        variants[fold_word(texts[index])].append(index)
    if merge_spellings is None and is_case_significant([texts[n] for n in indices] for indices in variants.values()):
        is_mergeable = dict.fromkeys(variants, False)
    else:
        is_mergeable = {
            key: bool(merge_spellings) or len(key) > MAX_CODE_LENGTH or key in ("no", "ok") for key in variants
        }

    levels, merged, unmerged = list[str](), [], []
    level_indices = np.full(len(spellings), -1)
    for key in sorted(variants):
        indices_by_level = defaultdict(list)
        for index in variants[key]:
            text = texts[variants[key][0] if is_mergeable[key] else index]
            level = spellings[index] if merge_spellings is False else text
            indices_by_level[level].append(index)
        for level in sorted(indices_by_level):
            level_indices[indices_by_level[level]] = len(levels)
            levels.append(level)
        merged += [[spellings[n] for n in indices] for indices in indices_by_level.values() if len(indices) > 1]
        if len(indices_by_level) > 1:
            unmerged.append(sorted(indices_by_level))
    return Words(level_indices[codes], levels, merged, unmerged, sorted(detected_markers), sorted(ambiguous_markers))


def is_case_significant(variant_lists: Iterable[Sequence[str]]) -> bool:
    """Whether the spellings in one of `variant_lists` differ by irregular letter case, as hid and hId do."""
    return any(
        len(set(variants)) > 1 and any(_get_case_style(word) == "irregular" for word in variants)
        for variants in variant_lists
    )


def _find_markers(texts: set[str], missing: Collection[str] | None) -> tuple[set[str], set[str]]:
    """(the texts that mark an empty cell, those that are written like the other words, as NA is beside EU)."""
    if missing is not None:
        keys = set(map(strip_zero_fraction, missing))
        return {text for text in texts if strip_zero_fraction(text) in keys}, set()
    markers = {text for text in texts if text.lower() in MISSING_MARKERS and not (text.isalpha() and text.istitle())}
    if not markers:
        return set(), set()
    words = {text for text in texts - markers if len(text) > 1 and text.lower() not in ("true", "false")}
    styles = set(map(_get_case_style, words)) & {"lower", "upper"}
    ambiguous = {marker for marker in markers if marker.isalpha() and _get_case_style(marker) in styles}
    return markers - ambiguous, ambiguous


def _get_case_style(word: str) -> str:
    if word.islower() or word.isupper():
        return "lower" if word.islower() else "upper"
    is_regular = all(token[1:] == token[1:].lower() or token.isupper() for token in re.split(r"\W", word))
    return "regular" if is_regular else "irregular"
