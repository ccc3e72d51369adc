"""Which of a file's columns are signals, which times, counters and speeds belong to each, and choosing one.

The rules are the same for every format. An axis needs rising values too: `X097_DE_time` is a signal.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.readers import names
from bearingdx.readers.columns import Column
from bearingdx.readers.limits import MAX_CHANNELS, bad_file, check_limit
from bearingdx.readers.timing import is_ramp, is_whole, unwrapped

Role = Literal["time", "other axis", "ramp", "counter", "field", "rate", "speed", "tachometer", "signal"]
"""A ramp rises like time, but is not named so. A field is a slower part of a split clock: its hours, say."""

_RATE = re.compile(rf"(?:.*\.)?{names.RATE}(?:[ _(\[]*hz[)\]]?)?", re.IGNORECASE)
_RPM_NAME = re.compile(r"(^|[./])[^\d./]*rpm[)\]]?$", re.IGNORECASE)
_RPM_UNITS = ("rpm", "1/min", "r/min", "u/min", "rev/min")
_SEGMENT = re.compile(r"(.*?) *\(segment ([1-9]\d{0,5})\)", re.IGNORECASE)
_LISTED = 24


@dataclass(frozen=True)
class Channel:
    """A signal, with the columns that belong to it."""

    name: str
    signal: Column
    roles: dict[Column, Role]
    """Of the signal, and of each column that shares its rows. The nearest come first."""
    segment: int | None = None
    """Which stretch of it was asked for, counted from 1."""

    def all(self, *roles: Role) -> list[Column]:
        return [column for column, role in self.roles.items() if role in roles]

    def nearest(self, *roles: Role) -> Column | None:
        return next(iter(self.all(*roles)), None)

    @property
    def axis(self) -> Column | None:
        return self.nearest("time", "other axis", "ramp")

    def columns(self) -> dict[Column, bool]:
        """Those to load, each with whether it must keep every digit."""
        measured = (self.signal, self.nearest("speed"), self.nearest("tachometer"))
        exact = (self.axis, *self.all("counter", "field"))
        return dict.fromkeys(filter(None, measured), False) | dict.fromkeys(filter(None, exact), True)

    def check_axis(self) -> None:
        if (axis := self.axis) and self.roles[axis] == "other axis":
            has_unit = (axis.unit or "") in axis.name
            raise names.not_in_time(axis.name if has_unit else f"{axis.name} ({axis.unit})")


def channels_of(columns: Sequence[Column]) -> list[Channel]:
    roles = _roles(columns)
    signals = [column for column, role in roles.items() if role in ("signal", "tachometer")]
    check_limit(len(signals), MAX_CHANNELS, "channels")
    others = {column: place for place, column in enumerate(columns) if roles[column] != "signal"}
    own_groups = {column.group for column in signals if roles[column] == "signal"} - {""}
    words = {column: re.split(r"[\W_]", column.name) for column in columns}
    moving = set(filter(_moves, others))

    def channel(number: int, signal: Column) -> Channel:
        place = columns.index(signal)

        def nearness(column: Column) -> tuple[bool, bool, int, int]:
            """One that moves, then the one whose name starts most alike, then the last before the signal."""
            shared = names.shared_start(words[column], words[signal])
            before = others[column] if others[column] < place else -1
            return column in moving, roles[column] == "time", shared, before

        beside = [
            column
            for column in others
            if (column.points == signal.points or roles[column] == "speed")
            and (column.group not in own_groups or f"{signal.group}.".startswith(f"{column.group}."))
        ]
        beside.sort(key=nearness, reverse=True)
        return Channel(signal.name or str(number), signal, {each: roles[each] for each in (*beside, signal)})

    channels = [channel(number, signal) for number, signal in enumerate(signals)]
    if channels and all(each.axis and each.roles[each.axis] == "other axis" for each in channels):
        channels[0].check_axis()  # Before anyone is asked to choose among spectra.
    return channels


def choose(channels: Sequence[Channel], wanted: str) -> Channel:
    """The one that `wanted` means: a name, part of one, or a number from 0. If it is empty, the only one.

    It may end in `(segment 2)`. A tachometer can be asked for, but is never the default.
    """
    if not channels:
        raise bad_file("The file holds no signal: it has no list of real numbers.")
    titles, wanted = [channel.name for channel in channels], wanted.strip()
    if (part := _SEGMENT.fullmatch(wanted)) and not any(map(_SEGMENT.fullmatch, titles)):
        return replace(choose(channels, part[1]), segment=int(part[2]))
    vibrations = [at for at, each in enumerate(channels) if each.roles[each.signal] == "signal"]
    found = _matches(titles, wanted) if wanted else vibrations or list(range(len(titles)))
    if len(found) == 1:
        return channels[found[0]]
    if not wanted:
        cause = f"The file has {len(found)} channels."
    elif found:
        cause = f"{wanted[:80]!r} could mean {len(found)} channels."
    else:
        cause = f"The file has no channel {wanted[:80]!r}."
    choices = [f"{number} = {titles[number][:80]!r}" for number in found or range(len(titles))]
    listed = ", ".join(choices[:_LISTED]) + f" and {len(choices) - _LISTED} more" * (len(choices) > _LISTED)
    message = f"{cause} Give channel, by name or number: {listed}."
    raise InvalidInput(message, field="channel", got=wanted[:80] or None, expected=listed)


def _matches(titles: list[str], wanted: str) -> list[int]:
    """The positions found by the strictest rule that finds any."""

    def where(pattern: str) -> list[int]:
        return [number for number, title in enumerate(titles) if re.search(pattern, title, re.IGNORECASE)]

    text = re.escape(wanted)
    exact = [number for number, title in enumerate(titles) if title == wanted]
    if same := exact or where(f"^{text}$") or where(rf"^{text} \(.*\)$"):
        return same
    if re.fullmatch(r"[0-9]{1,9}", wanted):
        # Beside "ch1" and "ch2", 1 may as well mean the first as the second.
        namesakes = where(rf"^(ch|chan|channel|kanal)[\W_]*0*{int(wanted)}\b")
        return sorted({*namesakes, int(wanted)} & set(range(len(titles))))
    return where(rf"(?<![^\W_]){text}(?![^\W_])") or where(text)


def _roles(columns: Sequence[Column]) -> dict[Column, Role]:
    roles = {column: _role(column) for column in columns}
    if (
        len(columns) == 1
        and "time" not in roles.values()
        and not names.COUNTER.search(columns[0].name.lower())
    ):
        return {columns[0]: "signal"}
    if any(role == "time" and _moves(column) for column, role in roles.items()):
        ramps = [column for column in columns if roles[column] == "ramp"]
        roles |= {ramp: "counter" if _counts_in_strides(unwrapped(ramp.head)) else "signal" for ramp in ramps}
    # Of a clock that is split over columns, the last gives the rate and those before it count its turns.
    axes = [at for at, column in enumerate(columns) if roles[column] in ("time", "ramp")]
    last = max(axes or [at for at, column in enumerate(columns) if roles[column] == "counter"], default=0)
    fields = [column for column in columns[:last] if _counts(column.head, 0.9)]
    leading = len(fields) == last and (last > 1 or any(column.head[0] > 1e9 for column in fields))
    for column in fields:
        said = names.words(column.own_name)
        if names.TIME_FIELD.search(said) if said else leading:
            roles[column] = "field"
    return roles


def _role(column: Column) -> Role:
    if column.is_clock:
        return "time"
    head, unit = column.head.astype(np.float64), (column.unit or "").lower()
    label = names.words(column.own_name, column.unit)
    tachometer = "/s" not in unit and names.TACHOMETER.search(names.words(re.split("[./]", column.name)[-1]))
    in_rpm = unit in _RPM_UNITS if unit else _RPM_NAME.search(column.name)
    if (in_rpm or (tachometer and unit == "hz")) and not ((head < -1).any() and (head > 1).any()):
        return "speed"
    if label.endswith("id"):  # A column named just `sensor` is the signal.
        names.check_one_tag(column.own_name, column.head.tolist())
    falls = np.diff(head) < 0
    if len(falls) and falls.all() and names.FREQUENCY.search(label):
        return "other axis"
    if len(falls) and falls.mean() < 0.15 and (role := _rising_role(column, label, unwrapped(head))):
        return role
    return "tachometer" if tachometer else "signal"


def _rising_role(column: Column, label: str, head: NDArray[Any]) -> Role | None:
    """For a column that seldom falls."""
    steps = np.diff(head)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    runs_on = (rises or abs(head[0]) > 1e9) and falls <= min(0.02 * len(steps), rises / 4)
    counts = len(steps) > 1 and _counts(head, 0.9)
    spectral = names.FREQUENCY.search(label) and not (counts and label == "order")
    if _RATE.fullmatch(column.own_name) and not steps.any():
        return "rate"
    if runs_on and (names.TIME.search(label) or names.tick_s(column.unit)):
        return "time"
    if (spectral or names.ANGLE.search(label)) and (rises == len(steps) or is_ramp(head)):
        return "other axis"
    if counts and (np.mean(steps == 1) >= 0.9 or is_ramp(head)):
        return "counter"
    if names.COUNTER.search(label) and _counts(head, 0.4 if runs_on else 0.7):
        return "counter"
    return "ramp" if is_ramp(head) else None


def _counts(head: NDArray[Any], least: float) -> bool:
    """Whole numbers, of whose steps at least this share is 0 or 1."""
    steps = np.diff(head.astype(np.float64))
    return bool(len(steps) and is_whole(head) and np.mean((steps == 0) | (steps == 1)) >= least)


def _counts_in_strides(head: NDArray[Any]) -> bool:
    steps = np.diff(head)
    return bool(is_whole(head) and steps.min() >= 1 and np.mean(steps == steps.min()) >= 0.9)


def _moves(column: Column) -> bool:
    return not len(column.head) or bool((column.head != column.head[0]).any())
