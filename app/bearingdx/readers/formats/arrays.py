"""Columns among named arrays, as MAT, HDF5, NPY, NPZ and Parquet files hold them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.readers import names
from bearingdx.readers.columns import HEAD_POINTS, Column, Stated, Table
from bearingdx.readers.limits import MAX_CHANNELS, check_limit
from bearingdx.readers.text.tables import decoded
from bearingdx.readers.timing import seconds

_SETTING_POINTS = 16
"""Beside a real signal, a list shorter than this is a setting."""
_SETTINGS = (names.RATE, "rate", names.STEP, names.RPM)
_IN_UNIT = r"(?:[ _(\[]*(?:[km]?hz|(?<![a-z])[muµn]?s)[)\]]?)?"
_NAMES = "name long_name label names labels channel_name channel_names channels columns"
"""The attributes that may name an array's lines."""


@dataclass(frozen=True)
class OnDisk:
    """A vector or matrix that is too large to load whole."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    line: Callable[[int, int, bool], NDArray[Any]]
    """The line with this number along the longer side, up to a stop, with every digit or as float32."""


Arrays = Mapping[str, NDArray[Any] | OnDisk]


def fields_of(name: str, array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The array under `name`, or each column of a table of records."""
    return {f"{name}.{field}".lstrip("."): array[field] for field in array.dtype.names or ()} or {name: array}


def setting_of(value: object) -> NDArray[Any]:
    """An attribute's value: a number, a text or a list of texts. A list of numbers is left out."""
    array = np.asarray(value)
    if array.dtype.kind in "iuf" or array.size > MAX_CHANNELS:
        return array if array.size == 1 else np.empty(0)
    return np.array([decoded(each) if isinstance(each, bytes) else str(each) for each in array.flat], str)


def table_of(arrays: Arrays, *, matlab: bool = False) -> Table:
    """Every real vector, and every line along a matrix's longer side. Single values are settings."""
    held = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
    settings = {name: a.item() for name, a in held.items() if a.size == 1 and a.dtype.kind in "iufU"}
    texts = {name.lower(): array.ravel() for name, array in held.items() if array.dtype.kind == "U"}
    shapes = {name: [side for side in array.shape if side != 1] for name, array in arrays.items()}
    lengths = {n: max(shape) for n, shape in shapes.items() if len(shape) in (1, 2) and min(shape)}
    shortest = _SETTING_POINTS if max(lengths.values(), default=0) >= HEAD_POINTS else 0
    columns: list[Column] = []
    for name, points in lengths.items():
        if arrays[name].dtype.kind in "iufM" and points >= shortest:
            columns += _columns(name, arrays[name], shapes[name], texts, matlab)
            check_limit(len(columns), 2 * MAX_CHANNELS, "channels")

    def stated(column: Column) -> Stated:
        """Settings are read as a text's header lines are. An exponent makes 12.345 unambiguous."""
        nearest = partial(_nearest, settings, channel=column.name, channels=[each.name for each in columns])
        found = [each for key in _SETTINGS for each in nearest(key + _IN_UNIT)]
        lines = [f"{key}: {v if isinstance(v, str) else format(abs(v), '.16e')}" for key, v in found]
        units = {value for _, value in nearest("units?") if isinstance(value, str)}
        return replace(names.stated_in(lines), unit=units.pop() if len(units) == 1 else None)

    return Table(columns, lambda wanted: {c: c.source(c.points, wanted[c]) for c in wanted}, stated)


def _columns(
    name: str, array: NDArray[Any] | OnDisk, shape: list[int], texts: Mapping[str, NDArray[Any]], matlab: bool
) -> Iterator[Column]:
    by_column, points, count = shape[0] >= shape[-1], max(shape), min(shape) if len(shape) > 1 else 1
    check_limit(count, MAX_CHANNELS, "channels")
    is_clock = array.dtype.kind == "M"

    def line(number: int, stop: int, exact: bool) -> NDArray[Any]:
        if isinstance(array, OnDisk):
            return array.line(number, stop, exact)
        lines = array.reshape(points, count).T if by_column else array.reshape(count, points)
        return seconds(lines[number, :stop])

    def attribute(keys: str) -> list[str]:
        """The array's own, with a text for each line."""
        found = (texts.get(f"{name.lower()}.{key}", np.empty(0)) for key in keys.split())
        return next((each.tolist() for each in found if len(each) == count), [""] * count)

    group = name if len(shape) > 1 and "." not in name else name.rpartition(".")[0]
    for number, (label, unit) in enumerate(zip(attribute(_NAMES), attribute("unit units"), strict=True)):
        index = f":,{number + matlab}" if by_column else f"{number + matlab},:"
        title = name if len(shape) == 1 else f"{name}({index})" if matlab else f"{name}[{index}]"
        title = f"{title} ({label})" if label and label not in title else title if name else str(number)
        unit = "s" if is_clock else unit or names.unit_in(label or name) or ""
        head = line(number, min(points, HEAD_POINTS), True)
        yield Column(title, partial(line, number), head, unit or None, points, group, is_clock)


def _nearest(
    settings: Mapping[str, Any], key: str, channel: str, channels: list[str]
) -> set[tuple[str, Any]]:
    """The names and values of the settings that match `key` and are nearest to the channel.

    `X097RPM` and `run2.fs` belong to the channels whose names start alike. `fs` and `info.fs` belong to all.
    """
    by_nearness: dict[int, set[Any]] = {}
    for name, value in settings.items():
        found = re.fullmatch(f"(.*?)([_.]?)({key})", name, re.IGNORECASE)
        if not found or value != value:
            continue
        owner, setting = found[1], (found[3], value)
        starts = re.compile(re.escape(owner) + (r"(?![^\W_])" if owner[-1:].isalnum() else ""))
        if starts.match(channel):
            by_nearness.setdefault(len(owner), set()).add(setting)
        elif found[2] == "." and not any(map(starts.match, channels)):
            by_nearness.setdefault(names.shared_start(f"{owner}.", channel) - 1, set()).add(setting)
    return by_nearness[max(by_nearness)] if by_nearness else set()
