"""The commands on conditions: their uploads, jobs and versions."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli.options import Channel, Json, Label, Method, Rpm, SampleRate, Seed
from bearingdx.cli.remote.common import Key, Url, check_one_of, files_in, print_json, say_refused
from bearingdx.cli.reports import print_report
from bearingdx.client import Client
from bearingdx.client.connection import About
from bearingdx.core.bearing import parse_bearing
from bearingdx.core.errors import InvalidInput, NotFound, TooLarge
from bearingdx.progress import progress_bar
from bearingdx.schemas.conditions import Condition

ConditionId = Annotated[str, typer.Argument(help="The condition's id.")]


def upload(
    condition: ConditionId,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, or folders of them.")],
    model: Annotated[str | None, typer.Option(help="Create a new condition for this model.")] = None,
    bearing: Annotated[str | None, typer.Option(help="With --rpm: create it with no model.")] = None,
    sample_rate: SampleRate = None,
    rpm: Rpm = None,
    channel: Channel = None,
    label: Label = None,
    url: Url = None,
    key: Key = None,
) -> None:
    """Upload recordings to a condition. A file that is refused is named, and the others still go."""
    files, refused = [file for path in paths for file in files_in(path)], 0
    about = About(sample_rate_hz=sample_rate, rpm=rpm, channel=channel)
    if not files:
        raise InvalidInput("There are no files in those folders.")
    with Client(url, key) as client:
        try:
            if model not in (None, its := client.condition(condition).model):
                raise InvalidInput(f"The condition {condition!r} is of the model {its!r}, not {model!r}.")
        except NotFound:
            if model is None and bearing is None:
                remedy = "Give --model, or --bearing and --rpm, to create it."
                raise NotFound(f"There is no condition {condition!r}. {remedy}") from None
            described = None if bearing is None else parse_bearing(bearing)
            client.create_condition(condition, model, rpm=rpm, sample_rate_hz=sample_rate, bearing=described)
        with progress_bar("uploading") as on_progress:
            for done, file in enumerate(files, start=1):
                try:
                    client.upload(condition, file, label=label, **about)
                except (InvalidInput, TooLarge, OSError) as error:
                    refused += 1
                    say_refused(file, error)
                on_progress(done / len(files), "uploading")
        held = client.condition(condition)
    needs = f", and needs {held.upload_windows_needed} more windows" if held.upload_windows_needed else ""
    print(f"Uploaded {len(files) - refused} of {len(files)} files.")
    print(f"{condition} has {held.uploads} uploads{needs}.")
    raise typer.Exit(bool(refused))


def adapt(
    condition: Annotated[str | None, typer.Argument(help="The condition's id.")] = None,
    asset: Annotated[str | None, typer.Option(help="Or make this asset a classifier of its own.")] = None,
    method: Method = "auto",
    activate: Annotated[bool, typer.Option(help="Have the result answer, if it passes its checks.")] = True,
    wait: Annotated[bool, typer.Option(help="Wait for the job, and show its report.")] = True,
    seed: Seed = 0,
    as_json: Json = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Adapt to a condition's uploads or an asset's baseline. Interrupting the wait leaves the job running."""
    check_one_of(**{"CONDITION": condition, "--asset": asset})
    with Client(url, key) as client:
        start = client.adapt if asset is None else client.adapt_asset
        job = start(str(asset or condition), method=method, activate=activate, seed=seed)
        print(f"Job {job.id} is queued.", file=sys.stderr)
        if wait:
            job = client.wait(job)
    if as_json:
        print_json(job)
    elif job.report:
        print_report(job.report)
        print(job.message)


def rollback(condition: ConditionId, url: Url = None, key: Key = None) -> None:
    """Go back to the version that was active before, and from the first to the model itself."""
    with Client(url, key) as client:
        _say_who_answers(client.roll_back(condition))


def activate(condition: ConditionId, version: int, url: Url = None, key: Key = None) -> None:
    """Have a version answer for its condition."""
    with Client(url, key) as client:
        _say_who_answers(client.activate(condition, version))


def _say_who_answers(condition: Condition) -> None:
    version = condition.active_version
    model = f"The model {condition.model}" if condition.model else "No version"
    print(f"{f'Version {version}' if version else model} answers for {condition.id}.")
