"""Assign the settings that vary in a run table to curves and panels, so that only repeats and seeds are averaged."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import pandas as pd

from nlib.exceptions import InvalidParameterError
from nlib.plotting.text import format_setting_value, parse_numbers
from nlib.settings import NEUTRAL

MAX_PANEL_CURVE_COUNT = 7
MAX_PANEL_COUNT = MAX_CURVE_COUNT = 24
CONDITION_COLUMNS = ["dataset", "data", "noise", "pairs", "rate"]
PRIMARY_COLUMNS = ["dataset", "noise", "model", "hidden", "activation", "remedy", "optimizer"]
CLASSIFIER_COLUMNS = [*CONDITION_COLUMNS, "model", "scaling", "validation"]
PROTOCOL_COLUMNS = ["scaling", "max_epochs", "patience", "batch_size", "learning_rate", "validation"]

type Settings = tuple[tuple[str, str], ...]  # (column, value) pairs; the value "" means not applicable


class Layout(NamedTuple):
    """The curves in legend order, and each panel's settings with the row positions of each of its curves."""

    curves: list[Settings]
    panels: list[tuple[Settings, dict[Settings, list[int]]]]


def create_layout(runs: pd.DataFrame, by: str | None, panels: Sequence[str] | None, is_rate_axis: bool) -> Layout:
    """Group `runs` by every setting that varies, starting with the columns `by` and `panels`."""
    given = list(dict.fromkeys([*([by] if by else []), *(panels or [])]))
    table = _tabulate_settings(runs, given)
    columns = _find_varying_columns(table.drop(columns=["rate"] if is_rate_axis else []), given)
    if by:
        curve_columns = [by]
    elif panels is None:
        curve_columns = _select_curve_columns(table, columns)
    else:
        curve_columns = columns[len(given) :]
    if curve_columns and "model" in table and table[curve_columns].eq("").all(axis=1).any():
        curve_columns = list(dict.fromkeys(["model", *curve_columns]))
    panel_columns = [column for column in columns if column not in curve_columns]
    curves, panel_list = _list_combinations(table, curve_columns), _list_combinations(table, panel_columns)
    # A model to which a panel's column does not apply is drawn in each such panel, and has no panel of its own.
    defined = [{pair for pair in panel if pair[1]} for panel in panel_list]
    panel_list = [
        panel
        for panel, pairs in zip(panel_list, defined, strict=True)
        if len(pairs) == len(panel) or not any(pairs < other for other in defined)
    ]
    _validate_counts(len(curves), curve_columns, len(panel_list), panel_columns)
    layout = Layout(curves, [])
    for panel in panel_list:
        rows = table
        for column, value in panel:
            rows = rows[rows[column].isin([value, ""])]
        masks = {curve: rows[curve_columns].eq([value for _, value in curve]).all(axis=1) for curve in curves}
        items = [(curve, _deduplicate_runs(runs, rows.index[mask])) for curve, mask in masks.items() if mask.any()]
        size = ceil(len(items) / ceil(len(items) / MAX_PANEL_CURVE_COUNT))
        for start in range(0, len(items), size):
            suffix = (("part", str(start // size + 1)),) if size < len(items) else ()
            layout.panels.append((panel + suffix, dict(items[start : start + size])))
    _validate_counts(len(curves), curve_columns, len(layout.panels), panel_columns)
    return layout


def extract_baseline(curves: list[Settings]) -> tuple[Settings, list[Settings]]:
    """Return the values that most `curves` share, and each curve without them. Under three columns, none are shared."""
    counts = Counter(pair for curve in curves for pair in curve if pair[1] and pair[0] != "model" and len(curve) > 2)
    baseline = tuple(pair for pair, count in counts.items() if count > len(curves) / 2)
    differences = [tuple(pair for pair in curve if pair not in baseline) for curve in curves]
    return baseline, [curve or (("model", "baseline"),) for curve in differences] if baseline else curves


def _tabulate_settings(runs: pd.DataFrame, given: list[str]) -> pd.DataFrame:
    """Return the setting columns as text, indexed by row position. A clean run is repeated for each noise."""
    # Of two columns that vary together, the earlier one gives the label.
    names = [*CONDITION_COLUMNS, *PRIMARY_COLUMNS, *PROTOCOL_COLUMNS, *(name for name in NEUTRAL if name != "stopping")]
    runs = runs.reset_index(drop=True)
    table = pd.DataFrame({name: _format_column(runs[name]) for name in dict.fromkeys(names + given) if name in runs})
    is_module = table.get("initialization", pd.Series("", table.index)) == "module"
    table.loc[is_module, table.columns.intersection(["initialization"])] = ""
    if {"model", "hidden"} <= set(table):
        classifiers = table[(table.hidden == "") & ~is_module]  # their rows hold defaults that they do not use
        for name in table.columns.intersection(names).difference(CLASSIFIER_COLUMNS):
            table.loc[classifiers.index[classifiers.groupby("model")[name].transform("nunique") == 1], name] = ""
    is_clean = (table.noise == "none") & (table.rate == "0")
    shared = [name for name in table if name not in ("noise", "pairs", "rate")] or ["constant"]
    table = table.assign(constant="")
    noises = table[~is_clean].drop(columns="rate").drop_duplicates()
    clean = table.loc[is_clean, [*shared, "rate"]].reset_index().merge(noises, "left", shared).set_index("index")
    return pd.concat([table[~is_clean], clean.fillna({"noise": "none"}).fillna("")]).drop(columns="constant")


def _format_column(values: pd.Series) -> pd.Series:
    default = "None" if values.name == "patience" else format_setting_value(NEUTRAL.get(str(values.name), ""))
    return (
        values.astype(object).map(format_setting_value, na_action="ignore").astype(object).fillna(default).astype(str)
    )


def _count_combinations(table: pd.DataFrame, columns: list[str]) -> int:
    return len(table[columns].drop_duplicates()) if columns else 1


def _find_varying_columns(table: pd.DataFrame, given: list[str]) -> list[str]:
    """Return `given`, then each column that earlier ones do not determine. A primary column is compared to `given`."""
    table, columns = table.drop_duplicates(), list(given)
    for name in table.columns.drop(given):
        is_primary = name in PRIMARY_COLUMNS and len(set(table[name]) - {""}) > 1
        earlier = given if is_primary else columns
        if _count_combinations(table, [*earlier, name]) > _count_combinations(table, earlier):
            columns.append(name)
    return columns


def _select_curve_columns(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Return the column with most values, and those that would leave panels incomplete. Conditions come last."""
    candidates = [name for name in columns if name not in CONDITION_COLUMNS]
    candidates = candidates or [name for name in columns if name not in ("dataset", "data")] or columns
    selected: list[str] = []
    for name in sorted(candidates, key=lambda name: -table[name].nunique()):
        count = _count_combinations(table, [*selected, name])
        is_crossed = count == _count_combinations(table, selected) * table[name].nunique()
        if not selected or (not is_crossed and count <= 2 * MAX_PANEL_CURVE_COUNT - 2):
            selected.append(name)
    return [name for name in columns if name in selected]


def _list_combinations(table: pd.DataFrame, columns: list[str]) -> list[Settings]:
    """Numeric values ascend, and other values keep their order in `table`."""
    ranks: dict[tuple[str, object], int] = {}
    for name in columns:
        values = sorted(table[name].unique(), key=lambda value: (not parse_numbers(value), parse_numbers(value)))
        ranks |= {(name, value): rank for rank, value in enumerate(values)}
    combinations = {tuple(zip(columns, row, strict=True)) for row in table[columns].to_numpy()}
    return sorted(combinations, key=lambda settings: [ranks[pair] for pair in settings])


def _deduplicate_runs(runs: pd.DataFrame, positions: pd.Index) -> list[int]:
    rows = runs.iloc[positions].set_axis(positions).drop_duplicates(["key", "rate"])
    conflicts = rows[rows.duplicated(rows.columns.intersection(["rate", "repeat", "seed"]))]
    if len(conflicts):
        names = conflicts.filter(["dataset", "model", "remedy", "noise", "rate", "repeat"]).to_dict("records")[0]
        raise InvalidParameterError(
            f"runs has different keys for the same settings ({', '.join(f'{k}={v!r}' for k, v in names.items())}): "
            "two different functions, models or data sets have one name; rename one, or filter runs"
        )
    return list(rows.index)


def _validate_counts(curve_count: int, curve_columns: list[str], panel_count: int, panel_columns: list[str]) -> None:
    if curve_count > MAX_CURVE_COUNT or panel_count > MAX_PANEL_COUNT:
        raise InvalidParameterError(
            f"runs needs {panel_count} panels for {panel_columns} and {curve_count} curves for {curve_columns}, but a "
            f"figure holds at most {MAX_PANEL_COUNT} panels and {MAX_CURVE_COUNT} curves; filter runs by these columns"
        )
