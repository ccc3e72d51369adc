"""Dates and times of day in a text column, as seconds."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

CELL = "S64"
"""The type in which a column of stamps is read: UTF-8, and no object for each."""

_NAME = r"[^\W\d]{3,9}\.?"
_DATE = rf"\d{{1,4}}[-/. ](?:\d{{1,2}}|{_NAME})[-/. ]\d{{2,4}}|{_NAME} \d{{1,2}},? \d{{4}}"
_DAY = rf"(?:{_NAME},? )?(?:{_DATE}|{_NAME} +\d\d?)|\d{{4}}[-/]\d\d?[-/]\d|\d{{8}}|\d+年\d+月\d+日|\d+ days?"
"""What may stand before a time of day. Alone, most of these would be no date."""
_TIME = r"(?:(\d{1,2}):)?(\d{1,2}):(\d{2})(?:[.,:](\d+))?"
_AFTER = r"(?: ?[AaPp]\.?[Mm]\.?)?(?: ?(?:Z|UTC|[A-Z]{2,3}T))?(?: ?[-+]\d{2}(?::?\d{2})?)?(?: \d{4})?"
_DAY_IN_DIGITS = r"(?:\d{8}|\d{1,4}[-/.]\d\d?[-/.]\d{2,4})[-. T_]"
_NO_COLONS = r"(?=\d{6}|\d\d?[-.]\d\d[-.])(\d\d?)[-.]?(\d\d)[-.]?(\d\d)(?:[.,](\d+))?"
UNMARKED = re.compile(rf"{_DAY_IN_DIGITS}{_NO_COLONS}{_AFTER}|\d\d?\.\d\d\.\d\d[.,]\d+")
"""`20240301T125959` and `12.59.59.8`: times, unless they are a run's name and a network address."""
STAMP = re.compile(
    rf"(?:(?:{_DAY}),?[ T_]+)?{_TIME}{_AFTER}|{UNMARKED.pattern}|(?!\d+\.\d{{3}}\.)(?:{_DATE})"
)

_OFFSET = r"(?: ?([-+])(\d\d):?(\d\d))?"
_CLOCK = re.compile(rf"{_TIME}{_OFFSET}".encode())
_CLOCK_NO_COLONS = re.compile(rf"(?:{_DAY_IN_DIGITS})??{_NO_COLONS}{_OFFSET}{_AFTER} *".encode())
_FORMS = bytes.maketrans(b"123456789", b"0" * 9)


def seconds_of_day(column: ArrayLike) -> NDArray[np.float64]:
    """NaN where a cell shows no time. The date is left out, so the order of day and month cannot mislead.

    Cells that differ only in their digits have one form. Each form is parsed once, and all its cells with it.
    """
    cells = np.asarray(column, CELL)
    cells = cells.astype(f"S{np.strings.str_len(cells).max(initial=1)}")
    if not cells.tobytes().isascii():
        texts = (each.decode(errors="ignore") for each in cells.tolist())
        cells = np.array([unicodedata.normalize("NFKC", each).encode() for each in texts])
    digits = cells.view(np.uint8).reshape(-1, cells.itemsize) - ord("0")
    forms = np.frombuffer(cells.tobytes().translate(_FORMS), cells.dtype)
    order = forms.argsort(kind="stable")
    forms, seconds = forms[order], np.full(len(cells), np.nan)
    starts = [0, *np.flatnonzero(forms[1:] != forms[:-1]) + 1] if len(forms) else []
    for start, end in pairwise([*starts, len(forms)]):
        if worth_ns := _worth_ns(forms[start]):
            rows = order[start:end]
            seconds[rows] = digits[rows][:, list(worth_ns)] @ np.array([*worth_ns.values()], np.int64) / 1e9
    return seconds


def _worth_ns(form: bytes) -> dict[int, int]:
    """What a 1 is worth at each place of the form that is a digit of the time, or of its offset from UTC."""
    if not (found := _CLOCK_NO_COLONS.fullmatch(form) or _CLOCK.search(form)):
        return {}
    # Two fields are minutes and seconds on a stopwatch, but hours and minutes after a date.
    after_a_date = not (found[1] or found[4]) and b"0" in form[: found.start()]
    scale, sign = 60 if after_a_date else 1, 1 if found[5] == b"-" else -1
    units_s = {1: 3600, 2: 60 * scale, 3: scale, 6: 3600 * sign, 7: 60 * sign}
    worth_ns = {
        at: unit_s * 10 ** (8 + found.end(field) - at)
        for field, unit_s in units_s.items()
        for at in range(*found.span(field))
    }
    return worth_ns | {at: 10 ** (8 + found.start(4) - at) for at in range(*found.span(4))[:9]}
