"""Rows as aligned plain text, one line each, so that `grep` finds them."""

from collections.abc import Iterable
from datetime import datetime


def print_table(rows: Iterable[object], *attributes: str) -> None:
    """Each column is an attribute of the rows. A dotted one is headed by its last part."""
    lines = [[name.rpartition(".")[2] for name in attributes]]
    lines += [[_cell(_attribute(row, name)) for name in attributes] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _attribute(row: object, dotted_name: str) -> object:
    for name in dotted_name.split("."):
        row = None if row is None else getattr(row, name)
    return row


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        value = ",".join(value) or None
    if isinstance(value, datetime):
        return value.isoformat()
    text = "-" if value is None else str(value)
    return text if text.isprintable() else repr(text)
