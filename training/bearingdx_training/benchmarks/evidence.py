"""The suite `evidence`: what the envelope spectrum finds as less and less is known of a machine."""

import zlib
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import fft

from bearingdx.core.bearing import Bearing, GivenOrders, Orders
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.evidence import find_evidence
from bearingdx_training.benchmarks.records import Record, records, run_to_failure
from bearingdx_training.benchmarks.runner import Row, Run, Setting, Suite, markdown

EIGHT_BALLS = GivenOrders(orders=Orders(inner=4.95, outer=3.048, ball=3.984, cage=0.381))
"""The makers of two rigs give no geometry. Their race lines show these orders."""

_RIGS: dict[str, tuple[Bearing, str]] = {
    "hit_sm": ("6205", "6207"),
    "cwru": ("6205", "6207"),
    "uestc": (EIGHT_BALLS, "6306"),
    "adi": (EIGHT_BALLS, "6306"),
    "ims": ("ZA-2115", "22209"),
    "gearbox": ("6205", "6306"),
}
"""Each rig's bearing; and a designation of like proportions, whose orders must be estimated."""
_SOUND_UNTIL_H, _DAMAGED_FROM_H = 80, 90


class _Known(NamedTuple):
    speed: str = "rpm"
    bearing: str = "orders"
    ramp: float = 0


_EXACT = "speed and orders"
_KNOWLEDGE = {
    _EXACT: _Known(),
    "drifting by 5% each way": _Known(ramp=0.05),
    "a range of two to one": _Known(speed="range"),
    "a designation only": _Known(bearing="designation"),
    "no bearing": _Known(bearing="none"),
    "a range, and no bearing": _Known(speed="range", bearing="none"),
    "a wrong nameplate rpm": _Known(speed="nameplate"),
    **{f"a ramp of {100 * share:g}% each way": _Known(ramp=share) for share in (0.025, 0.07, 0.1, 0.2)},
}


def _as_known(record: Record, known: _Known) -> Recording:
    recording, rng = record.recording, np.random.default_rng(zlib.crc32(record.name.encode()))
    if known.ramp:
        # Played back at a speed that goes from `ramp` below its own to as much above, or the other way.
        points = fft.prev_fast_len(len(recording.signal), real=True)
        played = np.cumsum(1 + known.ramp * rng.choice([-1, 1]) * np.linspace(-1, 1, points))
        dense = fft.irfft(fft.rfft(recording.signal[:points], norm="forward"), 4 * points, norm="forward")
        signal = np.interp(4 * (played - played[0]), np.arange(len(dense)), dense)
        return replace(recording, signal=signal.astype(np.float32))
    nameplate = (recording.rpm or 0) / rng.uniform(0.55, 1)
    if known.speed == "range":
        return replace(recording, rpm=None, rpm_range=(nameplate / 2, nameplate))
    return replace(recording, rpm=nameplate) if known.speed == "nameplate" else recording


def _measure(rig: str, knowledge: str, setting: Setting) -> list[Row]:
    known, rows = _KNOWLEDGE[knowledge], list[Row]()
    bearing = {"orders": _RIGS[rig][0], "designation": _RIGS[rig][1], "none": None}[known.bearing]
    for record in _run_to_failure(setting.data) if rig == "ims" else records(setting.data, rig):
        evidence = find_evidence(_as_known(record, known), bearing)
        assert evidence is not None
        damaged, wrong = record.part != "none", evidence.part not in (None, record.part)
        unnamed = bearing is not None and evidence.part is None
        outcome = {
            "damaged": damaged,
            "found": damaged and evidence.impacts and not (wrong or unnamed),
            "no part": damaged and evidence.impacts and unnamed,
            "wrong part": damaged and wrong,
            "sound": not damaged,
            "false alarms": not damaged and evidence.impacts,
            "sound but suspect": not damaged and evidence.suspect,
        }
        about = {"known": knowledge, "rig": rig, "file": record.name, "part": record.part}
        rows.append({**about, "grade": record.grade, "order": evidence.order, **outcome})
    return rows


@lru_cache(maxsize=1)
def _run_to_failure(data: Path) -> list[Record]:
    """All four of IMS's bearings while they are sound, then bearing 1 until the machine stops."""
    return [
        Record(f"bearing {number} at {hours:.0f} h", each, "none" if hours < _SOUND_UNTIL_H else "outer")
        for hours, bearings in run_to_failure(data)
        for number, each in enumerate(bearings, 1)
        if hours < _SOUND_UNTIL_H or (number == 1 and hours > _DAMAGED_FROM_H)
    ]


def plan(setting: Setting) -> list[list[Run]]:
    rigs = [rig for rig in _RIGS if (setting.data / rig).is_dir()][: 1 if setting.quick else None] or _RIGS
    known = list(_KNOWLEDGE)[: 5 if setting.quick else None]
    return [[Run(f"evidence {rig} {each}", partial(_measure, rig, each)) for rig in rigs for each in known]]


def summarise(results: pd.DataFrame, setting: Setting) -> str:
    counts = list(results.columns[results.columns.get_loc("damaged") :])
    totals = results.groupby("known", sort=False)[counts].sum()
    totals.insert(2, "per cent of exact", 100 * totals.found / totals.found[_EXACT])
    exact = results[results.known == _EXACT]
    kinds = exact.part.replace({"inner": "race", "outer": "race", "none": "sound"}).rename("kind")
    by_rig = exact.groupby(["rig", kinds, "grade"], sort=False)[counts].sum()
    return (
        "Counts of recordings. `found` is with the right part; with no bearing, with no wrong one.\n\n"
        f"{markdown(totals, places=0)}\n## With the {_EXACT}\n\n{markdown(by_rig)}"
    )


SUITE = Suite(plan, summarise)
