"""MATLAB's level 4 and 5 files (`save -v4`, `-v6` and `-v7`), with signals inside structs and cells too."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat

from bearingdx.core.recording import check_length
from bearingdx.readers.columns import Table
from bearingdx.readers.formats.arrays import table_of
from bearingdx.readers.limits import MAX_NESTING, MAX_VARIABLES, bad_file, check_limit, check_unpacked

_HEADER_BYTES = 128
_COMPRESSED, _OBJECT = 15, 17


def read_level_4(file: BinaryIO) -> Table:
    check_unpacked(file.seek(0, 2))
    for _, shape, _ in whosmat(file):
        check_length(max(shape))
    return _table(file, has_objects=False)


def read_level_5(file: BinaryIO) -> Table:
    return _table(file, has_objects=_check_sizes(file))


def _table(file: BinaryIO, has_objects: bool) -> Table:
    """For the child process alone: SciPy trusts the file, and damage can crash it."""
    file.seek(0)
    arrays: dict[str, NDArray[Any]] = {}
    for name, value in loadmat(file).items():
        for path, array in () if name.startswith("__") else _flatten(name, value, depth=1):
            arrays[f"{path} #{len(arrays)}" if path in arrays else path] = array
            check_limit(len(arrays), MAX_VARIABLES, "variables")
    table = table_of(arrays, matlab=True)
    if has_objects and not table.columns:
        raise bad_file(
            "The file holds MATLAB objects, such as a table or a timeseries, which only MATLAB can open. "
            "Save the signal as a plain array, or in a struct."
        )
    return table


def _check_sizes(file: BinaryIO) -> bool:
    """By what each variable's first bytes declare. Returns whether any is an object."""
    order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
    end, start, total, classes = file.seek(0, 2), _HEADER_BYTES, 0, []
    while start < end:
        file.seek(start)
        head = file.read(4096)
        kind, stored = struct.unpack_from(f"{order}2I", head)
        if (start := start + 8 + stored) > end:
            raise EOFError
        head = zlib.decompressobj().decompress(head[8:], 40) if kind == _COMPRESSED else head
        size, flags, *shape = struct.unpack_from(f"{order}4xI8xI12x2I", head)
        classes.append(flags & 0xFF)
        check_limit(len(classes), MAX_VARIABLES, "variables")
        check_length(0 if classes[-1] == _OBJECT else max(shape))
        total += size
    check_unpacked(total)
    return _OBJECT in classes


def _flatten(name: str, value: object, depth: int) -> Iterator[tuple[str, NDArray[Any]]]:
    """The plain arrays within a value, named as MATLAB would reach them."""
    check_limit(depth, MAX_NESTING, "levels of nesting")
    if not isinstance(value, np.ndarray) or type(value).__name__ in ("MatlabOpaque", "MatlabFunction"):
        return
    if value.dtype.names:
        for number, record in enumerate(value.ravel(order="F"), 1):
            owner = name if value.size == 1 else f"{name}({_own_name(record) or number})"
            for field in value.dtype.names:
                yield from _flatten(f"{owner}.{field}", record[field], depth + 1)
    elif value.dtype.hasobject:
        for number, cell in enumerate(value.ravel(order="F"), 1):
            yield from _flatten(f"{name}{{{number}}}", cell, depth + 1)
    else:
        yield name, value


def _own_name(record: Any) -> str | None:
    """Loggers save a struct array with one element a channel, and its name in a field."""
    for field in record.dtype.names:
        value = np.asarray(record[field])
        if field.lower() == "name" and value.dtype.kind == "U" and value.size == 1:
            return str(value.item())
    return None
