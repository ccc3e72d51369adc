"""A backup is a SQLite file with the same tables, whichever database it was taken from.

So one restores to either kind of database, and the ordinary migrations bring an old one up to date.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, InvalidInput
from bearingdx.resources import SHIPPED_MODELS
from bearingdx.settings import Settings
from bearingdx.store import audit, jobs, keys, opening
from bearingdx.store.catalog import models
from bearingdx.store.database import Store
from bearingdx.store.new_file import new_file
from bearingdx.store.tables import METADATA
from bearingdx.store.tables.access import Repost
from bearingdx.store.tables.catalog import Model
from bearingdx.store.tables.history import Alert

_ABOUT_PROCESSES = ("routing", "workers")
_FILLED_BY_SHIPPED_MODELS = ("bundles", "names", "models")
_TABLES = [table for table in METADATA.sorted_tables if table.name not in _ABOUT_PROCESSES]
_BATCH_ROWS = 500


@dataclass(frozen=True)
class Restored:
    rows: dict[str, int]
    """Of each table."""
    suspended_keys: list[str]
    unclosed_alerts: int


def back_up(settings: Settings, path: Path) -> dict[str, int]:
    """Gives the rows of each table. It changes nothing in the database, and so does not migrate it."""
    with Store(settings) as store, store.snapshot() as source, new_file(path) as draft:
        if not opening.is_current(source):
            raise Conflict(
                "The database is empty, or from an earlier release. Check BEARINGDX_HOME and "
                "BEARINGDX_DATABASE_URL. Back up an earlier release's database with that release."
            )
        with _opened(draft, settings) as target:
            rows = _copy(source, target)
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # Or reading it would need a writable folder.
    return rows


def restore(settings: Settings, path: Path) -> Restored:
    """All of it or none, into a database that holds nothing of a user's."""
    with opening.open_store(settings) as store, tempfile.TemporaryDirectory(dir=settings.home) as folder:
        copy = Path(shutil.copyfile(path, Path(folder) / "backup"))
        _check_sound(copy, path)
        with _opened(copy, settings) as source, store.write() as target:
            _check_empty(target)
            for table in reversed(_TABLES):
                target.execute(table.delete())
            rows = _copy(source, target)
            _continue_numbering(target)
            jobs.fail_unfinished(target, "The job was unfinished when the backup was taken. Adapt again.")
            models.add_shipped(target, SHIPPED_MODELS)
            audit.record(target, "restore", "/", f"From {path.name!r}.")
            # A backup does not hold the posts that were queued.
            target.execute(sa.delete(Repost))
            unclosed = target.scalars(sa.select(Alert.id).where(Alert.closed_at.is_(None))).all()
            target.add_all(Repost(alert_id=each) for each in unclosed)
            return Restored(rows, keys.suspend_all(target), len(unclosed))


@contextmanager
def _opened(file: Path, settings: Settings) -> Iterator[Session]:
    url = sa.URL.create("sqlite", database=str(file)).render_as_string()
    with Store(settings.model_copy(update={"database_url": url})) as store, store.write() as session:
        opening.migrate(session)
        yield session


def _copy(source: Session, target: Session) -> dict[str, int]:
    rows = {}
    for table in _TABLES:
        rows[table.name] = 0
        long_rows = "signal" in table.c or "graph" in table.c
        query = table.select().execution_options(yield_per=1 if long_rows else _BATCH_ROWS)
        for batch in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
            rows[table.name] += len(batch)
    return rows


def _check_sound(copy: Path, path: Path) -> None:
    try:
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("SELECT version_num FROM alembic_version, bundles LIMIT 1")
            (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise InvalidInput(f"{path} is damaged, or is not a bearingdx backup: {finding}.", field="file")


def _check_empty(session: Session) -> None:
    queries = {
        table.name: sa.exists().select_from(table)
        for table in _TABLES
        if table.name not in _FILLED_BY_SHIPPED_MODELS
    } | {"models": sa.exists().where(~Model.shipped)}
    if filled := sorted(name for name, query in queries.items() if session.scalar(sa.select(query))):
        raise Conflict(
            f"The database is not empty: it has {', '.join(filled)}. A restore overwrites nothing, so name a "
            "new BEARINGDX_DATABASE_URL or, if that is not set, a new BEARINGDX_HOME."
        )


def _continue_numbering(session: Session) -> None:
    """Postgres takes a row's number from a sequence, which has not seen the rows that came with theirs."""
    if session.get_bind().dialect.name == "postgresql":
        for table in _TABLES:
            if (column := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
                session.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
