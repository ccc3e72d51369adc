"""A manifest: a CSV that lists labelled recordings, and the only way that training data comes in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from bearingdx.core.bundle import Part
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.readers.files import open_file, read_recording
from bearingdx.readers.limits import errors_from
from bearingdx.readers.text.sheets import NO_VALUE, Row, read_sheet

Split = Literal["train", "test"]

_NUMERIC = ("sample_rate_hz", "rpm")
_COLUMNS = ("file", "label", "part", "condition", "split", "channel", *_NUMERIC)
_HEALTHY_LABELS = ("normal", "healthy")


@dataclass(frozen=True)
class ManifestRow:
    """One labelled recording. `part` is "none" for the healthy class, and None where nobody said."""

    path: Path
    label: str
    part: Part | None = None
    condition: str | None = None
    split: Split | None = None
    sample_rate_hz: float | None = None
    rpm: float | None = None
    channel: str | None = None
    origin: str = field(default="The manifest", compare=False)
    """The manifest and line, for errors."""

    def load(self) -> Recording:
        """The recording, with its label and always with a rate."""
        with errors_from(self.origin):
            recording = read_recording(
                self.path, channel=self.channel, sample_rate_hz=self.sample_rate_hz, rpm=self.rpm
            )
            if recording.sample_rate_hz is None:
                message = f"{self.path.name} has no sample rate of its own. Fill in sample_rate_hz."
                raise InvalidInput(message, field="sample_rate_hz")
        return replace(recording, label=self.label)


def read_manifest(path: Path, conditions: Sequence[str] = ()) -> list[ManifestRow]:
    """The rows in their order: all of them, or those of the given conditions. No recording is opened."""
    with errors_from(path.name), open_file(path) as file:
        sheet = read_sheet(file, _COLUMNS, required=("file", "label"), numeric=_NUMERIC)
        if not sheet.rows:
            raise InvalidInput("It lists no recordings.", field="manifest")
    rows = []
    for row in sheet.rows:
        with errors_from(origin := f"{path.name}, line {row.line}"):
            rows.append(_row(row, path.parent, origin))
    _check_repeats(rows)
    rows = _with_parts(rows)
    known = list(dict.fromkeys(row.condition for row in rows if row.condition))
    for condition in conditions:
        if condition not in known:
            choices = f"Its conditions are {', '.join(known)}." if known else "It names no conditions."
            message = f"{path.name} has no condition {condition!r}. {choices}"
            raise InvalidInput(message, field="condition", got=condition, expected=known)
    return [row for row in rows if not conditions or row.condition in conditions]


def _row(row: Row, folder: Path, origin: str) -> ManifestRow:
    cells = row.cells
    row.check_key("file")
    if not cells["label"]:
        raise InvalidInput("label is empty.", field="label")
    if "\0" in cells["file"]:
        raise InvalidInput("file is not a path.", field="file")
    rate_hz, rpm = map(row.number, _NUMERIC)
    Recording(np.zeros(1, np.float32), rate_hz, rpm)  # refuses values out of range
    return ManifestRow(
        path=folder / cells["file"].replace("\\", "/"),
        label=cells["label"],
        part=_one_of(cells.get("part", ""), "part", get_args(Part)),
        condition=cells.get("condition") or None,
        split=_one_of(cells.get("split", ""), "split", get_args(Split)),
        sample_rate_hz=rate_hz,
        rpm=rpm,
        channel=row.name("channel"),
        origin=origin,
    )


def _one_of(cell: str, column: str, choices: tuple[str, ...]) -> Any:
    word = cell.casefold()
    if word not in choices + NO_VALUE:
        listed = ", ".join(choices)
        message = f"{column} is {cell[:40]!r}, but must be one of {listed}."
        raise InvalidInput(message, field=column, expected=listed)
    return word if word in choices else None


def _check_repeats(rows: list[ManifestRow]) -> None:
    """One recording has one label and one split, and one label has one spelling."""
    by_file: dict[Path, dict[str | None, ManifestRow]] = {}
    spellings: dict[str, ManifestRow] = {}
    for row in rows:
        listed = by_file.setdefault(row.path.resolve(), {})
        channel = row.channel and row.channel.casefold()
        # No channel means the file's only one, which any other row of that file must mean too.
        for other in [listed.get(channel), listed.get(None)] if channel else list(listed.values())[:1]:
            _check_same(row, other or row, "split", f"{row.path.name} is in")
            _check_same(row, other or row, "label", f"{row.path.name} is labelled")
        listed[channel] = row
        _check_same(row, spellings.setdefault(row.label.casefold(), row), "label", "The label is")


def _with_parts(rows: list[ManifestRow]) -> list[ManifestRow]:
    """Each row with its label's part, which any one row may state."""
    stating: dict[str, ManifestRow] = {}
    for row in (row for row in rows if row.part):
        _check_same(row, stating.setdefault(row.label, row), "part", f"The part of {row.label!r} is")
    parts: dict[str, Part | None] = {
        row.label: "none" for row in rows if row.label.casefold() in _HEALTHY_LABELS
    }
    parts |= {label: row.part for label, row in stating.items()}
    healthy = [row for row in rows if parts.get(row.label) == "none"]
    for row in healthy:
        _check_same(row, healthy[0], "label", "There may be one healthy class, but there is")
    return [replace(row, part=parts.get(row.label)) for row in rows]


def _check_same(row: ManifestRow, other: ManifestRow, column: str, what: str) -> None:
    cells = getattr(row, column), getattr(other, column)
    if cells[0] != cells[1]:
        here, there = (repr(cell) if column == "label" else cell or f"no {column}" for cell in cells)
        line = other.origin.rpartition(", ")[2]
        raise InvalidInput(f"{row.origin}: {what} {here} here and {there} on {line}.", field=column)
