import stat

import pytest
import sqlalchemy as sa
from tests.plant import fill
from tests.servers import DATABASES, WITH_STAND_IN, Site, eventually, load
from tests.stand_in import Act
from tests.toy import add_toy

from bearingdx.core.errors import Conflict, InvalidInput, Unavailable
from bearingdx.core.simulation import simulate
from bearingdx.store import backups, keys
from bearingdx.store.catalog import conditions, models, uploads
from bearingdx.store.tables import METADATA

RECORDING = simulate("normal", 1200, seconds=1)


def rows(site, *tables):
    with site.store.read() as session:
        return {name: sorted(map(repr, session.execute(METADATA.tables[name].select()))) for name in tables}


@pytest.mark.parametrize("database", DATABASES)
def test_a_backup_of_a_busy_service_restores_to_one_that_carries_on(tmp_path, database):
    file = tmp_path / "plant.backup"
    with Site(tmp_path / "old", database) as old, Site(tmp_path / "new", database) as new:
        add_toy(old)
        with old.store.write() as session:
            key = {"Authorization": f"Bearer {keys.add(session, 'admin', 'manage')[1]}"}
        server = old.start_server(program=WITH_STAND_IN).connect(old, headers=key)
        fill(server)
        client = server.client
        unfinished = client.adapt("pump", seed=Act.HANG)
        with load(lambda n: client.upload("pump", simulate("normal", 1200, seconds=0.5, seed=n)), 1) as sent:
            eventually(lambda: sent)
            old.run("backup", file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600

        new.run("restore", file)
        new.run("keys", "resume", "admin")
        still = METADATA.tables.keys() - {"routing", "workers", "audit", "jobs", "uploads", "conditions"}
        assert (restored := rows(new, *still)) == rows(old, *still)
        assert [table for table in still if not restored[table]] == ["reposts"]
        with new.store.read() as session:
            pump = conditions.get(session, "pump")
            assert pump.upload_count == len(session.scalars(uploads.of(pump)).all()) > 0

        client = new.start_server(program=WITH_STAND_IN).connect(new, headers=key).client
        assert client.diagnose(RECORDING, condition="pump").label == "ball"
        assert client.job(unfinished).state == "failed"
        assert client.wait(client.adapt("pump")).version == 2
        add_toy(new, "another")


def test_a_restore_suspends_the_keys_since_one_may_have_been_revoked_after_the_backup(tmp_path, site):
    file = tmp_path / "plant.backup"
    with Site(tmp_path / "old") as old, old.store.write() as session:
        made = {name: keys.add(session, name, "manage")[1] for name in ("admin", "gone", "leaked", "gateway")}
        keys.revoke(session, "gone")
    backups.back_up(old.settings, file)
    said = site.run("restore", file).stdout
    assert "suspended" in said
    assert "admin, gateway, leaked." in said
    http = site.serve("--no-worker").http

    def call(name, method="GET", path="/whoami"):
        return http.request(method, path, headers={"Authorization": f"Bearer {made[name]}"})

    def working():
        return [name for name in made if call(name).is_success]

    assert (working(), http.get("/models").status_code) == ([], 401)
    assert "bearingdx keys resume leaked" in call("leaked").json()["detail"]
    site.run("keys", "resume", "admin")
    eventually(lambda: working() == ["admin"])
    assert call("admin", "DELETE", "/keys/leaked").is_success
    assert call("admin", "POST", "/keys/gone/resume").status_code == 409
    assert site.run("keys", "resume", "--all").stdout == "Resumed gateway.\n"
    eventually(lambda: working() == ["admin", "gateway"])
    assert call("admin", "POST", "/keys/gateway/resume").json()["suspended_at"] is None


def test_a_backup_moves_a_site_to_either_database_and_overwrites_nothing(tmp_path, each_site):
    file = tmp_path / "plant.backup"
    with Site(tmp_path / "old") as old:
        with pytest.raises(Conflict, match="database is empty"):
            backups.back_up(old.settings, file)
        add_toy(old)
        assert backups.back_up(old.settings, file)["source_recordings"] == 4
        with pytest.raises(Conflict, match="exists already"):
            backups.back_up(old.settings, file)
        backups.restore(each_site.settings, file)
        tables = ("bundles", "models", "source_recordings")
        assert rows(each_site, *tables) == rows(old, *tables)
    with pytest.raises(Conflict, match=r"not empty: it has .*models"):
        backups.restore(each_site.settings, file)


@pytest.mark.parametrize("kept", [0, 0.001, 0.5])
def test_a_backup_that_was_cut_short_is_refused(site, kept):
    file = site.folder / "plant.backup"
    backups.back_up(site.store.settings, file)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(InvalidInput, match="damaged"):
        backups.restore(site.settings, file)


def test_a_bundle_that_is_damaged_in_the_database_is_never_served(site):
    add_toy(site)
    with site.store.write() as session:
        session.execute(sa.text("UPDATE bundles SET graph = weights"))
    with pytest.raises(Unavailable, match="Restore a backup"):
        models.bundle_folder(site.store, "toy")
