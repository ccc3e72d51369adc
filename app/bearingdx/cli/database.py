"""The commands on the whole database: `migrate`, `backup`, `restore` and `audit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli.tables import print_table
from bearingdx.settings import load_settings
from bearingdx.store import backups
from bearingdx.store.audit import newest_first
from bearingdx.store.opening import open_store


def migrate() -> None:
    """Bring the database up to date. Other commands do this by themselves."""
    with open_store():
        print("The database is up to date.")


def backup(file: Annotated[Path, typer.Argument(help="The file to make.")]) -> None:
    """Copy the whole database, as of one moment, to a file. The service may keep running."""
    print(f"Wrote {file}: {_summary(backups.back_up(load_settings(), file))}.")


def restore(file: Annotated[Path, typer.Argument(help="A file that `bearingdx backup` made.")]) -> None:
    """Fill an empty database, SQLite or Postgres, from a backup of either."""
    restored = backups.restore(load_settings(), file)
    print(f"Restored {_summary(restored.rows)}.")
    if restored.suspended_keys:
        print(
            f"These keys are suspended, as some may have been revoked since the backup: "
            f"{', '.join(restored.suspended_keys)}.\n"
            "Resume those that are still valid: bearingdx keys resume NAME..., or --all."
        )
    if restored.unclosed_alerts:
        print(
            f"Unclosed alerts: {restored.unclosed_alerts:,}. If a webhook is set, they will be posted again."
        )


def audit(
    target: Annotated[str | None, typer.Argument(help="Only this path, such as /conditions/pump.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")] = 50,
) -> None:
    """Show who changed what, newest first."""
    with open_store() as store, store.read() as session:
        entries = session.scalars(newest_first(target).limit(limit))
        print_table(entries, "at", "actor", "address", "action", "target", "detail")


def _summary(rows: Mapping[str, int]) -> str:
    chief = ("models", "conditions", "uploads", "versions", "assets", "keys")
    return ", ".join(f"{table} {rows.get(table, 0):,}" for table in chief)
