"""The register: all assets and their settings, as a CSV that people keep in a spreadsheet."""

import difflib
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, BinaryIO, NamedTuple

import sqlalchemy as sa
from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from bearingdx.core.bearing import parse_bearing
from bearingdx.core.errors import InvalidInput, NotFound
from bearingdx.core.spreadsheet import from_text
from bearingdx.core.validation import explain
from bearingdx.monitoring import asset_settings
from bearingdx.readers.limits import check_limit
from bearingdx.readers.text.sheets import NO_VALUE, Row, read_sheet, refusal
from bearingdx.readers.text.tables import GROUPED
from bearingdx.schemas.assets import NewAsset
from bearingdx.schemas.worklist import Imported
from bearingdx.store.database import advisory_lock
from bearingdx.store.history.assets import LIVE, own_condition
from bearingdx.store.tables.history import Asset

COLUMNS = (
    *("id", "machine", "description", "machine_class", "rpm", "rpm_min", "rpm_max", "bearing"),
    *("channel", "unit", "sample_rate_hz", "conditions", "model"),
)
MAX_ROWS = 20_000

_NUMERIC = ("rpm", "rpm_min", "rpm_max", "sample_rate_hz")
_ALIASES = {
    **dict.fromkeys(("asset", "asset id", "tag"), "id"),
    **{"condition": "conditions", "bearings": "bearing", "units": "unit"},
    **{"speed rpm": "rpm", "min rpm": "rpm_min", "max rpm": "rpm_max", "sample rate": "sample_rate_hz"},
}
_SETTINGS = sa.select(*(getattr(Asset, name) for name in COLUMNS), Asset.created_at).where(LIVE)


class Register(NamedTuple):
    """A file as read, before the database has been asked."""

    assets: dict[str, tuple[int, dict[str, Any]]]
    """By id: its line, and the settings for which the file has columns."""
    faults: dict[int, str]
    """By line."""
    ignored: list[str]


def read(file: BinaryIO) -> Register:
    sheet = read_sheet(file, COLUMNS, required=("id",), numeric=_NUMERIC, aliases=_ALIASES)
    if not sheet.rows:
        raise InvalidInput("The register lists no assets under its header.", field="file")
    check_limit(len(sheet.rows), MAX_ROWS, "rows")
    absent = [column for column in COLUMNS if column not in sheet.rows[0].cells]
    for heading in sheet.ignored:
        for column in difflib.get_close_matches(heading.casefold()[:100], absent, 1, 0.8):
            raise InvalidInput(
                f"The column {heading[:80]!r} is not known. If you mean {column}, correct the heading. "
                "If not, remove the column or give it a clearly different heading.",
                field="file",
            )
    register = Register({}, {}, sheet.ignored)
    machines: dict[str, tuple[int, str]] = {}
    for row in sheet.rows:
        try:
            settings = (new := _new_asset(row)).given()
            if machine := new.machine:
                line, spelt = machines.setdefault("".join(machine.casefold().split()), (row.line, machine))
                if spelt != machine:
                    raise InvalidInput(f"The machine is {machine!r} here and {spelt!r} on line {line}.")
            line, first = register.assets.setdefault(new.id, (row.line, settings))
            if first != settings:
                raise InvalidInput(f"Line {line} has the same id, with other settings.")
        except InvalidInput as error:
            register.faults[row.line] = _at(row.line, row.cells["id"], error)
    return register


def apply(session: Session, register: Register, *, dry_run: bool = False) -> Imported:
    """Create and change assets. With any bad row it raises, so the caller's transaction changes nothing."""
    advisory_lock(session, "register")
    stored = {row.id: row for row in session.execute(_SETTINGS)}
    faults, created, updated = dict(register.faults), [], []
    with session.begin_nested() as attempt:
        # In the order of ids, in which a machine's measurement locks its assets too.
        for name, (line, settings) in sorted(register.assets.items()):
            try:
                if name not in stored:
                    created.append(asset_settings.new(session, name, settings))
                elif changes := _changes(stored[name], settings):
                    asset_settings.change(session, name, changes)
                    updated.append(name)
            except (InvalidInput, NotFound) as error:
                faults[line] = _at(line, name, error)
        if faults:
            raise refusal(faults)
        asset_settings.add(session, *created)
        if dry_run:
            attempt.rollback()
    return Imported(
        created=[each.id for each in created],
        updated=updated,
        unchanged=len(register.assets) - len(created) - len(updated),
        ignored_columns=register.ignored,
        dry_run=dry_run,
    )


def rows(session: Session) -> Iterator[list[object]]:
    """In the order of `COLUMNS`, by machine. Importing them changes nothing."""
    for row in sorted(session.execute(_SETTINGS), key=lambda row: (row.machine or "", row.id)):
        named = ", ".join(each for each in row.conditions if each != own_condition(row))
        yield [named if column == "conditions" else _cell(getattr(row, column)) for column in COLUMNS]


def _new_asset(row: Row) -> NewAsset:
    given: dict[str, Any] = {column: from_text(cell) or None for column, cell in row.cells.items()}
    row.check_key("id")
    for column in given.keys() - {"id", "machine", "description", "channel"}:
        cell = given[column]
        if cell is None or cell.casefold() in NO_VALUE:
            given[column] = None
        elif column in _NUMERIC:
            given[column] = row.number(column)
        elif column == "bearing":
            given[column] = parse_bearing(re.sub(r"^(\d+)[.,]0$", r"\1", cell))
        elif column == "conditions":
            given[column] = cell.replace(",", " ").replace(";", " ").split()
    if "channel" in given and not row.cells["channel"].startswith("'"):
        given["channel"] = row.name("channel")
    try:
        return NewAsset.model_validate(given)
    except ValidationError as error:
        raise InvalidInput(" ".join(explain(str(each["loc"][0]), each) for each in error.errors())) from None


def _changes(stored: sa.Row[*tuple[Any, ...]], settings: dict[str, Any]) -> dict[str, Any]:
    """The condition that an asset's own job made is not the register's to list or to remove."""
    if "conditions" in settings and stored.conditions:
        own = own_condition(stored)
        if {*settings["conditions"], own} == {*stored.conditions, own}:
            settings = settings | {"conditions": stored.conditions}
        elif own in stored.conditions:
            settings = settings | {"conditions": list(dict.fromkeys([*settings["conditions"], own]))}
    return {field: value for field, value in settings.items() if value != getattr(stored, field)}


def _cell(value: object) -> object:
    if isinstance(value, float):
        # 29.125 could be read back as 29125, and 29.1250 cannot.
        zero = "0" if GROUPED.fullmatch(str(value)) else ""
        return int(value) if value.is_integer() else Decimal(f"{value}{zero}")
    if isinstance(value, str | None):
        return value
    bearing = to_jsonable_python(value)
    is_names = isinstance(bearing, list) and all(isinstance(each, str) for each in bearing)
    return ", ".join(bearing) if is_names else json.dumps(bearing, ensure_ascii=False)


def _at(line: int, name: str, error: Exception) -> str:
    return f"Line {line}{f' ({name[:100]!r})' if name else ''}: {error}"
