"""`bearingdx remote load`: a folder of old recordings into an asset's or a machine's history."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli.options import Channel, Rpm, SampleRate, Unit
from bearingdx.cli.remote.common import STATE_OF_ASSET, Key, Url, check_one_of, files_in, say_refused
from bearingdx.cli.tables import print_table
from bearingdx.client import Client
from bearingdx.client.assets import Span
from bearingdx.client.connection import About
from bearingdx.client.file_times import times_of
from bearingdx.core.errors import BearingdxError, Conflict, InvalidInput, TooLarge, Unavailable
from bearingdx.core.zones import zone_named
from bearingdx.progress import progress_bar
from bearingdx.schemas.monitoring import MachineMeasurements

_WAITS_S = (1, 2, 4, 8, 15)
_ZONE_STEP, _FURTHEST_ZONES = timedelta(minutes=15), timedelta(hours=26)

Timed = list[tuple[datetime, Path]]
Send = Callable[[datetime, Path], MachineMeasurements]


def load(
    folder: Annotated[Path, typer.Argument(exists=True, help="Recordings, each with its time in its name.")],
    asset: Annotated[str | None, typer.Option(help="The asset that they are of.")] = None,
    machine: Annotated[str | None, typer.Option(help="Or the machine: each asset takes its channel.")] = None,
    zone: Annotated[str | None, typer.Option(help="Such as Europe/Berlin or +01:00. Default: local.")] = None,
    time_format: Annotated[str | None, typer.Option(help="As for strptime, with * for any text.")] = None,
    pattern: Annotated[str, typer.Option(help="Only the files that match this, such as '*_DE_*.wav'.")] = "*",
    sample_rate: SampleRate = None,
    rpm: Rpm = None,
    channel: Channel = None,
    unit: Unit = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list each file's time.")] = False,
    url: Url = None,
    key: Key = None,
) -> None:
    """Load a folder tree into a history, oldest first. Run it again to resume: nothing is stored twice."""
    check_one_of(**{"--asset": asset, "--machine": machine})
    if machine and channel:
        raise InvalidInput("With --machine, each asset takes its own channel. Leave --channel out.")
    timed, refused = _timed(folder, pattern, zone, time_format)
    if dry_run:
        print(*(f"{when.isoformat()}  {str(file)!r}" for when, file in timed), sep="\n")
        raise typer.Exit(bool(refused))

    about = About(sample_rate_hz=sample_rate, rpm=rpm, unit=unit, channel=channel)
    with Client(url, key) as client:

        def send(when: datetime, file: Path) -> MachineMeasurements:
            if asset is None:
                return client.measure_machine(str(machine), file, measured_at=when, **about)
            one = client.diagnose(file, asset=asset, measured_at=when, **about)
            return MachineMeasurements(items=[one], skipped={})

        names = [client.asset(asset).id] if asset is not None else client.machine(str(machine)).assets
        new = _not_yet_stored(timed, _stored_times(client, names, timed), send) if timed else []
        counts = _send_each(new, send)
        print(
            f"Stored {counts['stored']:,} of {len(timed) + refused:,} files. Already there: "
            f"{counts['repeated'] + len(timed) - len(new):,}. Refused: {counts['refused'] + refused:,}."
        )
        print_table(map(client.asset, names), *STATE_OF_ASSET)
    raise typer.Exit(bool(refused or counts["refused"]))


def _timed(folder: Path, pattern: str, zone: str | None, time_format: str | None) -> tuple[Timed, int]:
    """The files that have a time, oldest first, and how many have none."""
    own_name = Path(folder.resolve().name)  # It may be the year.
    named = {own_name / file.relative_to(folder): file for file in files_in(folder) if file.match(pattern)}
    if not named:
        matching = "" if pattern == "*" else f" that match {pattern!r}"
        raise InvalidInput(f"There are no files in {str(folder)!r}{matching}.")
    timed = []
    for name, when in times_of(list(named), zone_named(zone) if zone else None, time_format).items():
        if isinstance(when, datetime):
            timed.append((when, named[Path(name)]))
        else:
            say_refused(named[Path(name)], when)
    return sorted(timed), len(named) - len(timed)


def _stored_times(client: Client, names: list[str], timed: Timed) -> set[datetime]:
    """Those near the files' times that every asset with a channel has."""
    takers = [name for name in names if len(names) == 1 or client.asset(name).channel is not None]
    span = Span(since=timed[0][0] - _FURTHEST_ZONES, until=timed[-1][0] + _FURTHEST_ZONES)
    histories = [{each.measured_at for each in client.history(name, **span)} for name in takers]
    return set.intersection(*histories) if histories else set()


def _not_yet_stored(timed: Timed, stored: set[datetime], send: Send) -> Timed:
    """Files whose times are stored are skipped, once the first and the last prove to be the stored ones.

    Another sensor's folder may have the same times. And this one may be stored under another zone.
    """

    def is_stored(when: datetime, file: Path) -> bool:
        """Sending to a time that is taken stores nothing, and fails unless the recording is the same."""
        with suppress(BearingdxError, OSError):
            return bool(send(when, file))
        return False

    # Files that share a time are always sent: only the service can tell which of them it has.
    sharing = Counter(when for when, _ in timed)
    taken = [(when, file) for when, file in timed if when in stored and sharing[when] == 1]
    ends = {*taken[:1], *taken[-1:]}
    proven = {each for each in ends if is_stored(*each)}
    steps = _FURTHEST_ZONES // _ZONE_STEP
    for step in () if proven else sorted(range(-steps, steps + 1), key=abs):
        shifted = [(when + step * _ZONE_STEP, file) for when, file in timed[:2]]
        if step and all(when in stored for when, _ in shifted) and all(is_stored(*each) for each in shifted):
            raise InvalidInput(
                f"{str(timed[0][1])!r} is already stored, as measured at {shifted[0][0].isoformat()}. "
                "Give the --zone of the earlier load; or, if that was wrong, delete those measurements first."
            )
    return sorted(set(timed) - (set(taken) if proven == ends else proven))


def _send_each(timed: Timed, send: Send) -> Counter[str]:
    """One at a time and in order, since a measurement that comes late has all after it judged again."""
    counts: Counter[str] = Counter()
    skipped: dict[str, list[str]] = {}
    with progress_bar("loading") as on_progress:
        for done, (when, file) in enumerate(timed, start=1):
            for wait_s in (*_WAITS_S, None):
                try:
                    answer = send(when, file)
                except (InvalidInput, TooLarge, Conflict, OSError) as error:
                    say_refused(file, error)
                    counts["refused"] += 1
                except Unavailable as error:
                    if wait_s is None:
                        raise Unavailable(f"{error}\nRun the same command again to resume.") from None
                    time.sleep(wait_s)
                    continue
                else:
                    counts["repeated" if all(each.repeated for each in answer.items) else "stored"] += 1
                    for name, cause in answer.skipped.items():
                        skipped.setdefault(name, []).append(cause)
                break
            on_progress(done / len(timed), f"{done:,} of {len(timed):,} files")
    for name, causes in skipped.items():
        print(f"Skipped {name!r} in {len(causes):,} files, such as {causes[0]}", file=sys.stderr)
    return counts
