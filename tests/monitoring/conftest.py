import asyncio
import itertools
from dataclasses import replace

import pytest
from tests.machines import hour
from tests.servers import Site
from tests.toy import add_toy

from bearingdx.api.routes import alerts as alert_routes
from bearingdx.api.routes import assets as asset_routes
from bearingdx.monitoring import asset_settings, episodes
from bearingdx.schemas.assets import Acknowledgement, AssetChange, Closing, NewAsset
from bearingdx.services.measure import Asked, measure
from bearingdx.serving.routing import RoutingTable
from bearingdx.serving.service import Service
from bearingdx.store.history import alerts, measurements


class Followed:
    """An asset in a real service and store, with no HTTP in between. `events` has what was posted of it."""

    def __init__(self, service, run, posts, name, **settings):
        self.service, self.store, self.name, self._run, self._posts = service, service.store, name, run, posts
        self._hours = itertools.count()
        with self.store.write() as session:
            asset_settings.add(
                session, asset_settings.new(session, name, NewAsset(id=name, **settings).given())
            )

    def send(self, recording, at=None, **changes):
        """`at` is a time, or a number of hours."""
        at = next(self._hours) if at is None else at
        asked = Asked(hour(at) if isinstance(at, int | float) else at)

        async def post():
            settings = await self.service.settings_of(self.name)
            return await measure(self.service, [(settings, replace(recording, **changes))], asked)

        return self._run(post())[0]

    def change(self, **settings):
        return asset_routes.change_asset(self.service, self.name, AssetChange(**settings))

    def acknowledge(self):
        return alert_routes.acknowledge_alert(self.service, self.shown.alert.id, Acknowledgement())

    def close(self, alert=None, **given):
        return alert_routes.close_alert(self.service, (alert or self.shown.alert).id, Closing(**given))

    def reset(self):
        asset_routes.reset_baseline(self.service, self.name)

    def delete(self, at):
        asset_routes.delete_measurement(self.service, self.name, hour(at))

    def trend(self, points=500, **span):
        return asset_routes.get_trend(self.service, measurements.Span(self.name, **span), points)

    @property
    def events(self):
        return [event for event, alert in self._posts if alert.asset == self.name]

    @property
    def shown(self):
        return asset_routes.get_asset(self.service, self.name)

    @property
    def history(self):
        """Oldest first."""
        with self.service.upkeep.caught_up(self.name) as session:
            return measurements.newest_first(session, measurements.Span(self.name), 10**6)[::-1]

    @property
    def alerts(self):
        with self.service.upkeep.caught_up(self.name) as session:
            return episodes.shown(session, session.scalars(alerts.newest_first(self.name)).all())


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    """Makes an asset. Unless its `model` is None, `toy` answers for it."""
    posts, names = [], itertools.count()
    with (
        Site(tmp_path_factory.mktemp("plant")) as site,
        asyncio.Runner() as runner,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr("bearingdx.jobs.queue.JobQueue.notify", lambda _, __, *post: posts.append(post))
        add_toy(site)
        service = Service(site.store, site.enter_context(RoutingTable(site.store)))
        yield lambda bearing=None, **settings: Followed(
            service,
            runner.run,
            posts,
            f"asset-{next(names)}",
            **{"model": "toy", "bearing": bearing, **settings},
        )
