"""Lists that people keep in a spreadsheet and save as CSV: a manifest, a register, bearings."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.limits import bad_file, check_limit
from bearingdx.readers.text import tables

MAX_SHEET_BYTES = 2**25
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "-")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt)?[\W_]*", re.IGNORECASE)
_LISTED_LINES = 100


@dataclass(frozen=True)
class Row:
    """`cells` has every known column of the file, stripped. `decimal` is the mark that the file shows."""

    line: int
    cells: Mapping[str, str]
    decimal: str | None

    def number(self, column: str) -> float | None:
        cell = self.cells.get(column, "")
        if cell.casefold() in NO_VALUE:
            return None
        if self.decimal is None and tables.GROUPED.fullmatch(cell):
            problem = "which may be a fraction or a number of thousands. Write it with no thousands separator"
        elif math.isnan(number := tables.number(cell, self.decimal or ".")):
            problem = "but must be a number"
        else:
            return number
        raise InvalidInput(f"{column} is {cell[:40]!r}, {problem}.", field=column, got=cell[:40])

    def name(self, column: str) -> str | None:
        """A spreadsheet or pandas writes the name 6205 as 6205.0 where the column has empty cells."""
        return re.sub(r"^(\d+)[.,]0$", r"\1", self.cells.get(column, "")) or None

    def check_key(self, column: str) -> None:
        """For the cell that says what the row is about."""
        if not self.cells[column]:
            raise InvalidInput(f"{column} is empty.", field=column)
        if _TOTAL.fullmatch(self.cells[column]):
            raise InvalidInput("This looks like a total or a dividing line. Remove the row.", field=column)


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    ignored: list[str]
    """The headings that are no known column."""


def read_sheet(
    file: BinaryIO,
    columns: Sequence[str],
    *,
    required: Sequence[str],
    numeric: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Sheet:
    """The rows under the header, without empty rows, comments and repeats of the header.

    Only letters and digits count in a heading, so `Sample rate (Hz)` is the column `sample_rate_hz`.
    """
    check_limit(file.seek(0, 2), MAX_SHEET_BYTES, "bytes")
    with tables.open_text(file, MAX_SHEET_BYTES) as text:
        lines = text.read().split("\n")
    known = {_key(name): column for name, column in ({c: c for c in columns} | dict(aliases or {})).items()}
    skipped, separator, headings = _header(lines, known, required)
    keys = list(map(_key, headings))
    outranked = {key for key, column in known.items() if key != _key(column) and _key(column) in keys}
    header = [None if key in outranked else known.get(key) for key in keys]  # An alias gives way to the name.
    if twice := [column for column in columns if header.count(column) > 1]:
        raise bad_file(f"It has two columns named {twice[0]}. Remove one.")

    table, too_wide = {}, []
    comment = "# " if len(required) == 1 else "#"  # Where one cell is a whole row, `#3 pump` is a row.
    for line, raw in tables.rows(lines, separator, skipped, strict=True):
        cells = [cell.replace("\xa0", " ") for cell in raw]
        if not any(cells) or cells == headings or (cells[0].startswith(comment) and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            too_wide.append(str(line))
        cells += [""] * len(header)
        table[line] = {column: cell for column, cell in zip(header, cells, strict=False) if column}
    if too_wide:
        raise bad_file(
            f"There are more cells than the header has on line {', '.join(too_wide[:20])}. "
            f"Put quotes round a value with {separator!r}."
        )
    decimal = tables.decimal_mark(cells.get(column, "") for cells in table.values() for column in numeric)
    ignored = [heading for heading, column in zip(headings, header, strict=True) if heading and not column]
    return Sheet([Row(line, cells, decimal) for line, cells in table.items()], ignored)


def refusal(faults: Mapping[int, str]) -> InvalidInput:
    """Of a whole sheet, for what is wrong on each of these lines."""
    lines = sorted(faults)[:_LISTED_LINES]
    more = [f"And {len(faults) - len(lines):,} more."] * (len(faults) > len(lines))
    summary = f"Nothing was changed. Correct {'this line' if len(faults) == 1 else 'these lines'}:"
    return InvalidInput("\n".join([summary, *map(faults.__getitem__, lines), *more]), field="file", got=lines)


def _header(
    lines: list[str], known: Mapping[str, str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The last line, the separator and the cells of the first row that names the most columns."""
    best, most = None, 0
    head = [line[: tables.MAX_LINE_CHARACTERS] for line in lines[: tables.MAX_HEADER_LINES]]
    for start in range(len(head)):
        for separator in tables.SEPARATORS:
            length, headings = next(tables.rows(head[start : start + 20], separator))  # Some are wrapped.
            found = {known.get(_key(heading)) for heading in headings}
            is_title = separator == " " and None in found
            if found.issuperset(required) and len(found - {None}) > most and not is_title:
                best, most = (start + length, separator, headings), len(found - {None})
        if best and most > 1:
            break
    if best is None:
        raise bad_file(
            f"It has no header row with {' and '.join(required)}. "
            f"The columns are: {', '.join(dict.fromkeys(known.values()))}."
        )
    return best


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
