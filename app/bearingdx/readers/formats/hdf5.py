"""HDF5, which MATLAB's -v7.3 files are too."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from bearingdx.core.recording import check_length
from bearingdx.readers.columns import Table
from bearingdx.readers.formats.arrays import fields_of, setting_of, table_of
from bearingdx.readers.limits import MAX_NESTING, MAX_VARIABLES, bad_file, check_limit, check_unpacked

_NUMERIC = {"double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
_READABLE = {"", "char", "cell", "struct", *_NUMERIC}
_LONGEST_TEXT = 256


def read(file: BinaryIO) -> Table:
    matlab = file.read(6) == b"MATLAB"
    arrays: dict[str, NDArray[Any]] = {}
    with h5py.File(file, "r") as root:
        datasets, total = {}, 0
        for count, (name, node, has_values) in enumerate(_walk("", root, depth=0)):
            check_limit(count + len(arrays), MAX_VARIABLES, "variables")
            for key in () if matlab else node.attrs:
                with suppress(OSError, TypeError):  # h5py cannot read every type of attribute.
                    arrays[f"{name}.{key}".lstrip(".")] = setting_of(node.attrs[key])
            if has_values:
                check_length(max(node.shape, default=0))
                # HDF5 unpacks whole chunks, which may be far larger than the array.
                total += max(node.size, math.prod(node.chunks or ())) * max(node.dtype.itemsize, 4)
                datasets[name] = node
        check_unpacked(total)
        for name, dataset in datasets.items():
            arrays |= fields_of(name, _load(dataset, matlab))
    return table_of(arrays, matlab=matlab)


def _walk(name: str, node: Any, depth: int) -> Iterator[tuple[str, Any, bool]]:
    """Every node under its MATLAB name, and whether it holds numbers. Links are not followed."""
    check_limit(depth, MAX_NESTING, "levels of nesting")
    yield name, node, False
    if _matlab_class(node) not in _READABLE or {"MATLAB_empty", "MATLAB_sparse"} & set(node.attrs):
        return
    if isinstance(node, h5py.Group):
        for key in node:
            if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                yield from _walk(f"{name}.{key}" if name else key, node[key], depth + 1)
    elif isinstance(node, h5py.Dataset) and node.size:
        if node.external or node.is_virtual:
            raise bad_file(f"{name[:80]!r} keeps its values in another file, which is never opened.")
        if h5py.check_ref_dtype(node.dtype) is h5py.Reference:
            check_limit(node.size, MAX_VARIABLES, "variables")
            owner, _, field = name.rpartition(".")
            in_cell = _matlab_class(node) == "cell"
            for number, reference in enumerate(np.ravel(node[()]), 1):
                inner = f"{name}{{{number}}}" if in_cell else f"{owner}({number}).{field}"
                yield from _walk(inner, node.file[reference], depth + 1)
        elif (
            node.dtype.kind in "iuf"
            or node.dtype.names
            or (h5py.check_string_dtype(node.dtype) and node.size == 1)
        ):
            yield name, node, True


def _load(dataset: Any, matlab: bool) -> NDArray[Any]:
    if _matlab_class(dataset) == "char":
        codes = np.ravel(dataset[()])[:_LONGEST_TEXT]
        return np.array(codes.astype("<u2").tobytes().decode("utf-16-le", "replace"))
    if h5py.check_string_dtype(dataset.dtype):
        return setting_of(dataset[()])
    array = np.asarray(dataset[()])
    if "scale_factor" in dataset.attrs and not array.dtype.names:  # counts, by the CF conventions
        scale, offset = dataset.attrs["scale_factor"], dataset.attrs.get("add_offset", 0)
        array = array * np.float32(scale) + np.float32(offset)
    return array.T if matlab else array


def _matlab_class(node: Any) -> str:
    return str(np.asarray(node.attrs.get("MATLAB_class", "")).astype(str))
