"""What every format yields: a file's columns, and what its header states about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.rates import Step

HEAD_POINTS = 256
"""How many of a column's first values show what it is."""


@dataclass(frozen=True, eq=False)
class Column:
    """A list of numbers in a file: a signal, or times, a counter or a speed."""

    name: str
    source: Any
    """Whatever its format needs to find its values."""
    head: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    """Its first values. Empty where the format itself says which columns are signals."""
    unit: str | None = None
    points: int | None = None
    """None where the columns of a group are all of one length."""
    group: str = ""
    """A group that has signals keeps its times and speeds to itself."""
    is_clock: bool = False
    """Whether the format itself says that these are times."""

    @property
    def own_name(self) -> str:
        """Without a TDMS group's, such as `Time Domain/`, which says nothing of the column."""
        return self.name.removeprefix(f"{self.group}/")


@dataclass(frozen=True)
class Stated:
    """What a file's header says of a channel."""

    step: Step | None = None
    rpm: float | None = None
    unit: str | None = None
    either_hz: tuple[float, ...] = ()
    """Rates that differ, or the two readings of `12,000 Hz`. Whatever rate is used must be one of them."""
    pauses: tuple[int, ...] = ()
    """The samples before which the recording was paused."""


Wanted = Mapping[Column, bool]
"""Columns to load, each with whether it must keep every digit. Otherwise float32 will do."""
Loaded = NDArray[Any] | InvalidInput


@dataclass(frozen=True)
class Table:
    """A file's columns. Only those that are wanted are loaded, and only their faults are errors."""

    columns: Sequence[Column]
    load: Callable[[Wanted], Mapping[Column, Loaded]]
    """Each one's values, or why it has none, in one pass over the file."""
    stated: Callable[[Column], Stated]
