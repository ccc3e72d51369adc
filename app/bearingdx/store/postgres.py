"""Connections to Postgres. They work through a pooler, and give up on a frozen server."""

import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa

from bearingdx.core.errors import InvalidInput

_OPTIONS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
_POOL_WAIT_S = 10
_SILENCE_S = 3

Result = TypeVar("Result")


def create_engine(url: sa.URL) -> sa.Engine:
    options = {name: value for name, value in _OPTIONS.items() if name not in url.query}
    engine = sa.create_engine(
        url,
        connect_args={**options, "client_encoding": "utf8"},
        pool_pre_ping=True,
        pool_timeout=_POOL_WAIT_S,
        hide_parameters=True,
    )
    sa.event.listen(engine, "do_connect", _connect)
    sa.event.listen(engine, "begin", _begin)
    return engine


class _WatchedConnection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges packets, so no timeout of TCP notices it.

    A limit on each statement would also end slow ones, such as a migration. So after a silence, a second
    connection asks whether the server is at work on this one.
    """

    connect_again: Callable[[], "_WatchedConnection"] | None = None

    def wait(self, gen: Generator[Any, Any, Result], *args: Any, **options: Any) -> Result:
        return super().wait(self._watch(gen), *args, **options)

    def _watch(self, operation: Generator[Any, Any, Result]) -> Generator[Any, Any, Result]:
        """psycopg sends in which way the socket is ready, or nothing ten times a second."""
        deadline, frozen = time.monotonic() + _SILENCE_S, False
        try:
            wanted = next(operation)
            while True:
                if ready := (yield wanted):
                    deadline, frozen = time.monotonic() + _SILENCE_S, False
                elif frozen:  # One look later, since the answer may have come during the question.
                    self.pgconn.finish()
                    raise psycopg.errors.ConnectionTimeout("it has stopped answering")
                elif time.monotonic() > deadline:
                    frozen = self._is_frozen()
                    deadline = time.monotonic() + _SILENCE_S
                wanted = operation.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result

    def _is_frozen(self) -> bool:
        if self.info.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
            return False  # No answer is due: it listens for notifications.
        if self.connect_again is None:
            return True
        query = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND state LIKE 'idle%%'"
        try:
            with self.connect_again() as other:
                return other.execute(query, [self.info.backend_pid]).fetchone() is not None
        except psycopg.Error as error:
            return isinstance(error, psycopg.errors.ConnectionTimeout)  # A refusal is a sign of life.


def _connect(_: sa.Dialect, __: Any, args: list[Any], options: dict[str, Any]) -> _WatchedConnection:
    connect = partial(_WatchedConnection.connect, *args, **options)
    connection = connect()
    connection.connect_again = connect
    try:
        # psycopg reads times only in the ISO style.
        row = connection.execute("SELECT pg_backend_pid(), set_config('DateStyle', 'ISO', false)").fetchone()
        connection.commit()
        _check_encoding(connection.info.parameter_status("server_encoding"))
    except BaseException:
        connection.close()
        raise
    if row and row[0] != connection.info.backend_pid:
        # A pooler makes up the id that it announces. Its next transaction may run on another backend.
        connection.prepare_threshold = None
    return connection


def _check_encoding(encoding: str | None) -> None:
    """Names and notes may be in any language, which only UTF8 can hold and count."""
    if encoding != "UTF8":
        raise InvalidInput(
            f"The database's encoding is {encoding}, and bearingdx needs UTF8. Make a new database: "
            "CREATE DATABASE bearingdx ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0. "
            "To keep the data, copy it: pg_dump OLD_URL | psql NEW_URL",
            field="BEARINGDX_DATABASE_URL",
        )


def _begin(connection: sa.Connection) -> None:
    """A host that loses power closes no connection, and would keep its rows locked for hours."""
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '30s'")
