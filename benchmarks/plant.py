"""Bringing a plant in: its register, a history of files, and the lists. On SQLite, in CPU seconds."""

import argparse
import resource
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import soundfile
from harness import BEARINGDX, Server, service, table

from bearingdx.core.simulation import simulate

_RATE_HZ, _RPM = 25_600, 1480
_FOLDERS = 4
_ALERT = """
    INSERT INTO alerts (id, asset, kind, state, severity, posted, opened_at, last_seen_at, part, reasons)
    SELECT id, id, 'damage', 'open', 'warning', 0, created_at, created_at, 'outer', '["Outer-race damage."]'
    FROM assets WHERE NOT alerted AND rowid <= :count
"""
_ALERTED = """
    UPDATE assets SET alerted = 1, status = 'fault', severity = 'warning', part = 'outer', since = created_at,
        measured_at = created_at, trend = 'rising', growth_db_per_day = 0.5 WHERE rowid <= :count
"""


def _used(server: Server, work: Callable[[], object], times: int = 1) -> tuple[float, float, float]:
    """The seconds that one run takes: of the commands' CPU, of the service's, and on the clock."""

    def now() -> tuple[float, float, float]:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), server.cpu_s(), time.perf_counter()

    before = now()
    for _ in range(times):
        work()
    client_s, server_s, clock_s = ((end - start) / times for start, end in zip(before, now(), strict=True))
    return client_s, server_s, clock_s


def _remote(server: Server, *arguments: object) -> None:
    command = [*BEARINGDX, "remote", *map(str, arguments), "--url", server.url]
    subprocess.run(command, check=True, capture_output=True)


def _lists(folder: Path, assets: int) -> Iterator[tuple[object, ...]]:
    register = folder / "register.csv"
    rows = (f"M{n // 4} {n % 4},M{n // 4},{n % 4},{_RPM},6205,g\n" for n in range(assets))
    register.write_text("id,machine,channel,rpm,bearing,unit\n" + "".join(rows))
    with service(folder / "lists") as server:
        for name in ("import, new", "import, again"):
            yield name, *(1e3 * each for each in _used(server, partial(_remote, server, "import", register)))
        for share in (0.1, 1):
            with closing(sqlite3.connect(folder / "lists" / "bearingdx.sqlite")) as database, database:
                for statement in (_ALERT, _ALERTED):
                    database.execute(statement, {"count": share * assets})
            for path in ("/worklist", "/worklist.csv", "/machines", "/assets"):
                used = _used(server, lambda path=path: server.http.get(path).raise_for_status(), times=10)
                yield f"{path}, {share:.0%} with an alert", None, *(1e3 * each for each in used[1:])


def _loads(folder: Path, files: int) -> Iterator[tuple[object, ...]]:
    """Hourly WAV files of 1 s, of which the last twentieth show a growing fault."""
    start = datetime.now(UTC) - timedelta(hours=files + 1)
    for number in range(files):
        damage = max(20 * number / files - 19, 0)
        state = "outer" if damage else "normal"
        signal = simulate(state, _RPM, 1, _RATE_HZ, seed=number, strength=4 * damage).signal
        (part := folder / "files" / str(_FOLDERS * number // files)).mkdir(parents=True, exist_ok=True)
        soundfile.write(part / f"{start + timedelta(hours=number):%Y%m%dT%H%MZ}.wav", signal / 8, _RATE_HZ)
    newest_first = sorted((folder / "files").iterdir(), reverse=True)

    with service(folder / "loads") as server, server.client() as client:

        def load(asset: str, parts: list[Path]) -> None:
            for part in parts:
                _remote(server, "load", part, "--asset", asset)
            while client.asset(asset).rescoring:
                time.sleep(1)

        for asset in "ab":
            client.create_asset(asset, rpm=_RPM, bearing="6205", unit="g")
        yield "one folder", *_used(server, partial(load, "a", [folder / "files"]))
        yield "the same again", *_used(server, partial(load, "a", [folder / "files"]))
        yield f"{_FOLDERS} folders, newest first", *_used(server, partial(load, "b", newest_first))
        first, second = (client.trend(asset, points=5000) for asset in "ab")
        assert (first.status, first.severity) == (second.status, second.severity), "The order mattered."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=10_000)
    options = parser.parse_args()
    heads = ("", "command's CPU", "service's CPU", "clock")
    with tempfile.TemporaryDirectory() as folder:
        if options.assets:
            table(f"{options.assets:,} assets, in ms", heads, _lists(Path(folder), options.assets))
        if options.files:
            table(f"Loading {options.files:,} files, in s", heads, _loads(Path(folder), options.files))


if __name__ == "__main__":
    main()
