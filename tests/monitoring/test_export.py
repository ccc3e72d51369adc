import pytest
from tests.machines import hour, running

from bearingdx.api import spreadsheets
from bearingdx.api.routes.assets import delete_asset
from bearingdx.core.errors import Unavailable
from bearingdx.services import history
from bearingdx.store.history import measurements


def test_a_delete_does_not_cut_an_export_short(follow, monkeypatch):
    monkeypatch.setattr(measurements, "_READ_AT_ONCE", 2)
    asset = follow()
    for number in range(5):
        asset.send(running(number))
    with asset.store.snapshot() as session:
        rows = history.rows(session, measurements.Span(asset.name))
        first = next(rows)
        delete_asset(asset.service, asset.name)
        assert [row[1] for row in (first, *rows)] == [hour(number) for number in range(5)]


def test_an_export_that_fails_part_way_gives_no_answer():
    def rows():
        yield ["a"]
        raise Unavailable("The database is not available.")

    with pytest.raises(Unavailable):
        spreadsheets.answer("a.csv", ["asset"], rows())
