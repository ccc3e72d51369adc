"""Runs the migrations. `open_store` hands in a locked connection; the `alembic` command opens its own."""

import sqlalchemy as sa
from alembic import context

from bearingdx.settings import load_settings
from bearingdx.store.database import Store
from bearingdx.store.tables import METADATA
from bearingdx.store.tables.base import Moment


def run(connection: sa.Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=METADATA,
        # On SQLite the job queue keeps its tables beside ours, and migrates them itself.
        include_name=lambda name, kind, _: kind != "table" or name in METADATA.tables,
        render_item=lambda kind, item, _: isinstance(item, Moment) and "sa.DateTime(timezone=True)",
        transactional_ddl=True,
    )
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with Store(load_settings()) as store, store.write() as session:
        run(session.connection())
