"""Text tables as people save them. Recordings, manifests, registers and lists of bearings all start here."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, TextIO

import numpy as np
from numpy.typing import NDArray

from bearingdx.readers.limits import bad_file

SEPARATORS = ("\t", ";", "|", ",", " ")
"""In the order tried: a comma may be a decimal mark, and a space may be padding."""
MAX_HEADER_LINES = 1000
MAX_LINE_CHARACTERS = 2**16
HEAD_BYTES = 2**18
BLOCK_CHARACTERS = 2**20
"""While one block is decoded or searched, no other thread runs."""

WORKBOOK = "The file is a workbook of Excel or another spreadsheet. Save the sheet as CSV, and send that."

NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\u2019\u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
"""`1,234` and `1.234`: a fraction to some, and thousands to others."""

_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\t\0\4\0", b"\t\2\6\0", b"\t\4\6\0", b"\t\x08")
"""A zip, an OLE file, or the bare records of Excel 2 to 4, which loggers still write."""
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""By preference. The library ranks them by language, which a table of numbers lacks."""
_PLAIN = str.maketrans({"\u2212": "-", "'": "", "\u2019": "", " ": ""})


@contextmanager
def open_text(file: BinaryIO, studied_bytes: int = HEAD_BYTES) -> Iterator[TextIO]:
    """The file from its start, as text with plain line ends. The file itself stays open."""
    file.seek(0)
    if (head := file.read(studied_bytes)).startswith(_WORKBOOKS):
        raise bad_file(WORKBOOK)
    encoding = _encoding(head.rstrip(bytes(range(128, 256))) if file.read(1) else head)  # whole characters
    if encoding is None or "\0" in head[:1024].decode(encoding, "replace"):
        raise bad_file(
            "The file is neither text in UTF-8, UTF-16 or Windows-1252, nor in a format that can be read: "
            "WAV, MAT, HDF5, NPY, NPZ, Parquet, TDMS, UFF 58 or LVM."
        )
    file.seek(0)
    text = io.TextIOWrapper(file, encoding.replace("utf_8", "utf_8_sig"), errors="replace")
    try:
        yield text
    finally:
        text.detach()


def decoded(label: bytes) -> str:
    """Text within a binary file."""
    return label.decode(_encoding(label) or "utf_8", "replace")


def _encoding(content: bytes) -> str | None:
    from charset_normalizer import from_bytes  # Slow to import, and most binary files hold no text.

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=9)
    return min((each.encoding for each in matches), key=_ENCODINGS.index, default=None)


def blocks(text: TextIO) -> Iterator[str]:
    """The rest of the text, in whole lines."""
    while block := text.read(BLOCK_CHARACTERS) + text.readline():
        yield block


def line_ends(text: str) -> int:
    """Several times faster than `str.count`, which would take a sixth of a file's time."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def rows(
    lines: Iterable[str], separator: str, start: int = 0, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Of each row after `start` lines: its last line, and its stripped cells. A quoted one may span lines."""
    rest = (line.expandtabs(1).strip() if separator == " " else line for line in islice(lines, start, None))
    ended = (f"{line}\n" for line in rest)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield start + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        line = start + reader.line_num
        raise bad_file(f"It is not valid CSV at line {line}: {error}. Check its quotes.") from error


def split(line: str, separator: str) -> list[str]:
    return next(rows([line], separator))[1]


def number(cell: str, decimal: str) -> float:
    """NaN for a cell that is none. The other mark is dropped only where it groups thousands."""
    group = "." if decimal == "," else ","
    cell = unicodedata.normalize("NFKC", cell).strip().translate(_PLAIN)
    if group in cell and re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?", cell):
        cell = cell.replace(group, "")
    try:
        return math.nan if "_" in cell else float(cell.replace(decimal, "."))
    except ValueError:
        return math.nan


def numbers(cells: Iterable[str], decimal: str) -> NDArray[np.float64]:
    return np.array([number(cell, decimal) for cell in cells], np.float64)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of the cells show beyond doubt; None if none does."""
    marks = []
    for cell in cells:
        found = re.findall("[.,]", cell)
        if found and found.count(found[-1]) == 1 and not GROUPED.fullmatch(cell):
            marks.append(found[-1])
    return max(".,", key=marks.count) if marks else None
