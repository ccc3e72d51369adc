"""Connections and transactions, alike on SQLite and Postgres."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import InvalidInput, Unavailable
from bearingdx.settings import Settings

_SQLITE_WAIT_S = 30
_FAIL_FAST_S = 1
"""After the server has timed out, waiting requests fail at once for this long, and do not each time out."""
_READ_ONLY, _IDLE_TOO_LONG = "25006", "25P03"
_NO_PRIVILEGE, _NO_SCHEMA = "42501", "3F000"


class Store:
    """One database, and the local folder that caches its bundles. Get one from `open_store`."""

    def __init__(self, settings: Settings) -> None:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.engine = _engine(_url(settings))
        self._fail_until = 0.0
        self._writing = threading.Lock()
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> AbstractContextManager[Session]:
        """A transaction that never waits for a writer."""
        return self._transaction(self.engine)

    def snapshot(self) -> AbstractContextManager[Session]:
        """Like `read`, and every query in it sees the same moment. On SQLite, that is always so."""
        if self.engine.dialect.name == "sqlite":
            return self.read()
        return self._transaction(self.engine.execution_options(isolation_level="REPEATABLE READ"))

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is committed where its block ends well. On SQLite, one runs at a time."""
        # This process's writers queue here. SQLite would have them poll, with sleeps of up to 100 ms.
        queues = self.engine.dialect.name == "sqlite"
        if queues and not self._writing.acquire(timeout=_SQLITE_WAIT_S):
            raise Unavailable("The database is not available: database is locked")
        try:
            with self._transaction(self._writer) as session:
                yield session
        finally:
            if queues:
                self._writing.release()

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[Session]:
        if time.monotonic() < self._fail_until:
            raise Unavailable("The database is not available: it has stopped answering")
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                yield session
        except sa.exc.TimeoutError as error:
            raise Unavailable("The database is not available: every connection is busy") from error
        except (sa.exc.OperationalError, sa.exc.InterfaceError) as error:
            if type(error.orig).__name__ == "ConnectionTimeout":  # By name: SQLite never imports psycopg.
                self._fail_until = time.monotonic() + _FAIL_FAST_S
            raise Unavailable(f"The database is not available: {_first_line(error)}") from error
        except sa.exc.DatabaseError as error:
            state = getattr(error.orig, "sqlstate", None)
            if state == _IDLE_TOO_LONG:
                raise Unavailable("The database ended a transaction that had stalled.") from error
            if state in (_NO_PRIVILEGE, _NO_SCHEMA):
                raise Unavailable(
                    f"The database's role lacks a privilege: {_first_line(error)}. It must own bearingdx's "
                    "tables, and be allowed to create them: GRANT ALL ON SCHEMA public TO the role."
                ) from error
            if state != _READ_ONLY:
                raise
            engine.dispose()  # After a failover, new connections may reach the new primary.
            raise Unavailable("The database takes no writes: it is read-only.") from error


def advisory_lock(session: Session, name: str) -> None:
    """Hold the lock of this name until the transaction ends. On SQLite, a writer is always alone."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(f"bearingdx {name}".encode()))))


def why_unwritable(session: Session) -> str | None:
    """A standby answers reads, and so does a server whose disk is full. Both would pass for healthy."""
    if session.get_bind().dialect.name != "postgresql":
        return None
    if session.scalar(sa.text("SHOW transaction_read_only")) == "on":
        return "it is read-only"
    # A small write could fit in a page that exists. This spills to a new file, which leaves nothing behind.
    session.execute(sa.text("SET LOCAL work_mem = '64kB'"))
    session.execute(sa.text("SET LOCAL temp_tablespaces = ''"))
    try:
        with session.begin_nested():
            session.execute(sa.text("SELECT count(*) FROM generate_series(1, 10000)"))
    except sa.exc.OperationalError as error:
        if error.connection_invalidated:
            raise
        return "its disk is full"
    return None


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home / "bearingdx.sqlite"))
    refusal = InvalidInput(
        "BEARINGDX_DATABASE_URL must be postgresql://user:password@host/database or sqlite:///file.",
        field="BEARINGDX_DATABASE_URL",
    )
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError):
        raise refusal from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise refusal


def _first_line(error: sa.exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def _engine(url: sa.URL) -> sa.Engine:
    """Parameters are hidden, so that no error or log line holds a signal."""
    if url.drivername != "sqlite":
        from bearingdx.store import postgres  # Its driver is slow to import.

        return postgres.create_engine(url)
    engine = sa.create_engine(
        url, connect_args={"timeout": _SQLITE_WAIT_S, "isolation_level": None}, hide_parameters=True
    )
    sa.event.listen(engine, "connect", _prepare_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    deadline = time.monotonic() + _SQLITE_WAIT_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # Unlike other statements, this one does not wait when two processes open a new file at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _begin_sqlite(connection: sa.Connection) -> None:
    """A writer takes the lock at once. One that first read and then asked for it would fail, not wait."""
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
