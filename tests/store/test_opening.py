import subprocess
from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from tests.servers import BEARINGDX
from tests.toy import write_toy

from bearingdx.core.bundle import read_description
from bearingdx.core.errors import Conflict
from bearingdx.core.simulation import simulate
from bearingdx.store import routes
from bearingdx.store.catalog import bundles, conditions, models
from bearingdx.store.database import Store
from bearingdx.store.opening import migrate, open_store
from bearingdx.store.tables import METADATA
from bearingdx.store.tables.base import now
from bearingdx.store.tables.catalog import Bundle


def test_the_migrations_give_the_tables(each_site):
    with each_site.store.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), METADATA) == []


def test_several_processes_can_migrate_an_empty_database_at_once(each_site):
    migrate_at_once(each_site)


def migrate_at_once(site):
    started = [subprocess.Popen([*BEARINGDX, "migrate"], env=site.environment()) for _ in range(2)]
    assert [each.wait() for each in started] == [0, 0]


def test_a_filled_database_of_the_first_release_keeps_every_row(each_site):
    first, values = sa.MetaData(), {str: "x", bytes: b"x", int: 7, float: 0.5, bool: False, datetime: now()}
    with Store(each_site.settings) as store, store.write() as session:
        migrate(session, "0001")
        first.reflect(session.connection(), only=lambda name, _: name not in ("alembic_version", "routing"))
        for table in first.sorted_tables:
            row = {
                each.name: [] if isinstance(each.type, sa.JSON) else values[each.type.python_type]
                for each in table.c
            }
            session.execute(table.insert().values(row))
        before = {name: session.execute(table.select()).one() for name, table in first.tables.items()}
    migrate_at_once(each_site)
    with each_site.store.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), METADATA) == []
        after = sa.MetaData()
        after.reflect(session.connection())
        for name, row in before.items():
            assert row in [each[: len(row)] for each in session.execute(after.tables[name].select())]


def test_a_database_of_a_newer_release_is_refused(site):
    with site.store.write() as session:
        session.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer bearingdx"):
        open_store(site.settings)


def test_new_shipped_weights_change_the_model_but_not_its_conditions(each_site):
    shipped = each_site.folder / "shipped"
    write_toy(shipped / "toy", seed=1)
    with open_store(each_site.settings, shipped) as store, store.write() as session:
        conditions.add(session, "pump", "toy", None, None)
        models.replace_source(session, "toy", [simulate("inner", 1800, seconds=1)])
    for seed in (2, 3):
        write_toy(shipped / "toy", seed=seed)
        with open_store(each_site.settings, shipped) as store, store.read() as session:
            folders = {
                name: bundles.local_folder(store, route.bundle_digest)
                for name, route in routes.read_all(session).items()
            }
            assert {name: read_description(each).seed for name, each in folders.items()} == {
                "toy": seed,
                "pump": 1,
            }
            assert models.count_source(session, "toy") == 1
            assert len(session.scalars(sa.select(Bundle)).all()) == 2


def test_a_release_does_not_take_over_a_users_name(site):
    with site.store.write() as session:
        models.add(session, "toy", write_toy(site.folder / "mine", seed=1))
    with open_store(site.settings, write_toy(site.folder / "shipped/toy", seed=2).parent) as store:
        assert read_description(models.bundle_folder(store, "toy")).seed == 1


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"database_url": "mysql://me:secret@host/db"}, "BEARINGDX_DATABASE_URL must be"),
        ({"database_url": "sqlite:////no/such/folder/db"}, "database is not available"),
        ({"allowed_hosts": "https://dx.example"}, "BEARINGDX_ALLOWED_HOSTS: 'https://dx.example' is no name"),
        ({"max_loaded_models": "many"}, "BEARINGDX_MAX_LOADED_MODELS"),
    ],
)
def test_a_bad_setting_is_named_without_a_traceback(site, setting, said):
    done = site.run("migrate", check=False, **setting)
    assert done.returncode == 1
    assert said in done.stderr
    assert "Traceback" not in done.stderr
    assert "secret" not in done.stderr
