"""Finding the table in a logger's or a spreadsheet's export, from its first lines."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from statistics import median_low

import numpy as np

from bearingdx.readers import names
from bearingdx.readers.columns import HEAD_POINTS, Column
from bearingdx.readers.limits import MAX_CHANNELS, bad_file, check_limit
from bearingdx.readers.text import tables
from bearingdx.readers.text.stamps import STAMP, UNMARKED, seconds_of_day
from bearingdx.readers.text.tables import split
from bearingdx.readers.timing import is_ramp

NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity|∞|n/?a|null|none|#[\w/]+[!?]?)", re.IGNORECASE)

_NO_ROWS = "The file holds no signal: its first lines have no rows of numbers."
_STUDIED_ROWS = 64
_LONGEST_VALUE = 100
_TO_ONES = str.maketrans("23456789", "1" * 8)
_DRESSED_NUMBER = re.compile(r"\([\d.,]+\)|[\d.,]+-|[-+]?\d+([.,]\d+ ?| )[^\W\d]{1,3}(/s.{0,2})?")
_NAMES_ROW = re.compile(r"(legend|(channel )?names?|labels?):?", re.IGNORECASE)
_UNITS_ROW = re.compile(r"(y[ _]|vertical |engineering )?units?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The rows start after `skipped` lines and have up to `width` cells. `columns` leaves out text."""

    separator: str
    decimal: str
    skipped: int
    width: int
    columns: list[Column]
    """The source of each is its position."""
    preamble: list[str]
    tags: dict[int, str]
    """The positions and names of the text columns that say which sensor a row is of."""


def find_layout(lines: list[str]) -> Layout:
    filled = [line for line in lines if line.strip(' \t;,|"') and not line.startswith("#")]
    studied = filled[-_STUDIED_ROWS:]
    separator = _separator(filled)
    shape = _table_shape([split(line, separator) for line in studied])
    skipped = next((at for at, line in enumerate(lines) if _fits(split(line, separator), shape)), None)
    if skipped is None:
        raise bad_file(_NO_ROWS)
    last_two = [split(line, separator) for line in lines[:skipped][-2:]]
    if len(last_two) == 2 and _is_spoilt(last_two[0], last_two[1], shape):
        skipped -= 1
    rows = [split(line, separator) for line in lines[skipped : skipped + HEAD_POINTS + 1]]
    if _numbers_the_columns(rows):
        skipped, rows = skipped + 1, rows[1:]
    rows = [row + [""] * (len(shape) - len(row)) for row in rows if _fits(row, shape)]

    above = [split(line.lstrip("#% "), separator) for line in _unwrapped(lines[:skipped], separator)]
    headings, units, settings = _headings(above, shape)
    cells = [[row[at] for row in rows[:HEAD_POINTS]] for at in range(len(shape))]
    numeric = {at: list(filter(_looks_numeric, cells[at])) for at in _where(shape, "n")}
    decimal = _decimal(list(numeric.values()), separator)
    columns, tags = [], {}
    for at, name in enumerate(headings[: len(shape)]):
        if at in numeric:
            head = tables.numbers(numeric[at], decimal)
            columns.append(Column(name, at, head, units[at] or names.unit_in(name)))
        elif shape[at] == "s" and (":" in cells[at][0] or UNMARKED.fullmatch(cells[at][0])):
            head = seconds_of_day([cell.encode() for cell in cells[at]])
            columns.append(Column(name, at, head, "s", is_clock=True))
        elif names.TAG.fullmatch(names.words(name)):
            tags[at] = name
    width = max(len(headings), *map(len, rows))
    return Layout(separator, decimal, skipped, width, columns, lines[:skipped] + settings, tags)


def _unwrapped(lines: list[str], separator: str) -> list[str]:
    """The lines, joined where a wrapped heading spans several. A title's stray quote joins nothing."""
    within = f"[^\\n{separator}]"
    quoted = rf'(?<!{within})"[^"]*"(?!{within})'
    return re.sub(quoted, lambda cell: cell[0].replace("\n", " "), "\n".join(lines)).split("\n")


def _kind(cell: str) -> str:
    """n for a number, s for a time stamp, t for text, and a space for nothing."""
    if not cell:
        return " "
    # Only a zero differs from the other digits here, so the cells of a column come to a few forms.
    return "t" if len(cell) > _LONGEST_VALUE else _kind_of_form(cell.translate(_TO_ONES))


@lru_cache(maxsize=1024)
def _kind_of_form(cell: str) -> str:
    if STAMP.fullmatch(cell):
        return "s"
    # `0.5,0.25` is made of the same characters as a number, but is none with either mark.
    is_number = _looks_numeric(cell) and not all(np.isnan(tables.number(cell, mark)) for mark in ".,")
    return "n" if is_number or NOT_FINITE.fullmatch(cell) else "t"


def _looks_numeric(cell: str) -> bool:
    return bool(tables.NUMBER.fullmatch(cell) or tables.NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)))


def _shape(row: list[str]) -> str:
    return "".join(map(_kind, row)).rstrip()


def _table_shape(rows: list[list[str]]) -> str:
    """The kind of each column. A partly spoilt one stays a channel, lest another take its place."""
    rows = [row for row in rows if "n" in _shape(row)] or rows
    check_limit(max(map(len, rows)) - 1, MAX_CHANNELS, "channels")
    shape = ""
    for cells in zip_longest(*rows, fillvalue=""):
        dressed = {cell for cell in cells if _DRESSED_NUMBER.fullmatch(cell) and _kind(cell) == "t"}
        if len(dressed) > max(len(cells) // 8, 2):
            raise bad_file(
                f"Column {len(shape) + 1} has cells such as {min(dressed)[:40]!r}. Write plain numbers, with "
                "any sign in front and the unit in the header."
            )
        kinds = [_kind(cell) for cell in cells]
        shape += next((kind for kind in "snt" if 3 * kinds.count(kind) >= len(kinds)), " ")
    if "n" not in shape:
        raise bad_file("The file holds no signal: it has no column of numbers.")
    return shape.rstrip()


def _is_spoilt(heading: list[str], row: list[str], shape: str) -> bool:
    """Whether the row under a heading is the table's first, with a slip in it, such as `ca. 0.5`."""
    cells = [row[at][:_LONGEST_VALUE] for at in _where(shape, "ns") if at < len(row)]
    named = len(heading) == len(row) and set(_shape(heading)) == {"t"}
    numeric = "n" in _shape(cells) and all(re.search(r"(?<!\S)[-+]?\d[-\d.,: ]*$", cell) for cell in cells)
    return named and (numeric or _shape(row)[:1] == shape[0] == "s")


def _where(shape: str, kinds: str) -> list[int]:
    return [at for at, kind in enumerate(shape) if kind in kinds]


def _separator(lines: list[str]) -> str:
    """A tab also stands for no separator, where the rows have one cell."""
    studied = lines[-_STUDIED_ROWS:]
    shares = {separator: _share_of_values(studied, separator) for separator in tables.SEPARATORS}
    if not any(shares.values()):
        raise bad_file(_NO_ROWS)
    for separator in "\t;|":
        if shares[separator] and 2 * sum(separator in line.strip() for line in studied) > len(studied):
            return separator
    best = next(separator for separator, share in shares.items() if share >= 0.9 * max(shares.values()))
    return "," if best == "\t" and (_are_more_columns(lines) or _are_two_columns(lines)) else best


def _share_of_values(lines: list[str], separator: str) -> float:
    """The mean share of a line's cells that are numbers or time stamps.

    A line with no number counts for nothing: `10:00:01,512` as one stamp would leave no signal.
    """
    shapes = [_shape(split(line, separator)[:32]).replace(" ", "") for line in lines]
    share = sum(1 - shape.count("t") / len(shape) for shape in shapes if "n" in shape) / max(len(lines), 1)
    # Nearly any line splits at its spaces into a number or two, so that comes last unless it explains all.
    return share / 100 if separator == " " and all("t" in shape for shape in shapes) else share


def _fits(row: list[str], shape: str) -> bool:
    """Whether a row is one of the table's, though a cell may be empty or spoilt."""
    kinds = "".join(map(_kind, row))
    if len(kinds) < len(shape.rstrip("t ")) or (row and row[0].startswith("#") and kinds[0] == "t"):
        return False
    places = _where(shape, "ns")
    wrong = [at for at in places if kinds[at] not in (" ", shape[at])]
    has_number = any(kinds[at] == "n" for at in places)
    return has_number and places[0] not in wrong and 2 * len(wrong) < len(places)


def _are_two_columns(lines: list[str]) -> bool:
    """For rows such as `12,5`: two whole numbers, or one with a decimal comma?"""
    rows = [line.strip() for line in lines if _shape(split(line, ",")) == "nn" and "\t" not in line]
    if 4 * len(rows) < len(lines) - _STUDIED_ROWS or not rows:
        return False
    if any(re.match(r"-0,|[-+]?\d+,(0\d|\d+[eE])", row) for row in rows):
        return False
    if any(_kind(row) == "t" for row in rows):
        return True
    start = [line.strip() for line in lines].index(rows[0])
    if start and _shape(split(lines[start - 1], ",")) == "tt":
        return True
    # A spreadsheet writes 12,0 as 12.
    if 32 * sum(_shape(split(line, ",")) == "n" for line in lines[start:-1]) > len(rows):
        return False
    if is_ramp(np.array([float(row.partition(",")[0]) for row in rows])):
        return True
    # One cell above them settles nothing: it may be a title as well as a heading.
    raise bad_file(
        f"A row such as {rows[0][:40]!r} may be two columns, or one number with a decimal comma. "
        "If two, name both in a header row. If one, use decimal points."
    )


def _are_more_columns(lines: list[str]) -> bool:
    """For rows such as `512,498,612`: counts on three axes, or one number in groups of thousands?"""
    width = median_low(len(split(line, ",")) for line in lines[-_STUDIED_ROWS:])
    if width < 3:
        return False
    rows = [split(line, ",") for line in lines]
    if any(_shape(row) == "t" * width for row in rows):
        return True
    # One group of thousands in ten starts with a zero.
    return not any(re.match(r"0\d", cell) for row in rows if len(row) == width for cell in row)


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, and people head them 1, 2, 3."""
    first, *others = rows
    labels = [cell for cell in first if cell]
    counts = any(labels == [str(n + base) for n in range(len(labels))] for base in (0, 1))
    fractions = any(re.search("[.,]", row[-1]) for row in others if row)
    return counts and (not first[0] or (fractions and len(labels) > 1))


def _headings(above: list[list[str]], shape: str) -> tuple[list[str], list[str], list[str]]:
    """Each column's name and unit, and the settings that stand beside them as `Increment` above `4e-05`."""
    width, places = len(shape.rstrip("t ")), _where(shape, "ns")
    above = [row for row in above if not re.fullmatch(r"[-=_*+ ]*", "".join(row))]
    labelled = [row for row in reversed(above) if len(row) >= width > 1]
    heading = next((["", *row[1:]] for row in labelled if _NAMES_ROW.fullmatch(row[0])), [])
    units = next((["", *row[1:]] for row in labelled if _UNITS_ROW.fullmatch(row[0])), [])
    # Rows of units or of settings, one value a column, may lie between the names and the table.
    while len(above) > 1 and len(above[-2]) >= width:
        over_numbers = [cell for at, cell in enumerate(above[-1]) if at in places]
        if "Increment" in above[-2] or _is_unit_row(over_numbers):
            units = [cell.strip("()[] ") for cell in above[-1]]
        elif width == 1 or set(_shape(above[-1][1:])) != {"n"}:
            break
        above.pop()
    last = above[-1] if above else []
    if heading and ["", *last[1:]] != heading:
        heading[0] = last[0] if len(last) == 1 else "Time" * bool(names.TIME.search(names.words(*last)))
    elif len(last) >= width and (last[places[-1]] or sum(map(bool, last)) > 1):
        heading = last
    pairs = enumerate(zip(heading, units, strict=False))
    settings = [": ".join(pair) for at, pair in pairs if at not in places]
    return heading + [""] * (len(shape) - len(heading)), units + [""] * len(shape), settings


def _is_unit_row(row: list[str]) -> bool:
    are_units = [bool(cell[0] in "([-" or names.UNIT.fullmatch(cell)) for cell in row if cell]
    return any(are_units[1:] or are_units) and 2 * sum(are_units) >= len(are_units)


def _decimal(columns: list[list[str]], separator: str) -> str:
    if mark := tables.decimal_mark(cell for cells in columns for cell in cells):
        return mark
    for cells in columns:
        marked = [found for cell in cells if (found := tables.GROUPED.fullmatch(cell))]
        if marked and len(marked) < len(cells) and (marked[0][1] == "," or separator == ";"):
            raise bad_file(
                f"{marked[0][0]!r} may be a fraction or a number of thousands. Save the file with no "
                "thousands separators."
            )
        if marked:
            return marked[0][1]
    return "," if separator == ";" and not any("." in c for cells in columns for c in cells) else "."
