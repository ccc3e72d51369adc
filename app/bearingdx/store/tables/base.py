"""What all tables are made of."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, ClassVar

import numpy as np
import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from bearingdx.core.bearing import Bearing
from bearingdx.core.errors import Conflict
from bearingdx.core.recording import Signal
from bearingdx.schemas.states import JobState

_BEARING: TypeAdapter[Bearing | None] = TypeAdapter(Bearing | None)


def now() -> datetime:
    return datetime.now(UTC)


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no offset, so it is put back on reading."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class BearingJson(sa.TypeDecorator[Bearing]):
    impl = sa.JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Bearing | None, dialect: sa.Dialect) -> object:
        return _BEARING.dump_python(value, mode="json")

    def process_result_value(self, value: object, dialect: sa.Dialect) -> Bearing | None:
        return _BEARING.validate_python(value)


def pack(signal: Signal) -> bytes:
    return signal.astype("<f4", copy=False).tobytes()


def unpack(packed: bytes) -> Signal:
    return np.frombuffer(packed, "<f4").astype(np.float32)


class Table(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: Moment, float: sa.Double, JobState: sa.String}

    def differences(self, fields: Mapping[str, object]) -> list[str]:
        return [name for name, value in fields.items() if value != getattr(self, name)]

    def check_seen(self, seen: Mapping[str, object]) -> None:
        """For a locked row: refuse a change by a caller who last read other values."""
        for name in self.differences(seen):
            kind = type(self).__name__.lower()
            raise Conflict(f"Someone has changed `{name}` meanwhile. Read the {kind} again.", field="seen")


def owner(column: str, **options: Any) -> Mapped[str]:
    """A reference to the row that this one is deleted with."""
    return mapped_column(sa.ForeignKey(column, ondelete="CASCADE"), **options)
