"""A sheet of an Excel or ODS workbook as a table."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from nlib.datasets import limits
from nlib.datasets.errors import convert_read_errors
from nlib.datasets.tabular.header import SAMPLE_ROW_COUNT, count_filled_cells, create_table, find_header, has_name
from nlib.datasets.tabular.options import TableOptions
from nlib.datasets.tabular.source import SourceTable, format_values
from nlib.exceptions import InvalidDataError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
ODS_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_spreadsheet(file: Path, options: TableOptions) -> SourceTable:
    """Read the sheet `options.sheet` of `file`, or else the only one that names the target, indexed by row number."""
    from python_calamine import CalamineWorkbook

    is_ods = file.suffix.lower() == ".ods"
    with convert_read_errors(file.name, "a spreadsheet"), CalamineWorkbook.from_path(file) as book:
        sheet_name = dict[object, str](enumerate(book.sheet_names)).get(options.sheet, options.sheet)  # by index too
        if sheet_name not in (None, *book.sheet_names):
            raise InvalidDataError(
                f"{file.name} has no sheet {options.sheet!r}, only {format_values(book.sheet_names)}"
            )
        names = book.sheet_names if sheet_name is None else [sheet_name]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names}
        samples = {name: sheets[name].to_python(skip_empty_area=False, nrows=SAMPLE_ROW_COUNT) for name in names}
    if not names:
        raise InvalidDataError(f"{file.name} has no sheets")
    nonempty = [name for name in names if any(map(count_filled_cells, samples[name]))]
    matches = [
        name
        for name in nonempty
        if options.header is False or any(has_name(row, options.target) for row in samples[name])
    ]
    if len(matches) > 1:
        raise InvalidDataError(f"sheets {format_values(matches)} could all hold the target; name one (--sheet)")
    name = (matches or nonempty or names)[0]
    header_index, sheet = find_header(file.name, samples[name], options), sheets[name]
    limits.validate_shape(file.name, sheet.total_height, sheet.total_width)

    with convert_read_errors(file.name, "a spreadsheet"):
        cells = np.array(sheet.to_python(skip_empty_area=False), object)
        merged_ranges = list(_read_ods_merged_ranges(file, name)) if is_ods else sheet.merged_cell_ranges
    cells[cells == ""] = None
    for (top, left), (bottom, _) in merged_ranges or ():  # only the first cell of a range holds its value
        if header_index < top < len(cells) and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    body = pd.DataFrame(cells, range(1, len(cells) + 1), dtype=object).iloc[header_index + 1 :].infer_objects()
    table = create_table(body, header_index, samples[name][header_index])
    if len(names) > 1:
        table.notes.append(f"Read the sheet {name!r}.")
    return table


def _read_ods_merged_ranges(file: Path, sheet_name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last (row, column) of each vertically merged range, which calamine reports for Excel only."""
    with zipfile.ZipFile(file) as archive, archive.open("content.xml") as content:
        row, is_selected = 0, False
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{ODS_NAMESPACE}table":
                is_selected = element.get(f"{ODS_NAMESPACE}name") == sheet_name
            elif event == "end" and element.tag == f"{ODS_NAMESPACE}table-row":
                column = 0
                for cell in element if is_selected else ():
                    if (height := int(cell.get(f"{ODS_NAMESPACE}number-rows-spanned", 1))) > 1:
                        yield (row, column), (row + height - 1, column)
                    column += int(cell.get(f"{ODS_NAMESPACE}number-columns-repeated", 1))
                row += int(element.get(f"{ODS_NAMESPACE}number-rows-repeated", 1)) if is_selected else 0
                element.clear()
