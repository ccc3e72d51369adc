"""`bearingdx datasets`: public recordings, and giving a model its source recordings."""

from pathlib import Path
from typing import Annotated

import typer

from bearingdx import datasets
from bearingdx.core.errors import InvalidInput
from bearingdx.progress import progress_bar
from bearingdx.readers.manifest import read_manifest
from bearingdx.readers.source import load_source
from bearingdx.store.catalog import models
from bearingdx.store.opening import open_store

app = typer.Typer(
    no_args_is_help=True, help="Get public recordings, and give models their source recordings."
)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="cwru, hit-sm or uestc.")],
    to: Annotated[Path | None, typer.Option(help="The folder. Default: datasets in BEARINGDX_HOME.")] = None,
    mirror: Annotated[str | None, typer.Option(help="The URL of a copy with the same layout.")] = None,
) -> None:
    """Download a data set, check it and write its manifests. It becomes its shipped models' source."""
    with open_store() as store, store.read() as session:
        folder = to or store.settings.home / "datasets"
        shipped = {each.name: each.bundle.description for each in models.list_all(session) if each.shipped}
    with progress_bar(name) as on_progress:
        manifests = datasets.fetch(name, folder, base_url=mirror, on_progress=on_progress)
    for manifest in manifests:
        print(f"Wrote {manifest}")
        for model, description in shipped.items():
            if description.dataset == f"{manifest.parent.name}/{manifest.name}":
                attach(model, manifest)


@app.command()
def attach(
    model: Annotated[str, typer.Argument(help="A shipped or imported model.")],
    manifest: Annotated[Path, typer.Argument(help="The manifest that it was trained on.")],
) -> None:
    """Give a model its source recordings, from files that you already have."""
    with open_store() as store:
        with store.read() as session:
            known = models.get(session, model).bundle.description
        rows = read_manifest(manifest, known.source_conditions)
        recordings = load_source(rows, known.window, known.sample_rate_hz).training
        given = {known.class_index(str(each.label)) for each in recordings}
        if missing := ", ".join(label for index, label in enumerate(known.labels) if index not in given):
            raise InvalidInput(f"{manifest.name} has no training recording of: {missing}.", field="label")
        with store.write() as session:
            models.replace_source(session, model, recordings)
    print(f"The model {model} now has its {len(recordings)} source recordings.")
