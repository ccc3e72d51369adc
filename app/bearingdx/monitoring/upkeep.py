"""The way to assets' histories, and the work on them that no call waits for: replays, silences, deletions.

That work goes in batches, because on SQLite one long transaction would hold up every write.
"""

import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count, groupby

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import NotFound, Unavailable
from bearingdx.monitoring.episodes import Notify
from bearingdx.monitoring.state import BEGINNING
from bearingdx.monitoring.timeline import Timeline
from bearingdx.store.database import Store
from bearingdx.store.history import alerts, assets, measurements
from bearingdx.store.tables.base import now
from bearingdx.store.tables.history import Asset

_TICK_S, _TICKS_A_SWEEP = 5, 120
_READER_WAITS_S = 10
_BETWEEN_BATCHES_S = 0.15
"""Long enough for a writer that is waiting for SQLite's lock to get it."""

log = logging.getLogger(__name__)


class Upkeep:
    """Works in a thread for the length of a `with` block. It sweeps at once, and then every ten minutes."""

    def __init__(self, store: Store, notify: Notify) -> None:
        self._store, self._notify = store, notify
        self._closing = threading.Event()
        self._is_behind = False

    def __enter__(self) -> "Upkeep":
        threading.Thread(target=self._keep_up, name="upkeep", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()

    @contextmanager
    def timeline(self, asset: str) -> Iterator[Timeline]:
        """In a transaction of its own, at the end of which it is saved."""
        with self._store.write() as session:
            yield (timeline := Timeline(session, asset, self._notify))
            timeline.save()

    @contextmanager
    def caught_up(self, asset: str | None = None) -> Iterator[Session]:
        """A snapshot after `catch_up`, in which the asset exists."""
        self.catch_up(asset)
        with self._store.snapshot() as session:
            if asset is not None:
                assets.get(session, asset)
            yield session

    def catch_up(self, asset: str | None = None) -> None:
        """Replay what is stale, of one asset or of all, before a read. A long replay goes on afterwards.

        Once a list has waited in vain, as after correcting a whole register, lists do not wait for the rest.
        """
        stale = self._stale(asset)
        self._is_behind &= bool(stale or asset)
        if stale and (asset or not self._is_behind):
            deadline = time.monotonic() + _READER_WAITS_S
            with suppress(Unavailable):
                self._replay(stale, deadline)
            self._is_behind |= not asset and time.monotonic() > deadline

    def purge(self, deleted: str) -> None:
        """If it is cut short, the next sweep ends it."""
        with suppress(Unavailable):
            while True:
                with self._store.write() as session:
                    if not measurements.purge(session, deleted):
                        return
                time.sleep(_BETWEEN_BATCHES_S)

    def sweep(self) -> None:
        self._replay(self._stale())
        for name in self._assets(Asset.silent_at < now()):
            with suppress(NotFound), self.timeline(name) as timeline:
                timeline.open_silence()
        for name in self._assets(Asset.deleted.is_(True)):
            self.purge(name)
        self._forget_expired()

    def _stale(self, asset: str | None = None) -> dict[str, int]:
        with self._store.read() as session:
            return assets.stale(session, asset)

    def _assets(self, condition: sa.ColumnElement[bool]) -> Iterable[str]:
        with self._store.read() as session:
            return session.scalars(sa.select(Asset.id).where(condition)).all()

    def _keep_up(self) -> None:
        stale: dict[str, int] = {}
        for tick in count():
            is_sweep = tick % _TICKS_A_SWEEP == 0
            try:
                if is_sweep:
                    self.sweep()
                was_stale, stale = stale, self._stale()
                # Not while an asset's history is still being loaded: each measurement would undo the work.
                self._replay(name for name, length in stale.items() if was_stale.get(name) == length)
            except Exception as error:
                if is_sweep:
                    unexpected = not isinstance(error, Unavailable)
                    log.warning("The upkeep of histories waits. %s", error, exc_info=unexpected)
            if self._closing.wait(_TICK_S):
                return

    def _replay(self, names: Iterable[str], deadline: float = math.inf) -> None:
        for name in names:
            try:
                self._replay_one(name, deadline)
            except NotFound:
                continue
            except Unavailable:
                raise
            except Exception:  # One asset's history must not keep the others from being read.
                log.exception("The history of %r could not be judged again.", name)

    def _replay_one(self, name: str, deadline: float) -> None:
        """It gives up where late measurements keep undoing its work."""
        reached = BEGINNING
        while time.monotonic() < deadline and not self._closing.is_set():
            with self.timeline(name) as timeline:
                if timeline.stale_from is None or timeline.stale_from < reached or timeline.replay():
                    return
            reached = timeline.stale_from
            time.sleep(_BETWEEN_BATCHES_S)

    def _forget_expired(self) -> None:
        cutoff = now() - timedelta(days=min(self._store.settings.history_days, 365_000))
        with self._store.write() as session:
            alerts.forget_recordings(session, cutoff)
        while not self._closing.wait(_BETWEEN_BATCHES_S):
            with self._store.read() as session:
                expired = sorted(map(tuple, measurements.expired(session, cutoff)))
            if not expired:
                return
            for name, rows in groupby(expired, key=lambda row: row[0]):
                _, times, had_effect = zip(*rows, strict=True)
                try:
                    with self.timeline(name) as timeline:
                        timeline.expire(times, had_effect=any(had_effect))
                except NotFound:
                    self.purge(name)
