"""`bearingdx bearings`: fault orders by designation, and adding your makers' own."""

from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import typer

from bearingdx.cli.tables import print_table
from bearingdx.readers.bearings import read_bearings
from bearingdx.schemas.bearings import KnownBearing, exact_names
from bearingdx.store import bearings, routes
from bearingdx.store.opening import open_store

app = typer.Typer(no_args_is_help=True)


@app.command("list")
def list_bearings(
    names: Annotated[
        list[str] | None, typer.Argument(help="Designations to look up. Default: all with exact orders.")
    ] = None,
) -> None:
    """Show fault orders, as multiples of the shaft's speed. An estimated order is a range."""
    with open_store() as store, store.read() as session:
        own = bearings.read_all(session)
    parts, rows = ("inner", "outer", "ball", "cage"), []
    for each in (KnownBearing.named(name, own) for name in names or exact_names(own)):
        form = "{:.2f} to {:.2f}" if each.approximate else "{:.3f}"
        orders = dict.fromkeys(parts) | {str(part): form.format(*ends) for part, ends in each.ranges.items()}
        rows.append(SimpleNamespace(name=each.name, origin=each.origin, **orders))
    print_table(rows, "name", *parts, "origin")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV with the columns name, inner, outer, ball and cage.")],
) -> None:
    """Add bearings, or replace those of the same name. With any bad row, nothing changes."""
    with file.open("rb") as given:
        found = read_bearings(given)
    with open_store() as store, store.write() as session:
        imported = bearings.put(session, found)
    routes.let_all_follow()
    print(f"Added {imported.added} and replaced {imported.replaced}.")


@app.command()
def delete(name: Annotated[str, typer.Argument(help="The name that it was imported under.")]) -> None:
    """Delete a bearing of your own."""
    with open_store() as store, store.write() as session:
        bearings.delete(session, name)
    print(f"Deleted {name}.")
