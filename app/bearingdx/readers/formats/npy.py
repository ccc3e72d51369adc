"""NumPy's `.npy`, which is one array, and `.npz`, which is a zip of named ones."""

import math
import zipfile
from functools import lru_cache
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.typing import NDArray

from bearingdx.core.recording import check_length
from bearingdx.readers.columns import Table
from bearingdx.readers.formats.arrays import Arrays, OnDisk, fields_of, table_of
from bearingdx.readers.limits import MAX_VARIABLES, bad_file, check_limit, check_unpacked
from bearingdx.readers.text.tables import WORKBOOK

_WHOLE_BYTES = 2**23
"""Of a larger array, only the lines that are needed are read, a block at a time."""
_BLOCK_VALUES = 2**20


def read(file: BinaryIO) -> Table:
    return table_of(_arrays(file, "", file.seek(0, 2)))


def read_zip(file: BinaryIO) -> Table:
    archive = zipfile.ZipFile(file)  # It owns nothing but `file`, and large arrays are read from it later.
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        raise bad_file(WORKBOOK)
    if not members:
        raise bad_file("The file is a zip archive. Unpack it, and send what it holds.")
    check_limit(len(members), MAX_VARIABLES, "variables")
    check_unpacked(sum(member.file_size for member in members))
    arrays: dict[str, Any] = {}
    for member in members:
        # zipfile unpacks the other methods with no bound on the output.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is compressed by a method that NumPy does not write")
        arrays |= _arrays(archive.open(member), member.filename.removesuffix(".npy"), member.file_size)
    return table_of(arrays)


def _arrays(file: IO[bytes], name: str, size_bytes: int) -> Arrays:
    """The array under `name`, or each of its fields. Its header is checked first."""
    file.seek(0)
    read_header = read_array_header_1_0 if read_magic(file) == (1, 0) else read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise bad_file("The file holds pickled Python objects, which are never loaded. Save plain arrays.")
    check_length(points := max(shape, default=0))
    check_unpacked(math.prod(shape) * max(dtype.itemsize, 4))
    if (first_byte := file.tell()) + math.prod(shape) * dtype.itemsize > size_bytes:
        raise EOFError
    if size_bytes <= _WHOLE_BYTES or dtype.kind not in "iuf":
        file.seek(0)
        return fields_of(name, np.load(file, allow_pickle=False))

    @lru_cache(maxsize=1)
    def items(first: int, count: int) -> NDArray[Any]:
        file.seek(first_byte + first * dtype.itemsize)
        return np.frombuffer(file.read(count * dtype.itemsize), dtype)

    def line(number: int, stop: int, exact: bool) -> NDArray[Any]:
        lines, by_column = math.prod(shape) // points, next(side for side in shape if side != 1) == points
        values, block = np.empty(stop, dtype if exact else np.float32), _BLOCK_VALUES // lines
        for start in range(0, stop, block):
            part = values[start : start + block]
            if by_column == fortran:  # Each line is stored in one run.
                part[:] = items(number * points + start, len(part))
            else:
                part[:] = items(start * lines, len(part) * lines)[number::lines]
        return values

    return {name: OnDisk(shape, dtype, line)}
