"""WAV, in any encoding that libsndfile reads. Integers are scaled to a full scale of 1."""

import io
import re
import struct
from typing import BinaryIO

import numpy as np
import soundfile

from bearingdx.core.recording import Signal, check_length
from bearingdx.readers.columns import Column, Stated, Table, Wanted
from bearingdx.readers.limits import MAX_CHANNELS, MAX_VARIABLES, bad_file, check_limit, check_unpacked
from bearingdx.readers.rates import Step

_BLOCK_VALUES = 2**20
_TRAILER_BYTES = 1024
_PLACEHOLDERS = (range(2**31 - 2**17, 2**31 + 1), range(2**32 - 2**17, 2**32))
"""A recorder that streams cannot go back to state the size, and writes about the largest that there is."""


def read(file: BinaryIO) -> Table:
    file = _finished(file)
    file.seek(0)
    try:
        about = soundfile.info(file)
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string) from error  # its full text has the file's path on the server
    check_length(about.frames)
    check_limit(about.channels, MAX_CHANNELS, "channels")

    def load(wanted: Wanted) -> dict[Column, Signal]:
        check_unpacked(4 * about.frames * len(wanted))
        numbers, parts = [column.source for column in wanted], [np.empty((len(wanted), 0), np.float32)]
        file.seek(0)
        with soundfile.SoundFile(file) as sound:
            while len(block := sound.read(_BLOCK_VALUES // about.channels, "float32", always_2d=True)):
                parts.append(block.T[numbers])
        return dict(zip(wanted, np.concatenate(parts, axis=1), strict=True))

    columns = [Column(str(number), number) for number in range(about.channels)]
    return Table(columns, load, lambda _: Stated(Step.of_rate("its header", about.samplerate)))


def _finished(file: BinaryIO) -> BinaryIO:
    """The file, with the size of its samples filled in where the recorder never came back to write it.

    One that is cut off is refused: libsndfile would read it without a word.
    """
    order = ">" if file.read(4) == b"RIFX" else "<"
    end, start, long_size, long_at = file.seek(0, 2), 12, 0, None
    for _ in range(MAX_VARIABLES):
        file.seek(start)
        kind, size = struct.unpack(f"{order}4sI", file.read(8))
        start += 8
        if kind == b"ds64":
            long_size, long_at = struct.unpack("<8xQ", file.read(16))[0], start + 8
        if kind == b"data":
            break
        start += size + size % 2
    else:
        raise ValueError("it has no samples")
    stated = long_size if long_at else size
    if stated > end - start and not any(stated in sizes for sizes in _PLACEHOLDERS):
        raise bad_file(
            f"The file is cut off: its header states {stated:,} bytes of samples, but it holds "
            f"{end - start:,}. Copy or export it again."
        )
    # More samples may follow those that were last counted. Another chunk would start with its name.
    file.seek(start + stated + stated % 2)
    after = file.read(_TRAILER_BYTES)
    if stated and (len(after) < _TRAILER_BYTES or re.match(rb"[ -~]{3}|\0{64}", after)):
        return file
    check_unpacked(end)
    file.seek(0)
    copy = io.BytesIO(file.read())
    copy.seek(long_at or start - 4)
    copy.write(struct.pack("<Q" if long_at else f"{order}I", end - start))
    return copy
