"""The one set of names that models and conditions share, and the rule for every name."""

import re
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, InvalidInput
from bearingdx.store.database import advisory_lock
from bearingdx.store.tables.catalog import Name

_RULE = "up to 100 letters, digits, dots, hyphens and underscores, with no dot or hyphen first"
_PATTERN = re.compile(r"\w[\w.-]{0,99}")

Row = TypeVar("Row")


def is_valid(name: str) -> bool:
    return _PATTERN.fullmatch(name) is not None


def find(session: Session, table: type[Row], name: str, *, lock: bool = False) -> Row | None:
    """A malformed name never reaches the database. Locking reads the row again, as it may have changed."""
    if not is_valid(name):
        return None
    return session.get(table, name, with_for_update=lock or None, populate_existing=lock)


def check_valid(name: str, field: str = "name") -> None:
    if not is_valid(name):
        raise InvalidInput(
            f"{name[:120]!r} cannot be a name. Use {_RULE}.", field=field, got=name[:120], expected=_RULE
        )


def check_free(session: Session, name: str, field: str = "name") -> None:
    """Refuse a name that is malformed, or that a model or a condition has."""
    check_valid(name, field)
    if session.get(Name, name):
        raise Conflict(
            f"A model or a condition is already named {name!r}. Choose another name, or delete that one.",
            field=field,
            got=name,
            expected="a name that is not in use",
        )


def take(session: Session, name: str, field: str = "name") -> None:
    advisory_lock(session, f"name {name!r}")
    check_free(session, name, field)
    session.execute(sa.insert(Name).values(name=name))


def release(session: Session, name: str) -> None:
    """Free the name, which deletes its model or condition and all that belongs to it."""
    session.execute(sa.delete(Name).where(Name.name == name))
