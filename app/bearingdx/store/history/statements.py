"""What the busiest reads and writes use in place of the ORM."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

Query = sa.Select[*tuple[Any, ...]]
Row = sa.Row[*tuple[Any, ...]]


class Together:
    """Writes that share their parameters. Postgres takes them as one statement, which saves round trips."""

    def __init__(self, first: sa.Insert | sa.Update, *others: sa.Insert | sa.Update) -> None:
        self._apart, self._as_one = [first, *others], [first.add_cte(*(each.cte() for each in others))]

    def write(self, session: Session, parameters: Mapping[str, object]) -> None:
        connection = session.connection()
        for statement in self._as_one if connection.dialect.name == "postgresql" else self._apart:
            connection.execute(statement, parameters)


def as_dicts(session: Session, query: Query) -> list[dict[str, Any]]:
    """For long lists: a row's attributes take several times as long to read."""
    result = session.connection().execute(query)
    keys = list(result.keys())
    return [dict(zip(keys, row, strict=True)) for row in result.all()]
