"""LabVIEW Measurement text files: segments, each a header and its rows.

lvm_read is not used: it keeps every cell as a Python object, and turns a damaged one into NaN.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.recording import check_length
from bearingdx.readers import names
from bearingdx.readers.columns import Column, Stated, Table, Wanted
from bearingdx.readers.limits import MAX_CHANNELS, MAX_VARIABLES, check_limit
from bearingdx.readers.rates import DAY_S, Step
from bearingdx.readers.text.stamps import seconds_of_day
from bearingdx.readers.text.tables import MAX_HEADER_LINES, blocks, line_ends, open_text
from bearingdx.readers.timing import follows_on

_EMPTY_LINE = re.compile(r"\n[\t, ]*(?=\n)")
_LINE_OF_WORDS = re.compile(r"\n([A-Za-z*].*)")


@dataclass(eq=False)
class _Segment:
    number: int
    separator: str
    header: dict[str, list[str]]
    """Each line's cells, by its first. They stand above the columns of the rows, whose column 0 is X.

    The first of those rows is kept as `first row`.
    """
    rows: int = 0

    def cell(self, key: str, column: int = 1) -> str:
        return "".join(self.header.get(key, [])[column : column + 1]).strip()

    def number_at(self, key: str, column: int = 1) -> float:
        return float(self.cell(key, column).replace(",", ".") or 0)

    def rounding_s(self, column: int = 1) -> float:
        """Old writers give Delta_X to six decimals: 0.000020 stands for 51.2 kHz as well as for 50."""
        return 5e-7 if re.fullmatch(r"\d+[.,]\d{6}", self.cell("Delta_X", column)) else 0.0


def read(file: BinaryIO) -> Table:
    runs: list[list[_Segment]] = []
    for segment in list(dict.fromkeys(segment for segment, _ in _stretches(file))):
        if runs and _continues(runs[-1][-1], segment):
            runs[-1].append(segment)
        else:
            runs.append([segment])
    columns = []
    for number, run in enumerate(runs):
        for at, name in enumerate(map(str.strip, run[0].header["X_Value"])):
            is_x = name == "X_Value"
            if _is_timed(run, at) if is_x else name not in ("", "Comment"):
                title = f"{name} (segment {number + 1})" if len(runs) > 1 else name
                unit = "s" if is_x else run[0].cell("Y_Unit_Label", at)
                columns.append(Column(title, at, unit=unit, group=str(number), is_clock=is_x))
        check_limit(len(columns), 2 * MAX_CHANNELS, "channels")

    def load(wanted: Wanted) -> dict[Column, NDArray[Any]]:
        loaded: dict[Column, NDArray[Any]] = {}
        for group in {column.group for column in wanted}:
            loaded |= _values(file, runs[int(group)], [each for each in wanted if each.group == group])
        return loaded

    def stated(column: Column) -> Stated:
        first, at = runs[int(column.group)][0], column.source
        tick_s = names.axis_tick_s(first.cell("X_Dimension", at))
        if any(each.is_clock and each.group == column.group for each in columns):
            return Stated()
        step = Step.of_increment("Delta_X", first.number_at("Delta_X", at), tick_s, first.rows)
        return Stated(replace(step, rounding_s=first.rounding_s(at)))

    return Table(columns, load, stated)


def _stretches(file: BinaryIO) -> Iterator[tuple[_Segment, str]]:
    """The rows that are not empty, many at a time, with their segment."""
    segment, number = None, 0
    header: list[str] = []
    with open_text(file) as text:
        pieces = (_LINE_OF_WORDS.split(_EMPTY_LINE.sub("", f"\n{block}\n")) for block in blocks(text))
        for piece in filter(None, (each.strip("\n") for each in chain.from_iterable(pieces))):
            if segment and not header and not piece.startswith(("Channels", "***")):
                segment.header.setdefault("first row", piece.partition("\n")[0].split(segment.separator))
                segment.rows += line_ends(piece) + 1
                yield segment, piece
            elif piece.startswith("X_Value"):
                check_limit(number := number + 1, MAX_VARIABLES, "segments")
                separator = piece[len("X_Value")]
                start = max(at for at, line in enumerate(header) if line.startswith("Channels"))
                lines = [line.split(separator) for line in [*header[start:], piece]]
                segment, header = _Segment(number, separator, {cells[0]: cells for cells in lines}), []
            else:
                header += piece.split("\n")
                check_limit(len(header), MAX_HEADER_LINES, "lines of header")


def _continues(before: _Segment, after: _Segment) -> bool:
    """Whether a segment takes up where the last left off, as when a loop writes a header with each block."""
    step_s = before.number_at("Delta_X")
    is_alike = step_s == after.number_at("Delta_X") and before.header["X_Value"] == after.header["X_Value"]
    if not (step_s and is_alike):
        return False
    by_x = after.number_at("X0") - before.number_at("X0")
    [by_clock] = np.diff(seconds_of_day([each.cell("Time").encode() for each in (before, after)])) % DAY_S
    return any(follows_on(each, before.rows, step_s, before.rounding_s()) for each in (by_x, by_clock))


def _is_timed(run: list[_Segment], x_column: int) -> bool:
    """Whether X holds times. It may be empty, count rows, or start again with each segment."""
    starts = [each.cell("first row", x_column).replace(",", ".") for each in run[:2]]
    if not all(starts) or run[0].number_at("Delta_X", x_column + 1) == 1:
        return False
    return len(run) == 1 or float(starts[1]) > float(starts[0])


def _values(file: BinaryIO, run: list[_Segment], columns: list[Column]) -> dict[Column, NDArray[Any]]:
    check_length(sum(segment.rows for segment in run))
    separator, places = run[0].separator, [column.source for column in columns]
    own = (rows for segment, rows in _stretches(file) if run[0].number <= segment.number <= run[-1].number)
    decimal = "." if separator == "," else ","
    lines = chain.from_iterable(rows.replace(decimal, ".").split("\n") for rows in own)
    table = np.loadtxt(lines, delimiter=separator, usecols=places, ndmin=2, comments=None)
    return dict(zip(columns, table.T, strict=True))
