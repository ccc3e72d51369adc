"""`bearingdx diagnose`: one file, with no server."""

import gc
from dataclasses import replace
from typing import Annotated

import typer

from bearingdx.cli.options import Bearing, Channel, File, Json, Rpm, RpmMax, RpmMin, SampleRate, Unit
from bearingdx.resources import SHIPPED_MODELS
from bearingdx.threads import limit_pools


def diagnose(
    file: File,
    model: Annotated[str | None, typer.Option(help="The model's name. Default: a shipped model.")] = None,
    condition: Annotated[str | None, typer.Option(help="Answer with this condition's version.")] = None,
    sample_rate: SampleRate = None,
    rpm: Rpm = None,
    rpm_min: RpmMin = None,
    rpm_max: RpmMax = None,
    channel: Channel = None,
    unit: Unit = None,
    bearing: Bearing = None,
    as_json: Json = False,
) -> None:
    """Diagnose one recording."""
    limit_pools()
    gc.disable()  # Imports leave no garbage, yet to look for it among them takes a tenth of the command.
    from bearingdx.cli.reports import print_diagnosis
    from bearingdx.core.bearing import parse_bearing
    from bearingdx.core.bundle import default_model
    from bearingdx.core.recording import speed_range
    from bearingdx.diagnosis import verdict
    from bearingdx.diagnosis.classifier import Classifier
    from bearingdx.diagnosis.findings import Question
    from bearingdx.readers import read_recording

    rpm_range = speed_range(rpm_min, rpm_max)
    recording = read_recording(file, channel=channel, sample_rate_hz=sample_rate, rpm=rpm)
    recording = replace(recording, rpm_range=rpm_range, unit=unit or recording.unit)
    if (model, condition, bearing) == (None, None, None):  # The database would take longer than all the rest.
        name = default_model(len(recording.signal))
        question = Question(Classifier(SHIPPED_MODELS / name, name), asked=False)
    else:
        from bearingdx.serving.routing import RoutingTable, completed
        from bearingdx.store.opening import open_store

        with open_store() as store, RoutingTable(store) as routing:
            route = routing.find(condition, model, len(recording.signal))
            given = parse_bearing(bearing) if bearing else route.bearing
            question = Question(routing.classifiers.load(route), routing.bearing(given), not route.stands_in)
        recording = completed(recording, route)
    gc.freeze()
    gc.enable()
    (diagnosis,) = verdict.answer(question, [recording])
    if as_json:
        print(diagnosis.model_dump_json(indent=2))
    else:
        print_diagnosis(diagnosis)
