"""From a chosen channel to a recording: its samples checked, its rate settled and its speed found."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import MAX_RPM, Recording, Signal, as_signal
from bearingdx.readers import names, timing
from bearingdx.readers.channels import Channel, Role
from bearingdx.readers.columns import HEAD_POINTS, Column, Loaded, Stated
from bearingdx.readers.limits import bad_file
from bearingdx.readers.rates import Step, check_one_of, settled_hz
from bearingdx.signal.speed import rpm_from_pulses

Values = Callable[[Column], NDArray[Any]]

_SPECTRUM, _DECIBELS = re.compile(r"\b(spe[ck]trum|fft|psd)\b|/ ?hz\b"), re.compile(r"(?<![^\W_])dB")
_PROFILE_POINTS = 4096


def recording_of(
    channel: Channel,
    loaded: Mapping[Column, Loaded],
    stated: Stated,
    declared_hz: float | None,
    rpm: float | None,
) -> Recording:
    rows = slice(None)

    def values(column: Column) -> NDArray[Any]:
        if isinstance(whole := loaded[column], InvalidInput):
            raise InvalidInput(str(whole), **vars(whole))  # Several channels may share the column.
        return whole[rows] if column.points == channel.signal.points else whole

    channel.check_axis()
    rows = _segment(channel, values, stated)
    signal = np.require(as_signal(values(channel.signal)), requirements=["C", "W", "E"])
    unit = str(channel.signal.unit or stated.unit or "").strip()
    if not (channel.axis and channel.roles[channel.axis] == "time"):
        _check_is_waveform(signal, channel.name[:80], unit, stated)
    rate_hz = _rate_hz(channel, values, stated, declared_hz)
    rpm, profile = _speed(channel, values, stated, rpm, rate_hz)
    name = f"{channel.name} (segment {channel.segment})" if channel.segment else channel.name
    return Recording(signal, rate_hz, rpm, name, unit or None, rpm_profile=profile)


def _segment(channel: Channel, values: Values, stated: Stated) -> slice:
    """Stretches are not joined where time lies between them, or may."""
    points, breaks = len(values(channel.signal)), list(stated.pauses)
    if channel.axis and points:
        if len(stamps := values(channel.axis)) < points:
            raise bad_file(f"The times end at sample {len(stamps):,}, before the signal does.")
        breaks = timing.restarts(stamps[:points]) or breaks
    number, ends = channel.segment or 1, [0, *breaks, points]
    if number < len(ends) and (channel.segment or not breaks):
        return slice(ends[number - 1], ends[number])
    if not breaks:
        raise InvalidInput("The file has one segment. Leave it out of channel.", field="channel")
    listed = ", ".join(f"'{channel.name[:80]} (segment {each})'" for each in range(1, len(ends))[:3])
    raise InvalidInput(
        f"The file has {len(breaks) + 1} segments: its time starts again or jumps at sample {breaks[0]:,}. "
        f"Give one as channel: {listed}{', ...' * (len(breaks) > 2)}.",
        field="channel",
    )


def _check_is_waveform(signal: Signal, name: str, unit: str, stated: Stated) -> None:
    """Acceleration swings about a steady mean. A spectrum lies on a floor, with peaks far above it."""
    label = f"{name} {unit}".strip()
    if not stated.step and (_SPECTRUM.search(names.words(label)) or _DECIBELS.search(label)):
        raise names.is_a_spectrum(f"the channel is {label[:120]!r}")
    if len(signal) < HEAD_POINTS:
        return
    some = signal[:: len(signal) // 2**16 + 1]
    if signal[:HEAD_POINTS].min() >= 0 and signal.min() >= 0 and not timing.is_whole(some):
        low, middle, high = np.quantile(some, (0.01, 0.5, 0.99))
        if low < middle / 2 and high - middle > 4 * (middle - low):
            raise names.is_a_spectrum("its values are all positive and mostly near zero, as amplitudes are")
    if not (unit or stated.step) and _are_decibels(some):
        raise bad_file(
            "The file seems to hold a spectrum, as its values look like levels in dB. Export the time "
            "waveform. If this is one, give it a time column, or a unit in its heading."
        )


def _are_decibels(values: Signal) -> bool:
    """Levels lie far from zero, further than gravity puts a waveform, and scatter by a few dB about a floor.

    The floor of a machine's spectrum wanders: by over 10 dB in the FFT of each of 205 public recordings.
    That of white noise is flat, but its scatter is log-Rayleigh: 5.57 dB, with a skewness of -1.14.
    """
    if not 20 < abs(values.mean()) < 200 or timing.is_whole(values):  # A converter's counts have any offset.
        return False
    count = min(max(len(values) // 256, 4), 32)  # In shorter bands, a shaft's tone would pass for the floor.
    bands = values[: len(values) // count * count].reshape(count, -1)
    floor = np.median(bands, axis=1, keepdims=True)
    scatter = bands - floor - np.mean(bands - floor)
    spread = float(scatter.std())
    wanders = 0.5 < spread < 12 and np.ptp(floor) > max(10, 2 * spread)
    return bool(wanders or (5 < spread < 7 and np.mean(scatter**3) < -0.7 * spread**3))


def _rate_hz(channel: Channel, values: Values, stated: Stated, declared_hz: float | None) -> float | None:
    """The rate, once the counters and the times show that no sample was lost."""
    axis, rate = channel.axis, channel.nearest("rate")
    stamps = values(axis) if axis else np.empty(0)
    for counter in channel.all("counter"):
        timing.check_counter(counter.name, values(counter))
        timing.check_packets(counter.name, values(counter))
        timing.check_turns(counter.name, values(counter), stamps, is_known=False)
    header = Step.of_rate("its rate column", float(rate.head[0])) if rate else stated.step
    clock = _clock(axis, stamps, channel.roles[axis], None if header else declared_hz) if axis else None
    rate_hz = settled_hz(header, clock, declared_hz)
    check_one_of(stated.either_hz, rate_hz, declared_hz)
    # Whole ticks that never add up to a second are the fraction of a split clock, even if they never wrap.
    is_fraction = bool(clock and rate_hz and clock.may_count and stamps.max() < clock.ticks * rate_hz)
    for field in channel.all("field"):
        timing.check_counter(field.name, values(field))
        timing.check_turns(field.name, values(field), stamps, is_known=is_fraction)
    return rate_hz


def _clock(axis: Column, stamps: NDArray[Any], role: Role, declared_hz: float | None) -> Step | None:
    """A ramp with a name of its own may count anything. One with none must be time, or else frequency."""
    origin = f"time column {axis.name[:80]!r}" if axis.name else "time column"
    clock = timing.step_of(stamps, names.tick_s(axis.unit, axis.own_name.rpartition(".")[2]), origin)
    if clock and role == "ramp" and names.words(axis.name) not in ("", "x"):
        return replace(clock, may_count=True)
    if clock and role == "ramp" and declared_hz and not (clock.may_count or clock.rate_hz(declared_hz)):
        raise bad_file(
            f"The file's axis rises by {clock.ticks:g} a row, which fits no unit of time at "
            f"{declared_hz:g} Hz. If it is a spectrum, export the time waveform. "
            "If not, give it a heading such as 'Time (ms)'."
        )
    return clock


def _speed(
    channel: Channel, values: Values, stated: Stated, given_rpm: float | None, rate_hz: float | None
) -> tuple[float | None, Signal | None]:
    """The rpm, and its course. A tachometer's comes last, since it may give more than one pulse a turn."""
    course: NDArray[Any] = np.empty(0)
    if speed := channel.nearest("speed"):
        course = speed.head[:1]
        with suppress(InvalidInput):  # A logger may write the speed less often than it samples.
            course = values(speed)
        course = course * (60.0 if (speed.unit or "").lower() == "hz" else 1.0)
    elif (tachometer := channel.nearest("tachometer")) and rate_hz:
        with suppress(InvalidInput):
            pulses = as_signal(values(tachometer))
            if np.ptp(pulses) > np.abs(pulses).max() / 4:
                course = course if (counted := rpm_from_pulses(pulses, rate_hz)) is None else counted
    course = np.abs(course[:: len(course) // _PROFILE_POINTS + 1])
    known = course[course <= MAX_RPM]
    measured = float(np.median(known)) if len(known) else None
    sources = (given_rpm, measured, stated.rpm) if speed else (given_rpm, stated.rpm, measured)
    rpm = next((abs(float(each)) for each in sources if each is not None), None)
    if not (rpm and measured) or len(known) < len(course) or not 0 < course.min() < course.max():
        return rpm, None
    return rpm, (course * (rpm / measured)).astype(np.float32)
