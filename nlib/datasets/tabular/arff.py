"""An ARFF file as a table of strings: comma-separated rows below a list of attributes.

SciPy's reader refuses string attributes and non-ASCII labels, guesses quoting from one row, and ignores extra cells.
"""

import re

import pandas as pd

from nlib.datasets.limits import validate_shape
from nlib.datasets.tabular.delimited import STRING
from nlib.datasets.tabular.source import SourceTable
from nlib.exceptions import InvalidDataError

ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.+)""", re.IGNORECASE)
CELL = re.compile(r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|%.*|([^,\t\s%][^,\t%]*)""")


def parse_arff(file_name: str, text: str) -> SourceTable:
    """Return the rows of `text`, indexed by line number. `file_name` is used in error messages."""
    lines = {
        number: line.strip() for number, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "%")
    }
    data_line = next((number for number, line in lines.items() if line.lower().startswith("@data")), 0)
    attributes = [match for n, line in lines.items() if n < data_line and (match := ATTRIBUTE.fullmatch(line))]
    if not attributes:
        raise InvalidDataError(f"{file_name} is not an ARFF file: it needs @attribute lines, then @data")
    validate_shape(file_name, len(lines), len(attributes))

    types = dict(enumerate(match[4] for match in attributes))
    nominal_values = {
        index: set(_split_cells(text[1:].rpartition("}")[0])) for index, text in types.items() if text[0] == "{"
    }
    rows = {}
    for number, line in lines.items():
        if number <= data_line:
            continue
        if line.startswith("{"):
            raise InvalidDataError(
                f"line {number} of {file_name} is a sparse row; save the file as dense ARFF or as CSV"
            )
        cells = _split_cells(line)
        if len(cells) != len(attributes):
            raise InvalidDataError(
                f"line {number} of {file_name} has {len(cells)} cells for {len(attributes)} attributes"
            )
        for index, values in nominal_values.items():
            if cells[index] is not None and cells[index] not in values:
                raise InvalidDataError(
                    f"line {number} of {file_name} holds {cells[index]!r}, which its attribute does not declare"
                )
        rows[number] = cells

    frame = pd.DataFrame(list(rows.values()), list(rows), range(len(attributes)), dtype=STRING)
    frame = frame.astype(dict.fromkeys(nominal_values, "category"))
    return SourceTable(frame.set_axis([match[1] or match[2] or match[3] for match in attributes], axis=1), ".")


def _split_cells(line: str) -> list[str | None]:
    """The cells before any comment, with None for an unquoted question mark."""
    matches = [match for match in CELL.finditer(line) if match.lastindex]
    cells = [match[3].strip() if match[3] else re.sub(r"\\(.)", r"\1", match[1] or match[2] or "") for match in matches]
    return [None if match[0].strip() == "?" else cell for match, cell in zip(matches, cells, strict=True)]
