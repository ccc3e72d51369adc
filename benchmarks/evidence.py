"""The evidence's CPU time on one core, beside a textbook script: one band-pass, Hilbert and FFT.

python benchmarks/evidence.py
"""

import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from harness import table
from scipy import fft, signal

from bearingdx.core.recording import Recording
from bearingdx.core.simulation import State, simulate
from bearingdx.diagnosis.evidence import find_evidence
from bearingdx.signal.order_tracking import resample_by_angle

RATE_HZ, RPM = 25_600, 1480


def textbook(recording: Recording) -> None:
    sections = signal.butter(4, [2000, 6000], "bandpass", fs=RATE_HZ, output="sos")
    envelope = np.abs(signal.hilbert(signal.sosfiltfilt(sections, recording.signal)))
    np.abs(fft.rfft(envelope - envelope.mean()))


def least_ms(*calls: Callable[[], object]) -> list[float]:
    """They take turns, so that a slow spell, or a heap that must grow again, falls on all alike."""
    rounds = [[timeit.timeit(each, timer=time.process_time, number=1) for each in calls] for _ in range(30)]
    return [1e3 * min(each) for each in zip(*rounds, strict=True)]


def rows() -> Iterator[list[object]]:
    states: tuple[State, ...] = ("normal", "inner")
    for seconds in (1, 10):
        for state in states:
            known = simulate(state, RPM, seconds, RATE_HZ)
            in_range = replace(known, rpm=None, rpm_range=(900, 1800))
            drifting = replace(known, signal=resample_by_angle(known.signal, np.array([0.95, 1.05])))
            searches = [(known, "6205"), (in_range, None), (drifting, "6205")]
            ours = (partial(find_evidence, *each) for each in searches)
            script_ms, *ours_ms = least_ms(partial(textbook, known), *ours)
            yield [seconds, state, script_ms, *(f"{each:.1f} ({each / script_ms:.2f})" for each in ours_ms)]


if __name__ == "__main__":
    heads = ["seconds", "state", "textbook", "speed and bearing", "a range, no bearing", "drifting by 5%"]
    table("The evidence at 25.6 kHz, in ms (and over the textbook's time)", heads, rows())
