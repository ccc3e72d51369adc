"""What every format yields, and how one channel is chosen among them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.timing import Clock

_LISTED = 24


@dataclass(frozen=True, eq=False)
class Samples:
    """One channel's `values`, (points,), and what the file says about them."""

    values: NDArray[Any]
    sample_rate_hz: float | None = None
    clock: Clock | None = None
    unit: str | None = None
    rpm: float | None = None
    step_rounding_s: float = 0.0
    """How far off the time step behind `sample_rate_hz` may be, for having been written with few digits."""
    either_hz: tuple[float, ...] = ()
    """The two readings of a rate such as `12,000 Hz`. Whatever rate is used must be one of them."""


@dataclass(frozen=True)
class Channel:
    """A signal that a file offers. Only the chosen one is loaded, and only its faults are errors."""

    name: str
    load: Callable[[], Samples]


def choose(channels: Sequence[Channel], wanted: str | None) -> Channel:
    """The only channel, or the one that `wanted` means: a name, part of one, or a number from 0."""
    names = [channel.name for channel in channels]
    if not names:
        raise InvalidInput("The file holds no signal: no list of real numbers is in it.", field="file")
    wanted = (wanted or "").strip()
    found = _matches(names, wanted) if wanted else list(range(len(names)))
    if len(found) == 1:
        return channels[found[0]]
    if not wanted:
        cause = f"The file has {len(names)} channels."
    elif found:
        cause = f"{wanted[:80]!r} could mean {len(found)} channels."
    else:
        cause = f"The file has no channel {wanted[:80]!r}."
    choices = [f"{number} = {names[number][:80]!r}" for number in found or range(len(names))]
    more = f" and {len(choices) - _LISTED} more" if len(choices) > _LISTED else ""
    listed = ", ".join(choices[:_LISTED]) + more
    raise InvalidInput(
        f"{cause} Give channel, by name or number: {listed}.",
        field="channel",
        got=wanted[:80] or None,
        expected=listed,
    )


def _matches(names: list[str], wanted: str) -> list[int]:
    """The positions that the strictest rule to find any finds."""

    def where(pattern: str) -> list[int]:
        return [number for number, name in enumerate(names) if re.search(pattern, name, re.IGNORECASE)]

    text = re.escape(wanted[:1000])
    if same := [number for number, name in enumerate(names) if name == wanted] or where(f"^{text}$"):
        return same
    if re.fullmatch(r"[0-9]{1,9}", wanted):
        # Beside "ch1" and "ch2", 1 may as well mean the first as the second.
        namesakes = where(rf"^(ch|chan|channel|kanal)[\W_]*0*{int(wanted)}\b")
        return sorted({*namesakes, int(wanted)} & set(range(len(names))))
    return where(rf"(?<![^\W_]){text}(?![^\W_])") or where(text)
