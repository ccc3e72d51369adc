"""One API process's state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import anyio
from sqlalchemy.orm import Session

from bearingdx.core.errors import NotFound, Unavailable
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.jobs.queue import JobQueue
from bearingdx.monitoring.upkeep import Upkeep
from bearingdx.serving.batching import Batcher
from bearingdx.serving.metrics import Metrics
from bearingdx.serving.routing import RoutingTable
from bearingdx.serving.workload import Workload
from bearingdx.store.database import Store
from bearingdx.store.history import assets
from bearingdx.store.routes import Route

_MOST_ASSETS = 100_000


class Service:
    def __init__(self, store: Store, routing: RoutingTable) -> None:
        self.store = store
        self.routing = routing
        self.classifiers = routing.classifiers
        self.queue = JobQueue(store)
        self.workload = Workload()
        self.batcher = Batcher()
        self.upkeep = Upkeep(store, self.queue.notify)
        self._asset_settings: dict[str, assets.Settings] = {}
        self.metrics = Metrics(store, self.classifiers)
        with suppress(NotFound):
            self.classifiers.load(routing.find(None, None))

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[Session]:
        """When it has ended, this process diagnoses by all that the caller saw or changed in it."""
        with self.store.write() if writes else self.store.read() as session:
            yield session
        with suppress(Unavailable):
            self.routing.refresh()

    async def route(self, condition: str | None, model: str | None, points: int = 0) -> Route:
        return await self._found(lambda: self.routing.find(condition, model, points))

    async def route_named(self, name: str) -> Route:
        return await self._found(lambda: self.routing.named(name))

    async def _found(self, find: Callable[[], Route]) -> Route:
        """From memory. Only a name that is not there is looked for in the database: it may be new."""
        try:
            return find()
        except NotFound:
            await anyio.to_thread.run_sync(self.routing.refresh)
            return find()

    async def settings_of(self, asset: str, *, fresh: bool = False) -> assets.Settings:
        """As last read, unless `fresh`. A measurement checks them under the asset's lock."""

        def read() -> assets.Settings:
            with self.store.read() as session:
                return assets.settings_of(session, asset)

        if not fresh and (known := self._asset_settings.get(asset)):
            return known
        self._asset_settings.pop(asset, None)
        if len(self._asset_settings) >= _MOST_ASSETS:
            self._asset_settings.clear()
        settings = self._asset_settings[asset] = await anyio.to_thread.run_sync(read)
        return settings

    async def classifier(self, route: Route) -> Classifier:
        return self.classifiers.loaded(route) or await anyio.to_thread.run_sync(self.classifiers.load, route)
