"""The commands on recordings, assets and alerts."""

import sys
from typing import Annotated

import typer

from bearingdx.cli.options import Bearing, Channel, File, Json, Rpm, RpmMax, RpmMin, SampleRate, Unit
from bearingdx.cli.remote.common import Key, Url, print_json
from bearingdx.cli.reports import print_diagnosis
from bearingdx.cli.tables import print_table
from bearingdx.client import Client
from bearingdx.core.errors import InvalidInput

AssetId = Annotated[str, typer.Argument(help="The asset's id.")]
AlertId = Annotated[str, typer.Argument(help="The alert's id, from `remote list alerts`.")]
Note = Annotated[str | None, typer.Option(help="A note for whoever looks next.")]
MeasuredAt = Annotated[str | None, typer.Option(help="When it was recorded: ISO 8601, with an offset.")]


def diagnose(
    file: File,
    condition: Annotated[str | None, typer.Option(help="Answer with this condition's version.")] = None,
    model: Annotated[str | None, typer.Option(help="Answer with this model.")] = None,
    asset: Annotated[str | None, typer.Option(help="Store the result in this asset's history.")] = None,
    machine: Annotated[str | None, typer.Option(help="Store a channel for each of its assets.")] = None,
    measured_at: MeasuredAt = None,
    sample_rate: SampleRate = None,
    rpm: Rpm = None,
    rpm_min: RpmMin = None,
    rpm_max: RpmMax = None,
    channel: Channel = None,
    unit: Unit = None,
    bearing: Bearing = None,
    as_json: Json = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Have the service diagnose one recording."""
    if machine is not None and any((condition, model, asset, rpm_min, rpm_max, channel, bearing)):
        raise InvalidInput("--machine takes only --measured-at, --sample-rate, --rpm and --unit.")
    with Client(url, key) as client:
        if machine is None:
            diagnosis = client.diagnose(
                file,
                asset=asset,
                measured_at=measured_at,
                condition=condition,
                model=model,
                sample_rate_hz=sample_rate,
                rpm=rpm,
                rpm_min=rpm_min,
                rpm_max=rpm_max,
                channel=channel,
                unit=unit,
                bearing=bearing,
            )
            return print_json(diagnosis) if as_json else print_diagnosis(diagnosis)
        stored = client.measure_machine(
            machine, file, measured_at=measured_at, sample_rate_hz=sample_rate, rpm=rpm, unit=unit
        )
    for name, cause in stored.skipped.items():
        print(f"Skipped {name!r}: {cause}", file=sys.stderr)
    columns = ("asset", "status", "severity", "part", "unchecked")
    return print_json(stored) if as_json else print_table(stored.items, *columns)


def show(
    asset: AssetId, measured_at: MeasuredAt = None, as_json: Json = False, url: Url = None, key: Key = None
) -> None:
    """Show an asset's latest measurement, or the one of a given time."""
    with Client(url, key) as client:
        latest = None if measured_at else client.asset(asset).latest
        if not (when := latest.measured_at if latest else measured_at):
            raise InvalidInput(f"The asset {asset!r} has no measurements yet.")
        measurement = client.measurement(asset, when)
    return print_json(measurement) if as_json else print_diagnosis(measurement)


def acknowledge(alert: AlertId, note: Note = None, url: Url = None, key: Key = None) -> None:
    """Say that an alert has been seen. It opens again if its severity rises."""
    with Client(url, key) as client:
        print(f"The alert of {client.acknowledge(alert, note=note).asset!r} is acknowledged.")


def close(
    alert: AlertId,
    found: Annotated[str | None, typer.Option(help="inner, outer, ball, cage, normal, or a class.")] = None,
    note: Note = None,
    reset_baseline: Annotated[bool, typer.Option("--reset-baseline", help="As after a repair.")] = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Close an alert, with what was really found."""
    with Client(url, key) as client:
        closed = client.close_alert(alert, found=found, note=note, reset_baseline=reset_baseline)
    print(f"The alert of {closed.asset!r} is closed. {closed.outcome or ''}".strip())


def relearn(asset: AssetId, url: Url = None, key: Key = None) -> None:
    """Have an asset learn its baseline anew, as after an overhaul. Its history stays."""
    with Client(url, key) as client:
        client.reset_baseline(asset)
    print(f"{asset!r} learns its baseline from the measurements to come.")


def delete(
    asset: AssetId,
    measured_at: Annotated[str, typer.Argument(help="Its time, from `remote list history`.")],
    url: Url = None,
    key: Key = None,
) -> None:
    """Delete one wrong measurement, with its effects on the baseline and the alerts."""
    with Client(url, key) as client:
        client.delete_measurement(asset, measured_at)
        print(f"It is deleted. {asset!r} is now {client.asset(asset).status or 'without measurements'}.")
