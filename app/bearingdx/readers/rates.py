"""The sample rate: what a file's header or its times give, and how that is settled with the declared one."""

from dataclasses import dataclass

import numpy as np

from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import MAX_SAMPLE_RATE_HZ
from bearingdx.readers.limits import bad_file

RATE_TOLERANCE = 0.005
DAY_S = 86_400.0

_UNITS = {1.0: "seconds", 1e-3: "ms", 1e-6: "µs", 1e-9: "ns", DAY_S: "days"}
_SLOWEST_UNITLESS_HZ = 60
"""Stamps with no unit that give less than this as seconds are as likely to be milliseconds."""
_DAYS_TO_1970, _MOST_DAYS = 25_569, 800_000
"""A spreadsheet counts days from 1900, and MATLAB from the year 0."""
_LOGGING_STEPS_S = (0.1, 0.125, 0.2, 0.25, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900)
"""Written in days and taken for seconds, these would give rates that no one samples at, such as 86.4 kHz."""
_SHORT_LOG = 100


@dataclass(frozen=True)
class Step:
    """The time from one sample to the next: so many `ticks` of `tick_s` seconds, or of an unstated length."""

    origin: str
    """Where the file gives it, for messages."""
    ticks: float
    tick_s: float | None = None
    rounding_s: float = 0.0
    """How far off it may be, for having been written with few digits."""
    doubt: float = 0.0
    """Its relative error, within which a whole rate is taken to be meant."""
    start: float = 0.0
    """The first stamp, whose size shows Unix time or a count of days."""
    may_count: bool = False
    """Whether the ticks may be something other than time, such as packets."""

    @classmethod
    def of_rate(cls, origin: str, rate_hz: float | None) -> "Step | None":
        return cls(origin, 1 / rate_hz, 1.0) if rate_hz else None

    @classmethod
    def of_increment(cls, key: str, ticks: float, tick_s: float | None, points: int) -> "Step":
        """LabVIEW and others write a step of 1 where they know none. Only in a short log is it a second."""
        is_placeholder = ticks == 1 and tick_s == 1 and points > _SHORT_LOG
        return cls(f"its {key}", ticks, None if is_placeholder else tick_s, may_count=True)

    def rate_hz(self, hint_hz: float | None = None) -> float | None:
        """None where the unit cannot be told, and for the zero or NaN that formats write for no step."""
        if not 0 < self.ticks < np.inf or not (tick_s := self.tick_s or self._likely_tick_s(hint_hz)):
            return None
        rate_hz = float(f"{1 / (self.ticks * tick_s):.12g}")
        whole_hz = float(round(rate_hz))
        return whole_hz if abs(whole_hz - rate_hz) <= min(self.doubt + 1e-9, 1e-3) * rate_hz else rate_hz

    def fitting_tick_s(self, rate_hz: float) -> float | None:
        return next((tick_s for tick_s in _UNITS if agree(rate_hz, 1 / (self.ticks * tick_s))), None)

    def _likely_tick_s(self, hint_hz: float | None) -> float | None:
        """The unit that fits the hint. If none does, the hint gives way only to what must be seconds."""
        if hint_hz and ((fitting := self.fitting_tick_s(hint_hz)) or self.may_count):
            return fitting
        for tick_s in (1e-3, 1e-6, 1e-9):
            if 1e9 < self.start * tick_s < 4e9:  # Unix time in this century
                return tick_s
        logged = self.start < _MOST_DAYS and any(agree(self.ticks * DAY_S, each) for each in _LOGGING_STEPS_S)
        if self.start > _DAYS_TO_1970 and (self.ticks < 1e-6 or logged):
            return DAY_S
        return 1.0 if self.ticks * _SLOWEST_UNITLESS_HZ < 1 else None


def agree(rate_hz: float, file_rate_hz: float) -> bool:
    return abs(rate_hz - file_rate_hz) <= RATE_TOLERANCE * file_rate_hz * (1 + 1e-9)


def settled_hz(header: Step | None, clock: Step | None, declared_hz: float | None) -> float | None:
    """The file's own rate, or else the declared one. All that are given must agree."""
    header_hz = header.rate_hz(declared_hz) if header else None
    clock_hz = clock.rate_hz(header_hz or declared_hz) if clock else None
    if header_hz and clock_hz and not agree(header_hz, clock_hz):
        raise bad_file(
            f"The file states a rate of {header_hz:g} Hz, but its time column runs at {clock_hz:g} Hz. "
            "Correct or remove whichever is wrong."
        )
    step, file_hz = (header, header_hz) if header_hz else (clock, clock_hz)
    if not (step and file_hz) or (declared_hz and abs(1 / file_hz - 1 / declared_hz) < step.rounding_s):
        return declared_hz
    if file_hz <= MAX_SAMPLE_RATE_HZ and (declared_hz is None or agree(declared_hz, file_hz)):
        return file_hz

    rate = f"{float(f'{file_hz / 1e6:.6g}'):,.10g} MHz" if file_hz >= 1e6 else f"{file_hz:g} Hz"
    found = f"file's own rate is {rate}, from {step.origin}"
    found += "" if step.tick_s else ", whose unit is unknown and was read as seconds"
    if declared_hz is None:
        limit = f"The limit is {MAX_SAMPLE_RATE_HZ / 1e6:g} MHz"
        raise bad_file(f"The {found}. {limit}: check the unit of time, or record more slowly.")
    remedy = "Correct sample_rate_hz, or leave it out to use the file's."
    if step.tick_s in _UNITS and (fitting := step.fitting_tick_s(declared_hz)):
        given = _UNITS[step.tick_s]
        remedy = f"Its unit is given as {given}, but {_UNITS[fitting]} would fit. Correct whichever is wrong."
    message = f"sample_rate_hz is {declared_hz:g}, but the {found}. {remedy}"
    raise InvalidInput(message, field="sample_rate_hz", got=declared_hz, expected=f"{file_hz:g}")


def check_one_of(stated_hz: tuple[float, ...], rate_hz: float | None, declared_hz: float | None) -> None:
    """For a header that states several rates, or one that can be read in two ways."""
    if rate_hz and stated_hz and not any(agree(rate_hz, hz) for hz in stated_hz):
        either = " or ".join(f"{hz:g}" for hz in stated_hz)
        has = "sample_rate_hz is" if declared_hz else "its time steps give"
        message = f"The file's header states a rate of {either} Hz, but {has} {rate_hz:g}."
        raise InvalidInput(message, field="sample_rate_hz" if declared_hz else "file", got=rate_hz)
