"""The demo's plant, as a user would have it: a register, and a folder of recordings for each machine."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from bearingdx.core.recording import Signal
from bearingdx.core.simulation import State, simulate

DAYS, RPM = 30, 1480
FAILING = "P-101 DE"
POINTS = {
    "P-101": {
        "Motor": "Simulated feed pump: the motor's bearing",
        "DE": "Simulated feed pump: its drive end, whose outer race fails",
        "NDE": "Simulated feed pump: its other end",
    },
    "F-201": {"DE": "Simulated fan: sound, under a changing load", "NDE": "Simulated fan: its sensor dies"},
    "C-301": {"DE": "Simulated conveyor: switched off"},
}
"""By machine, then by channel."""

_RATE_HZ, _SECONDS = 12_000, 2
_FAILING_DAYS = 14
_REACH = {"P-101 DE": 1.0, "P-101 NDE": 0.17, "P-101 Motor": 0.1}
"""How much of the failing bearing's impacts each point gets."""


def write(folder: Path) -> Path:
    """Save a month of daily recordings under `folder`, one file a machine and day. Gives the register."""
    shutil.rmtree(folder, ignore_errors=True)
    today = datetime.now(UTC).replace(second=0, microsecond=0)
    rows = ["id,machine,channel,description,rpm,bearing,sample_rate_hz,unit"]
    for machine, points in POINTS.items():
        (folder / machine).mkdir(parents=True)
        for point, description in points.items():
            rows.append(f'{machine} {point},{machine},{point},"{description}",{RPM},6205,{_RATE_HZ},g')
        for days_ago in range(DAYS):
            channels = {point: _recorded(f"{machine} {point}", days_ago) for point in points}
            name = f"{today - timedelta(days=days_ago):%Y-%m-%d_%H%MZ}.npz"
            np.savez(folder / machine / name, **channels)  # type: ignore[arg-type]
    (register := folder / "register.csv").write_text("\n".join(rows) + "\n")
    return register


def _recorded(asset: str, days_ago: int) -> Signal:
    damaged = asset in _REACH and days_ago < _FAILING_DAYS
    state: State = "outer" if damaged else "normal"
    strength = _REACH[asset] * 5 * 0.82**days_ago if damaged else 0
    seed = DAYS * sum(asset.encode()) + days_ago
    signal = simulate(state, RPM, _SECONDS, _RATE_HZ, seed=seed, strength=strength).signal
    gain = 1 + 0.05 * np.sin(2 * np.pi * days_ago / 7)
    if days_ago < 4:
        gain *= {"F-201 NDE": 0, "C-301 DE": 0.03}.get(asset, 1)
    return signal * np.float32(gain)
