"""The tables. A change here needs a migration in `alembic/versions/`; a test compares the two."""

from bearingdx.store.tables import access, base, catalog, history

__all__ = ["METADATA", "access", "catalog", "history"]

METADATA = base.Table.metadata
