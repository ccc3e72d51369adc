"""Is this a vibration signal at all? Checks of the measuring chain, blind to unit, gain and offset."""

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.recording import Signal

FLAT_LEVELS = 4
"""A signal that takes no more values than this is only the flicker of a converter's last bits."""
CLIPPED_SHARE = 0.03
"""Clipping that only takes the tips off the tallest impacts stays far below this, and does no harm."""
LOST_SHARE = 0.02
STUCK_SAMPLES = 24
SCATTERED_LOSS_SHARE = 0.1
SILENCE_BLOCK_S = 0.05
SILENCE_RATIO = 0.01
OVERLOAD = 9.8e37
"""SCPI instruments write 9.9e37 for an overload, and 9.91e37 for a missing sample."""

_MIN_BLOCKS, _MIN_BLOCK = 8, 128
_CHECK_CABLE = "Check the sensor, its power supply and its cable."


def sensor_faults(signals: Signal, sample_rate_hz: float) -> list[str | None]:
    """For each of `signals`, (recordings, points): what is wrong with it and what to check, or None."""
    lows, highs = signals.min(axis=1), signals.max(axis=1)
    at_limits = signals == lows[:, None]
    at_limits |= signals == highs[:, None]
    repeats = signals[:, 1:] == signals[:, :-1]
    counts = map(np.count_nonzero, at_limits), map(np.count_nonzero, repeats)
    rows = zip(signals, lows.tolist(), highs.tolist(), *counts, strict=True)
    return [_fault(*each, sample_rate_hz) for each in rows]


def _fault(
    signal: Signal, low: float, high: float, at_limits: np.intp, repeats: np.intp, sample_rate_hz: float
) -> str | None:
    if high >= OVERLOAD or low <= -OVERLOAD:
        place = int(np.argmax(np.abs(signal) >= OVERLOAD))
        return (
            f"Sample {place} is {signal[place]:.3g}, which instruments write for an overload. "
            "Choose a wider input range."
        )
    if low >= 0 and (bits := _read_as_unsigned(signal, high)):
        return (
            f"The samples look like signed {bits}-bit counts read as unsigned: they jump between 0 and "
            f"{2**bits - 1}. Export them as signed numbers."
        )
    step = 0.0
    # A sound signal has few of either, and is done with in microseconds.
    if int(at_limits) >= CLIPPED_SHARE * len(signal) or int(repeats) >= LOST_SHARE / 4 * len(signal):
        if low == high:
            return f"The signal is flat: every sample has the same value. {_CHECK_CABLE}"
        changes = np.abs(np.diff(signal / 2))
        step = float(changes.min(where=changes > 0, initial=np.inf))
        if high / 2 - low / 2 < 2 * FLAT_LEVELS * step and len(np.unique(signal)) <= FLAT_LEVELS:
            return (
                f"The signal is almost flat: it takes at most {FLAT_LEVELS} values. If the machine was "
                f"running, the gain may be far too low. {_CHECK_CABLE}"
            )
        if fault := _clipping(signal, low, high) or _stuck(signal, changes / step, sample_rate_hz):
            return fault
    return _silence(signal, sample_rate_hz, 2 * step)


def _read_as_unsigned(signal: Signal, high: float) -> int | None:
    """The word length, where whole numbers crowd both ends of its range and leave the middle empty."""
    bits = next((each for each in (8, 12, 16, 24, 32) if 0.9 * 2**each < high <= 2**each), None)
    if bits is None or np.any(signal % 1):
        return None
    lowest, _, middle, _, highest = np.histogram(signal, 5, (0, 2**bits))[0] / len(signal)
    return bits if lowest > 0 and middle < 0.01 and min(lowest, highest) > 10 * middle else None


def _clipping(signal: Signal, low: float, high: float) -> str | None:
    """Samples piled up at a limit. Under coarse quantisation the next value inwards is commoner still."""
    clipped = 0
    for limit, inward in (
        (low, signal.min(where=signal > low, initial=high)),
        (high, signal.max(where=signal < high, initial=low)),
    ):
        count = int(np.count_nonzero(signal == limit))
        clipped += count if count > 4 * np.count_nonzero(signal == inward) else 0
    if clipped < CLIPPED_SHARE * len(signal):
        return None
    return (
        f"The signal is heavily clipped: {clipped / len(signal):.0%} of its samples sit at its limits. "
        "Lower the gain, or use a sensor with a wider range."
    )


def _stuck(signal: Signal, steps: NDArray[np.floating], sample_rate_hz: float) -> str | None:
    """Runs of one value. `steps` is the change from each sample to the next, in steps of the converter.

    A coarse converter also rests on one value between impacts, but the signal dies down to it step by step.
    """
    moves = steps > 0
    edges = np.flatnonzero(np.diff(moves, prepend=True, append=True))
    starts, lengths = edges[::2], edges[1::2] - edges[::2] + 1
    stuck = lengths >= STUCK_SAMPLES
    finely_resolved = np.count_nonzero(steps[moves] < 1.5) < 0.05 * np.count_nonzero(moves)
    if not finely_resolved:
        lead_in = steps[np.maximum(starts[stuck, None] - np.arange(1, 9), 0)]
        stuck[stuck] = np.median(lead_in, axis=1) > 2
    if (lost := lengths[stuck].sum() / len(signal)) >= LOST_SHARE:
        return (
            f"The signal is stuck or drops out: it holds still for {lost:.0%} of the time, first at "
            f"{starts[stuck][0] / sample_rate_hz:.3f} s. {_CHECK_CABLE}"
        )
    if finely_resolved and len(starts):
        filler = np.quantile(signal[starts], 0.5, method="lower")
        if (lost := np.count_nonzero(signal == filler) / len(signal)) >= SCATTERED_LOSS_SHARE:
            return (
                f"The signal drops out: {lost:.0%} of its samples have one and the same value. "
                "Check the cable, and whether the logger fills in samples that it lost."
            )
    return None


def _silence(signal: Signal, sample_rate_hz: float, step: float) -> str | None:
    """Stretches that hold only the converter's own noise, as when a contact is loose."""
    if len(signal) < _MIN_BLOCKS * SILENCE_BLOCK_S * sample_rate_hz or len(signal) < _MIN_BLOCKS * _MIN_BLOCK:
        return None
    block = max(int(SILENCE_BLOCK_S * sample_rate_hz), _MIN_BLOCK)
    blocks = signal[: len(signal) // block * block].reshape(-1, block)
    spans = np.maximum(blocks.max(axis=1).astype(np.float64) - blocks.min(axis=1), step)
    silent = spans < SILENCE_RATIO * np.sort(spans)[3 * len(spans) // 4]
    if np.count_nonzero(silent) < LOST_SHARE * len(silent):
        return None
    return (
        f"The signal drops out: it falls silent for {silent.mean():.0%} of the time, first at "
        f"{silent.argmax() * block / sample_rate_hz:.2f} s. If the machine ran throughout, check the cable."
    )
