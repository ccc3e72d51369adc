"""Whole recordings of the public data sets, with what their makers say of each."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bearingdx.core.recording import Recording
from bearingdx.readers.manifest import read_manifest


class Record(NamedTuple):
    name: str
    recording: Recording
    part: str
    condition: str = ""
    split: str | None = None
    grade: str = ""
    """Smith and Randall (2015) grade a CWRU record Y where classical methods can diagnose it."""
    trouble: str = ""
    """What else is wrong with the machine, such as a bent shaft."""


@lru_cache(maxsize=1)
def records(data: Path, folder: str) -> list[Record]:
    manifest = data / folder / ("all.csv" if folder == "cwru" else "manifest.csv")
    notes = pd.read_csv(manifest).reindex(columns=["grade", "trouble"]).astype(object).fillna("").to_numpy()
    return [
        Record(row.path.name, row.load(), str(row.part), row.condition or "", row.split, *note)
        for row, note in zip(read_manifest(manifest), notes, strict=True)
    ]


def run_to_failure(data: Path) -> Iterator[tuple[float, list[Recording]]]:
    """The hours since IMS's second test began, and its four bearings then, until the machine stops."""
    files = sorted((data / "ims").glob("2004*"))[:-2]
    times = [datetime.strptime(each.name, "%Y.%m.%d.%H.%M.%S") for each in files]
    for file, time in zip(files, times, strict=True):
        bearings = [Recording(each.copy(), 20_000, 2000) for each in np.loadtxt(file, np.float32).T]
        yield (time - times[0]).total_seconds() / 3600, bearings
