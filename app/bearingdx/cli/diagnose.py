"""`bearingdx diagnose`: one file, with no server."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli.options import Channel, Json, Rpm, SampleRate
from bearingdx.threads import limit_pools


def diagnose(
    file: Annotated[Path, typer.Argument(help="A recording, in any format that the service reads.")],
    model: Annotated[str | None, typer.Option(help="The model's name. Default: a shipped model.")] = None,
    condition: Annotated[
        str | None, typer.Option(help="A condition, to answer with its active version.")
    ] = None,
    sample_rate: SampleRate = None,
    rpm: Rpm = None,
    channel: Channel = None,
    bearing: Annotated[
        str | None, typer.Option(help="A catalogue name such as 6205, or a geometry or fault orders as JSON.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Diagnose one recording."""
    limit_pools()
    gc.disable()  # Imports leave no garbage, yet to look for it among them takes a tenth of the command.
    from bearingdx.cli.reports import print_diagnosis
    from bearingdx.diagnosis import verdict
    from bearingdx.diagnosis.bearings import parse_bearing
    from bearingdx.readers import read_recording
    from bearingdx.serving.classifiers import Classifiers
    from bearingdx.serving.routing import RoutingTable, completed
    from bearingdx.store.opening import open_store

    gc.freeze()
    gc.enable()
    recording = read_recording(file, channel=channel, sample_rate_hz=sample_rate, rpm=rpm)
    with open_store() as store, RoutingTable(store) as routing:
        route = routing.find(condition, model, len(recording.signal))
        classifier = Classifiers(store).load(route)
    diagnosis = verdict.diagnose(
        classifier, completed(recording, route), parse_bearing(bearing) if bearing else None
    )
    if as_json:
        print(diagnosis.model_dump_json(indent=2))
    else:
        print_diagnosis(diagnosis)
