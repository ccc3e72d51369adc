"""The routing table: this process's copy of which bundle answers for which name, and of the keys."""

import logging
import threading
from dataclasses import replace

from bearingdx.core.bearing import Bearing, GivenOrders, resolved
from bearingdx.core.bundle import DEFAULT_900_POINT_MODEL, DEFAULT_MODEL, default_model
from bearingdx.core.errors import InvalidInput, NotFound, Unavailable
from bearingdx.core.recording import Recording
from bearingdx.serving.classifiers import Classifiers
from bearingdx.store import bearings, keys, routes
from bearingdx.store.catalog import conditions, models
from bearingdx.store.database import Store
from bearingdx.store.routes import Route
from bearingdx.store.tables.access import Key

log = logging.getLogger(__name__)


class RoutingTable:
    """Follows the database in a background thread for the length of a `with` block."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._routes: dict[str, Route] = {}
        self._defaults: dict[str, Route] = {}
        self.keys: dict[bytes, Key] = {}
        self.own_bearings: dict[str, GivenOrders] = {}
        self.classifiers = Classifiers(store)
        self._revision: int | None = None
        self._refreshing = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> "RoutingTable":
        self.refresh()
        threading.Thread(target=self._follow, name="routing", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()

    def refresh(self, store: Store | None = None) -> None:
        """Catch up with all that was committed before this call. Where nothing was, it reads one row."""
        store = store or self._store
        with store.read() as session:
            if routes.revision(session) == self._revision:
                return
        with store.read() as session:
            session.connection()  # First, so that no one holds the lock while waiting for a connection.
            with self._refreshing:
                if (revision := routes.revision(session)) != self._revision:
                    self.keys = keys.read_all(session)
                    self.own_bearings = bearings.read_all(session)
                    self._routes = routes.read_all(session)
                    shipped = self._routes.keys() & {DEFAULT_MODEL, DEFAULT_900_POINT_MODEL}
                    self._defaults = {name: replace(self._routes[name], stands_in=True) for name in shipped}
                    self.classifiers.follow(self._routes.values())
                    self._revision = revision

    def find(self, condition: str | None, model: str | None, points: int = 0) -> Route:
        """The route for a request, from memory. With neither name, the signal's length picks the model."""
        if condition is not None:
            route = self._routes.get(condition)
            if route is None or route.condition is None:
                raise conditions.not_found(condition)
            if model not in (None, route.model):
                raise InvalidInput(
                    f"The condition {condition!r} is of the model {route.model!r}. Give one of the two.",
                    field="model",
                    got=model,
                    expected=route.model,
                )
            return route
        among = self._defaults if model is None else self._routes
        if model is None:
            model = default_model(points)
        route = among.get(model)
        if route is None:
            raise models.not_found(model, (name for name, each in self._routes.items() if not each.condition))
        if route.condition is not None:
            raise InvalidInput(f"{model!r} is a condition. Give it as `condition`.", field="model", got=model)
        return route

    def bearing(self, bearing: Bearing | None) -> Bearing | None:
        """With the user's own orders in place of their names, from memory. An unknown name is refused."""
        return None if bearing is None else resolved(bearing, self.own_bearings)

    def named(self, name: str) -> Route:
        """For a name that may be a model's or a condition's."""
        if (route := self._routes.get(name)) is None:
            raise NotFound(f"There is no model or condition {name[:100]!r}.", field="model")
        return route

    def _follow(self) -> None:
        failing = False
        # A connection of its own, or a revocation would wait behind a queue of uploads.
        with Store(self._store.settings) as store:
            while not self._closing.wait(routes.REFRESH_S):
                try:
                    self.refresh(store)
                except Exception as error:
                    if not failing:
                        trace = not isinstance(error, Unavailable)
                        log.warning("Diagnosis goes on with the routes it has. %s", error, exc_info=trace)
                    failing = True
                else:
                    if failing:
                        log.info("The database is back.")
                    failing = False
                self.classifiers.unload_unserved()


def completed(recording: Recording, route: Route) -> Recording:
    """A missing rate or speed is the condition's."""
    if route.condition is None:
        return recording
    return replace(
        recording,
        sample_rate_hz=recording.sample_rate_hz or route.sample_rate_hz,
        rpm=route.rpm if recording.rpm is None and not recording.rpm_range else recording.rpm,
    )
