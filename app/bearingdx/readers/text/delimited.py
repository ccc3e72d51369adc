"""CSV and other delimited text. `layout` finds the table; pandas' C parser reads it, a block at a time."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import MAX_POINTS, check_length
from bearingdx.readers import names
from bearingdx.readers.columns import HEAD_POINTS, Column, Loaded, Table, Wanted
from bearingdx.readers.limits import MAX_CHANNELS, bad_file, check_limit, check_unpacked
from bearingdx.readers.text import stamps, tables
from bearingdx.readers.text.layout import NOT_FINITE, Layout, find_layout

_FOOTER_LINES = 20
_JSON = r'\s*(\w+ ?= ?)?(\{\s*["\x27]|\[\s*([\[{]|("[^"\n]*"|[-+.\w]+)\s*,|[-+.\d]+(e[-+]?\d+)?[\s\]]))'
_MARKUP = {"JSON": _JSON, "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table)"}
_COMMENT = re.compile(r"(?m)^#(?![A-Z/0]+[!?]?(?:\W|$)).*")
"""But not a spreadsheet's `#N/A` or `#DIV/0!`."""

_Holes = list[tuple[Any, str]]
"""The lines and texts of cells that hold no number: a column's first, and then enough of those not empty."""


def read(file: BinaryIO) -> Table:
    lines = _first_lines(file)
    filled = [line for line in lines if line.strip()]
    separator = next((mark for mark in "\t;, " if len(filled) == 1 and filled[0].count(mark) >= 64), None)
    if separator:
        lines = _first_lines(file := _row_as_column(file, separator))
    check_limit(max(map(len, lines)), tables.MAX_LINE_CHARACTERS, "characters in one line")
    layout = find_layout(lines)
    return Table(layout.columns, partial(_load, file, layout), lambda _: names.stated_in(layout.preamble))


def _first_lines(file: BinaryIO) -> list[str]:
    with tables.open_text(file) as text:
        head = text.read(tables.HEAD_BYTES)
    for kind in (kind for kind, start in _MARKUP.items() if re.match(start, head)):
        raise bad_file(
            f"The file is {kind}, which is not read as a file. Save it as CSV, or post the samples in a body "
            'such as {"signal": [0.12, -0.07]}.'
        )
    lines = head.split("\n")
    if len(head) == tables.HEAD_BYTES and len(lines) > 2:
        lines.pop()
    return lines[: tables.MAX_HEADER_LINES + HEAD_POINTS]


def _row_as_column(file: BinaryIO, separator: str) -> BinaryIO:
    """For a signal saved as one long row, as MATLAB saves a row vector."""
    check_unpacked(file.seek(0, 2))
    with tables.open_text(file) as text:
        row, _, more_rows = text.read().strip().partition("\n")
    check_length(row.count(separator))
    check_limit(row.count(separator) * bool(more_rows), MAX_CHANNELS, "channels")
    return io.BytesIO(row.replace(separator, "\n").encode())


def _load(file: BinaryIO, layout: Layout, wanted: Wanted) -> dict[Column, Loaded]:
    holes: dict[Column, _Holes] = {column: [] for column in wanted}
    tags: dict[int, Counter[object]] = {at: Counter() for at in layout.tags}
    with tables.open_text(file) as text:
        rows, most_rows = 0, _count_lines(text, layout)
        check_unpacked(most_rows * sum(8 if exact else 4 for exact in wanted.values()))
        values = {column: np.empty(most_rows, float if wanted[column] else np.float32) for column in wanted}
        for block in _blocks(text, layout, [column.source for column in wanted if column.is_clock]):
            for column in wanted:
                numbers = _numbers(cells := block[column.source], column, layout.decimal)
                values[column][rows : rows + len(block)] = numbers
                if len(bad := cells[~np.isfinite(numbers)]):
                    noted = pd.concat([bad[:1], bad[1:].dropna()[: _FOOTER_LINES + 1]])
                    holes[column] += [(line, _text(cell)) for line, cell in noted.items()]
            for at, counts in tags.items():
                counts.update(block[at].value_counts().nlargest(MAX_CHANNELS).to_dict())
            rows += len(block)
    for at, counts in tags.items():
        names.check_one_tag(layout.tags[at], (tag for tag, count in counts.items() if count > _FOOTER_LINES))
    for axis in (column for column, exact in wanted.items() if exact):  # A footer starts where an axis ends.
        rows -= int(np.isfinite(values[axis][:rows][-_FOOTER_LINES - 1 :][::-1]).argmax())
    return {each: _unbroken(each, values[each][:rows], holes[each], layout.decimal) for each in wanted}


def _count_lines(text: TextIO, layout: Layout) -> int:
    """Counting lines is far quicker than parsing them, so a file past the limit is refused on that."""
    lines = 0
    while piece := text.read(tables.BLOCK_CHARACTERS):
        lines += (ends := tables.line_ends(piece))
        if lines > MAX_POINTS + layout.skipped + _FOOTER_LINES:
            check_length(lines)
        check_limit(len(piece) // (ends + 1), tables.MAX_LINE_CHARACTERS, "characters in one line")
    text.seek(0)
    return lines + 1


def _blocks(text: TextIO, layout: Layout, stamped: list[int]) -> Iterator[pd.DataFrame]:
    """The rows that are not empty or comments, indexed by their line. Columns at `stamped` stay bytes."""
    for _ in range(layout.skipped):
        text.readline()
    line = layout.skipped + 1
    # Each block starts with a full row of our own. pandas would take a first row that is too long as an
    # index, or cut it short, where it must refuse it.
    ruler = layout.separator.join(map(str, range(layout.width + 1))) + "\n\n"
    for lines in tables.blocks(text):
        try:
            block = pd.read_csv(
                io.BytesIO((ruler + (_COMMENT.sub("", lines) if "#" in lines else lines)).encode()),
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                dtype={str(at): stamps.CELL for at in stamped} or None,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            found = re.search(r"fields in line (\d+)", str(error))
            raise _too_wide(layout, line + int(found[1]) - 3) if found else error from None
        block.columns = pd.RangeIndex(layout.width + 1)
        block.index = pd.RangeIndex(line - 1, line - 1 + len(block))
        if (beyond := block[layout.width].first_valid_index()) is not None:
            raise _too_wide(layout, int(str(beyond)))
        present = block.notna().to_numpy().copy(order="F")
        for at in stamped:
            present[:, at] = np.asarray(block[at], stamps.CELL) != b""
        filled = present.any(axis=1)
        yield block[1:] if filled[1:].all() else block[filled]
        line += tables.line_ends(lines)


def _numbers(cells: "pd.Series[Any]", column: Column, decimal: str) -> NDArray[np.float64]:
    if column.is_clock:
        return stamps.seconds_of_day(cells)
    return cells.to_numpy(float) if cells.dtype.kind in "iuf" else tables.numbers(map(str, cells), decimal)


def _text(cell: Any) -> str:
    text = cell.decode(errors="ignore") if isinstance(cell, bytes) else str(cell)
    return "" if pd.isna(cell) else text.strip()


def _unbroken(column: Column, values: NDArray[Any], holes: _Holes, decimal: str) -> Loaded:
    """A column may end early, or in a few words. A hole within it is an error, and so is any `NaN`."""
    if not holes or (finite := np.isfinite(values)).all():
        return values
    end, words = int(finite.argmin()), [cell for _, cell in holes if cell]
    if not finite[end:].any() and len(words) <= _FOOTER_LINES and not any(map(NOT_FINITE.fullmatch, words)):
        return values[:end]
    line, cell = holes[0]
    came = repr(cell[:40]) if cell else "an empty cell"
    needed = "a time" if column.is_clock else f"a finite number{' with a decimal comma' * (decimal == ',')}"
    where = repr(column.name[:80]) if column.name else column.source + 1
    message = f"Line {line:,} has {came} where column {where} needs {needed}."
    return InvalidInput(message, field="file", got=came, expected=needed)


def _too_wide(layout: Layout, line: int) -> InvalidInput:
    return bad_file(f"Line {line:,} has more cells than the {layout.width} of the rows above.")
