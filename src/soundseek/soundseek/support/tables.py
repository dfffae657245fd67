"""CSV indexes of recordings, as spreadsheets save them."""

import csv
import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from soundseek.errors import InputError
from soundseek.support.files import within_limit

MAX_MB = 50
_ALIKE_RATIO = 0.85  # of difflib: above it, one name is taken for a slip of another
_UNITS = re.compile(r"(_?(angle|deg|degs|degrees|rad|radians)|_(in|ft|m|cm|mm|metres|meters|s|ms))+$")


class Row:
    def __init__(self, path: Path, line: int, cells: dict[str, str], decimal_comma: bool) -> None:
        self._path, self._line, self._cells, self._decimal_comma = path, line, cells, decimal_comma

    def text(self, column: str) -> str:
        return self._cells.get(column, "")

    def file(self) -> Path:
        return self._path.parent / self.text("file").replace("\\", "/")

    def number(self, column: str, default: float | None = None) -> float:
        if column not in self._cells:
            alike = [name for name in self._cells if _is_alike(_quantity(name), _quantity(column))]
            if alike or default is None:
                advice = f". Rename {alike[0]}, if it is in that unit" if alike else ""
                raise InputError(self._path, f"it has no column {column}{advice}")
        text = self.text(column)
        if not text and default is not None:
            return default
        try:
            value = float(
                (text.replace(",", ".") if self._decimal_comma else text).replace("\N{MINUS SIGN}", "-")
            )
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(self._path, f"line {self._line}: {column} is {text!r}, which is not a number")
        return value


def _quantity(column: str) -> str:
    """A column's name less its unit."""
    return _UNITS.sub("", column)


def _is_alike(given: str, wanted: str) -> bool:
    """Whether a name is the wanted one, shortened or mistyped. A default would then hide its values."""
    return (len(given) > 1 and wanted.startswith(given)) or SequenceMatcher(
        None, given, wanted
    ).ratio() > _ALIKE_RATIO


def read_index(path: Path, columns: Sequence[str], limit_mb: int = MAX_MB) -> list[Row]:
    """The rows below the header, which is the first line that names all of `columns`."""
    try:
        lines = within_limit(path, limit_mb).read_text("utf-8-sig").splitlines()
        for delimiter in ",;\t":
            table = [
                [cell.strip() for cell in row]
                for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
            for start, row in enumerate(table):
                if set(columns) <= set(
                    header := ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in row]
                ):
                    return _rows(path, table, start, header, delimiter != ",")
    except (UnicodeError, csv.Error) as error:
        raise InputError(path, "it is not CSV text in UTF-8. Save it as 'CSV UTF-8'") from error
    raise InputError(path, f"it needs a header with the columns {', '.join(columns)}")


def read_recordings(folder: Path, limit: int) -> list[Row]:
    """The rows of a folder's index.csv, each of which names a file."""
    index = folder / "index.csv"
    rows = read_index(index, ("file",))
    if len(rows) > limit:
        raise InputError(index, f"it lists {len(rows):,} recordings, and the limit is {limit:,}")
    return rows


def _rows(
    path: Path, table: list[list[str]], start: int, header: list[str], decimal_comma: bool
) -> list[Row]:
    rows = []
    for line, cells in enumerate(table[start + 1 :], start + 2):
        if any(cells[len(header) :]):
            raise InputError(path, f"line {line} has more cells than the header. Is there a decimal comma?")
        if any(cells):
            rows.append(Row(path, line, dict(zip_longest(header, cells, fillvalue="")), decimal_comma))
    if not rows:
        raise InputError(path, "it lists no recording")
    return rows
