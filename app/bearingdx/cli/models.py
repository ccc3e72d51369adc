"""`bearingdx models`: the models in the store, and moving one between sites."""

from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli.tables import print_table
from bearingdx.exchange.archive import export_model, import_model
from bearingdx.store.catalog import models
from bearingdx.store.new_file import new_file
from bearingdx.store.opening import open_store

app = typer.Typer(no_args_is_help=True)

Model = Annotated[str, typer.Argument(help="The model's name.")]


@app.command("list")
def list_models() -> None:
    """List the models by name."""
    described = (f"bundle.description.{each}" for each in ("network", "sample_rate_hz", "window"))
    with open_store() as store, store.read() as session:
        print_table(models.list_all(session), "name", *described, "shipped", "created_at")


@app.command()
def export(model: Model, file: Annotated[Path, typer.Argument(help="The zip file to make.")]) -> None:
    """Write a model to one file, with its card and its source recordings."""
    with open_store() as store, new_file(file) as draft, draft.open("wb") as output:
        export_model(store, model, output)
    print(f"Wrote {model} to {file}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file that `bearingdx models export` made.")],
    name: Annotated[str | None, typer.Option(help="Default: the name that it was exported under.")] = None,
) -> None:
    """Check an exported model, and put it in the store."""
    with file.open("rb") as given, open_store() as store:
        print(f"Imported {import_model(store, given, name)}.")


@app.command()
def delete(model: Model) -> None:
    """Delete a model that no condition uses, with its source recordings."""
    with open_store() as store, store.write() as session:
        models.delete(session, model)
    print(f"Deleted {model}.")
