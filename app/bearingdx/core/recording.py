"""The one type in which every way of sending a signal meets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.core.errors import InvalidInput, TooLarge

Signal = NDArray[np.float32]

MAX_POINTS = 2**25
"""A little over ten minutes at 51.2 kHz."""
MAX_SAMPLE_RATE_HZ = 1e7
MAX_RPM = 1e6


@dataclass(frozen=True, eq=False)
class Recording:
    """One channel of acceleration, `signal` of shape (points,), and what is known about it.

    Build `signal` with `as_signal` wherever the values come from outside.
    """

    signal: Signal
    sample_rate_hz: float | None = None
    rpm: float | None = None
    channel: str | None = None
    unit: str | None = None
    label: str | None = None
    rpm_range: tuple[float, float] | None = None
    """Where there is no `rpm`: the lowest and the highest that the speed can be."""
    rpm_profile: Signal | None = None
    """From a speed or tachometer channel: the rpm at even steps from the first sample to the last."""

    def __post_init__(self) -> None:
        if self.sample_rate_hz is not None and not 0 < self.sample_rate_hz <= MAX_SAMPLE_RATE_HZ:
            raise _out_of_range(
                "sample_rate_hz", self.sample_rate_hz, f"above 0 and at most {MAX_SAMPLE_RATE_HZ:,.0f}"
            )
        if self.rpm is not None and not 0 <= self.rpm <= MAX_RPM:
            raise _out_of_range("rpm", self.rpm, f"from 0 to {MAX_RPM:,.0f}")

    @property
    def known_rate_hz(self) -> float:
        """The sample rate, for work that cannot go on without one."""
        if self.sample_rate_hz is None:
            raise InvalidInput(
                "The recording has no sample rate. Give sample_rate_hz.",
                field="sample_rate_hz",
                expected="samples a second",
            )
        return self.sample_rate_hz


def speed_range(rpm_min: float | None, rpm_max: float | None) -> tuple[float, float] | None:
    """The pair as a `Recording.rpm_range`. Half a pair, or one in the wrong order, is refused."""
    if rpm_min is None and rpm_max is None:
        return None
    if rpm_min is None or rpm_max is None:
        missing = "rpm_min" if rpm_min is None else "rpm_max"
        raise InvalidInput("A range of speeds needs both `rpm_min` and `rpm_max`.", field=missing)
    if not 1 <= rpm_max <= MAX_RPM:
        raise _out_of_range("rpm_max", rpm_max, f"from 1 to {MAX_RPM:,.0f}")
    if not 1 <= rpm_min <= rpm_max:
        raise _out_of_range("rpm_min", rpm_min, f"from 1 to rpm_max, {rpm_max:g}")
    return rpm_min, rpm_max


def check_length(points: int) -> None:
    """Refuse a signal past the limit. Readers call this on a declared length, before they load anything."""
    if points > MAX_POINTS:
        raise TooLarge(
            f"The signal has {points:,} points; the limit is {MAX_POINTS:,}. Send it in parts.",
            field="signal",
            got=points,
            expected=f"at most {MAX_POINTS} points",
        )


def as_signal(values: ArrayLike) -> Signal:
    """Numbers as a float32 vector, refused unless there is at least one and all are finite."""
    if isinstance(values, np.ndarray) and values.dtype == np.float32:
        signal = np.asarray(values)
    else:
        with np.errstate(over="ignore"):
            signal = np.asarray(values, dtype=np.float32)
    if signal.ndim != 1 or not signal.size:
        raise InvalidInput(
            f"The signal must be a flat list of at least one number, but its shape is {signal.shape}.",
            field="signal",
            got=f"shape {signal.shape}",
            expected="one dimension, not empty",
        )
    check_length(signal.size)
    finite = np.isfinite(signal)
    if not finite[position := int(finite.argmin())]:
        raise InvalidInput(
            f"The sample at position {position} (counted from 0) is not a finite 32-bit number.",
            field=f"signal[{position}]",
            got=str(signal[position]),
            expected="a finite number",
        )
    return signal


def _out_of_range(field: str, value: float, expected: str) -> InvalidInput:
    return InvalidInput(
        f"{field} is {value:g}, but must be {expected}.", field=field, got=f"{value:g}", expected=expected
    )
