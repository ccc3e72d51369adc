"""The commands on a whole plant: the register, the work list, the lists and the exports."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bearingdx.cli.options import Json
from bearingdx.cli.remote.common import STATE_OF_ASSET, Key, Url, print_json
from bearingdx.cli.tables import print_table
from bearingdx.client import Client
from bearingdx.core.errors import InvalidInput

_COLUMNS = {
    "conditions": ("id", "model", "rpm", "sample_rate_hz", "uploads", "active_version"),
    "models": ("name", "network", "sample_rate_hz", "window", "source_recordings"),
    "versions": ("version", "active", "method", "gate_passed", "created_at"),
    "uploads": ("id", "file_name", "points", "sample_rate_hz", "rpm", "label", "created_at"),
    "jobs": ("id", "condition", "method", "state", "version", "created_at"),
    "machines": ("id", "status", "severity", "source", "part", "alerts", "overdue"),
    "assets": (*STATE_OF_ASSET, "machine", "overdue", "description"),
    "alerts": ("id", "asset", "state", "kind", "severity", "part", "opened_at", "echo_of", "found"),
    "history": ("measured_at", "status", "severity", "part", "indicators.rms", "zone", "kept"),
}
_OF = {"versions": "CONDITION", "uploads": "CONDITION", "history": "ASSET"}
What = Literal[
    "conditions", "models", "versions", "uploads", "jobs", "machines", "assets", "alerts", "history"
]


def import_register(
    register: Annotated[Path, typer.Argument(help="A CSV with the column id, and other fields of an asset.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count, but change nothing.")] = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Create or update assets from a register. One bad row stops them all, and it can be run again."""
    with Client(url, key) as client:
        done = client.import_register(register, dry_run=dry_run)
    counts = f"Created: {len(done.created):,}. Updated: {len(done.updated):,}. Unchanged: {done.unchanged:,}."
    print(f"A dry run, which changed nothing. {counts}" if dry_run else counts)
    if done.ignored_columns:
        print(f"Ignored columns: {', '.join(map(repr, done.ignored_columns))}.")


def worklist(as_json: Json = False, url: Url = None, key: Key = None) -> None:
    """Show what to do, most urgent first."""
    with Client(url, key) as client:
        tasks = client.worklist()
    if as_json:
        print_json(tasks)
    elif tasks:
        print_table(tasks, "machine", "asset", "kind", "part", "severity", "since", "trend", "action")
    else:
        print(
            "No asset shows damage, or a faulty or silent sensor. "
            "For those that are uncertain, overdue or not yet measured, run: bearingdx remote list assets"
        )


def list_(
    what: Annotated[What, typer.Argument()] = "conditions",
    of: Annotated[
        str | None, typer.Argument(help="The condition, machine or asset that they are of.")
    ] = None,
    as_json: Json = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """List what the service holds."""
    if of is None and what in _OF:
        raise InvalidInput(f"Name the {_OF[what].lower()}: bearingdx remote list {what} {_OF[what]}")
    if of is not None and what in ("conditions", "models", "machines"):
        raise InvalidInput(f"The list of {what} takes no name.")
    with Client(url, key) as client:
        rows = list(getattr(client, what)(*([] if of is None else [of])))
    return print_json(rows) if as_json else print_table(rows, *_COLUMNS[what])


def export(
    what: Annotated[Literal["register", "worklist", "history", "recording"], typer.Argument()],
    file: Annotated[Path, typer.Argument(help="Where to save it: CSV, or NPZ for a recording.")],
    asset: Annotated[str | None, typer.Option(help="For a history or a recording.")] = None,
    measured_at: Annotated[str | None, typer.Option(help="A recording's: ISO 8601, with an offset.")] = None,
    zone: Annotated[str | None, typer.Option(help="For times, such as Europe/Berlin. Default: UTC.")] = None,
    url: Url = None,
    key: Key = None,
) -> None:
    """Save the register, the work list, an asset's history, or one of its kept recordings."""
    with Client(url, key) as client:
        if what == "register":
            client.export_register(file)
        elif what == "worklist":
            client.export_worklist(file, zone=zone)
        elif what == "history" and asset:
            client.export_history(asset, file, zone=zone)
        elif asset and measured_at:
            client.export_recording(asset, measured_at, file)
        else:
            raise InvalidInput(f"Give --asset{' and --measured-at' * (what == 'recording')}.")
    print(f"Wrote {file}")
