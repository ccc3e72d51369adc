import itertools
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from tests.machines import hour, running
from tests.servers import eventually
from tests.toy import add_toy

from bearingdx.api.routes.assets import delete_asset
from bearingdx.core.errors import NotFound
from bearingdx.monitoring import asset_settings
from bearingdx.store import audit
from bearingdx.store.history import alerts, measurements
from bearingdx.store.tables.base import now
from bearingdx.store.tables.history import Alert, AlertRecording, Answer, Measurement


def test_what_arrived_too_long_ago_goes_however_old_the_rest_claims_to_be(each_site):
    add_toy(each_site)
    client = each_site.serve("--no-worker").client
    client.create_asset("pump", model="toy", bearing="6205")
    for number in range(5):
        alert = client.diagnose(running(number, damage=2), asset="pump", measured_at=hour(number)).alert
    client.close_alert(alert)
    with each_site.store.write() as session:
        long_ago = now() - timedelta(days=31)
        session.execute(
            sa.update(Measurement).where(Measurement.measured_at > hour(2)).values(received_at=long_ago)
        )
        session.execute(sa.update(Alert).values(closed_at=long_ago))

    each_site.serve("--no-worker", history_days=30)
    eventually(lambda: client.asset("pump").measurements == 3)
    assert [each.measured_at for each in client.history("pump")] == [hour(2), hour(1), hour(0)]
    with each_site.store.read() as session:
        assert [len(session.scalars(sa.select(each)).all()) for each in (Answer, AlertRecording)] == [3, 0]
    assert "past its retention" in client.close_alert(alert, found="outer").outcome


def test_a_baseline_and_an_alert_outlive_the_measurements_that_made_them(follow):
    asset = follow()
    for number in range(14):
        asset.send(running(number, gain=1 if number < 9 else 4), unit=None)
    before = asset.shown
    with asset.store.write() as session:
        old = sa.update(Measurement).where(
            Measurement.asset_id == asset.name, Measurement.measured_at < hour(12)
        )
        session.execute(old.values(received_at=now() - timedelta(days=731)))
    asset.service.upkeep.sweep()
    after = asset.change(machine_class="group2-rigid")
    assert (after.measurements, after.baselines, after.alert) == (2, before.baselines, before.alert)
    assert [each.status for each in asset.history] == ["fault", "fault"]


def test_a_delete_that_is_cut_short_leaves_the_asset_gone_and_is_ended_by_the_next_sweep(follow, monkeypatch):
    def die(_):
        raise KeyboardInterrupt

    def stored(asset):
        with asset.store.read() as session:
            return session.scalar(sa.select(sa.func.count()).where(Answer.asset_id == asset.name))

    monkeypatch.setattr(measurements, "_DELETED_AT_ONCE", 2)
    gone, remade, other = follow("6205"), follow(), follow()
    for asset, number in itertools.product((gone, remade, other), range(5)):
        asset.send(running(number, damage=2))
    for asset in (gone, remade):
        with monkeypatch.context() as patch:
            patch.setattr("bearingdx.monitoring.upkeep.time", SimpleNamespace(sleep=die))
            with pytest.raises(KeyboardInterrupt):
                delete_asset(asset.service, asset.name)
    assert stored(gone) == 3
    for call in (lambda: gone.shown, gone.trend, lambda: gone.send(running(9))):
        with pytest.raises(NotFound):
            call()
    with gone.store.write() as session:
        assert session.scalar(audit.newest_first(f"/assets/{gone.name}")).action == "delete"
        assert not alerts.unclosed(session, [gone.name])
        asset_settings.add(session, asset_settings.new(session, remade.name, {}))
    gone.service.upkeep.sweep()
    assert [stored(each) for each in (gone, remade, other)] == [0, 0, 5]
    assert remade.send(running(0)).status == "uncertain"
