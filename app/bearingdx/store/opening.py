"""Opening the store: migrating it and adding the shipped models, safely when many processes start at once."""

from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict
from bearingdx.resources import MIGRATIONS, SHIPPED_MODELS
from bearingdx.settings import Settings, load_settings
from bearingdx.store.catalog.models import add_shipped
from bearingdx.store.database import Store, advisory_lock


def open_store(settings: Settings | None = None, shipped: Path = SHIPPED_MODELS) -> Store:
    """The store that the settings name, up to date. As a context manager, it closes its connections."""
    store = Store(settings or load_settings())
    with store.write() as session:
        advisory_lock(session, "opening")
        migrate(session)
        add_shipped(session, shipped)
    return store


def is_current(session: Session) -> bool:
    """Whether the database has had every migration. One that has had more is refused."""
    if not sa.inspect(session.connection()).has_table("alembic_version"):
        return False
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    present: str | None = session.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if present and present not in known:
        raise Conflict(f"A newer bearingdx has migrated this database, to {present}. Upgrade this one.")
    return present == known[-1]


def migrate(session: Session, revision: str = "head") -> None:
    if is_current(session):
        return

    from alembic import command, config  # Slow to import, and seldom needed.

    options = config.Config(attributes={"connection": session.connection()})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, revision)
