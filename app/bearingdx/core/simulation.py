"""A simulated bearing, for the demo and for tests that need no download. No published figure rests on it."""

from pathlib import Path
from typing import Literal

import numpy as np

from bearingdx.core.recording import Recording

State = Literal["normal", "inner", "outer", "ball"]

STATES: tuple[State, ...] = ("normal", "inner", "outer", "ball")
ORDERS = {"inner": 5.415, "outer": 3.585, "ball": 4.714, "cage": 0.398}
"""Fault frequencies as multiples of the shaft's, those of a 6205."""

_RESONANCES = ((2300.0, 900.0, 1.0), (3700.0, 1300.0, 0.7))  # Hz, decay a second, gain
_SLIP = 0.01


def simulate(
    state: State,
    rpm: float,
    seconds: float = 4.0,
    sample_rate_hz: float = 12_000,
    noise: float = 0.12,
    seed: int = 0,
) -> Recording:
    """Impacts at the state's fault frequency, with slip, through the housing's resonances, in noise.

    All faults ring the same resonances, so only their rhythm tells them apart, and a change of speed
    misleads a classifier as it does on a real rig. `noise` is relative to the height of one impact.
    """
    rng = np.random.default_rng([seed, STATES.index(state), round(rpm)])
    points, shaft_hz = round(seconds * sample_rate_hz), rpm / 60
    time_s = np.arange(points) / sample_rate_hz
    force = 0.02 * rng.standard_normal(points)
    if state != "normal":
        fault_hz = ORDERS[state] * shaft_hz
        gaps_s = (1 + _SLIP * rng.standard_normal(int(seconds * fault_hz) + 8)) / fault_hz
        impacts_s = np.cumsum(gaps_s) - rng.random() * gaps_s[0]
        impacts_s = impacts_s[impacts_s < time_s[-1]]
        # A defect that turns passes in and out of the load zone; one on the outer race stays put.
        passes_hz = {"inner": shaft_hz, "ball": ORDERS["cage"] * shaft_hz, "outer": 0.0}[state]
        load = 1 + 0.3 * np.cos(2 * np.pi * passes_hz * impacts_s)
        force[(impacts_s * sample_rate_hz).astype(int)] += load * rng.uniform(0.8, 1.2, len(impacts_s))
    ring_s = time_s[: round(0.008 * sample_rate_hz)]
    hz, decay, gain = np.array(_RESONANCES).T[..., None]
    ring = (gain * np.exp(-decay * ring_s) * np.sin(2 * np.pi * hz * ring_s)).sum(0)
    unbalance = 0.05 * np.sin(2 * np.pi * (shaft_hz * time_s + rng.random()))
    signal = np.convolve(force, ring)[:points] + unbalance + noise * rng.standard_normal(points)
    return Recording(signal.astype(np.float32), sample_rate_hz, rpm, unit="g", label=state)


def write_manifest(folder: Path, rpm: float, seconds: float, seed: int = 0) -> Path:
    """Save a recording of each state in `folder`, with a manifest to train from."""
    rows = ["file,label,part,sample_rate_hz,rpm"]
    for state in STATES:
        recording = simulate(state, rpm, seconds, seed=seed)
        np.save(folder / f"{state}.npy", recording.signal)
        part = "none" if state == "normal" else state
        rows.append(f"{state}.npy,{state},{part},{recording.known_rate_hz:g},{rpm:g}")
    manifest = folder / "manifest.csv"
    manifest.write_text("\n".join(rows) + "\n")
    return manifest
