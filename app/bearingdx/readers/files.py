"""The one way in for every file: the API's, the CLI's and a manifest's."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bearingdx.core.errors import BearingdxError, InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.readers import limits
from bearingdx.readers.channels import Channel, channels_of, choose
from bearingdx.readers.columns import Column
from bearingdx.readers.formats import Format, format_of
from bearingdx.readers.isolation import Crashed, run_isolated
from bearingdx.readers.limits import bad_file
from bearingdx.readers.recordings import recording_of

_OUT_OF_MEMORY = re.compile(r"out of memory|memory allocation failed|(can't|cannot) allocate", re.IGNORECASE)


def read_recording(
    source: Path | BinaryIO,
    *,
    name: str | None = None,
    channel: str | None = None,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
) -> Recording:
    """One channel of a file, given as a path or as a seekable binary file, which is left open.

    `name` only labels errors: the format is told from the content. `channel` is a name, part of one, or a
    number from 0, and may be left out where there is one. The file's own rate is used where it has one, and
    `sample_rate_hz` must then agree with it; `rpm` takes the place of the file's.
    """
    [result] = read_recordings(source, [channel], name=name, sample_rate_hz=sample_rate_hz, rpm=rpm)
    if isinstance(result, InvalidInput):
        raise result
    return result


def read_recordings(
    source: Path | BinaryIO,
    channels: Sequence[str | None],
    *,
    name: str | None = None,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    room_bytes: int = limits.MAX_UNPACKED_BYTES,
) -> list[Recording | InvalidInput]:
    """Several channels of a file, in one pass. One that is missing or spoilt gives its error in its place.

    A file that unpacks to more than `room_bytes` raises `NeedsRoom` before it is unpacked.
    """
    Recording(np.zeros(1, np.float32), sample_rate_hz, rpm)  # refuses wrong values before the work is done
    name = name or (source.name if isinstance(source, Path) else None)
    with limits.errors_from(name), _opened(source) as file:
        known = format_of(file)
        wanted = [(each or "")[:1000] for each in channels]
        read = partial(_read, known, wanted, sample_rate_hz, rpm, room_bytes)
        try:
            results = run_isolated(read, file, known.reader, room_bytes) if known.isolated else read(file)
        except Crashed:
            raise _damaged(known, "reading it crashes or does not end") from None
    for result in results:
        if isinstance(result, InvalidInput):
            limits.name_origin(result, name)
    return results


def open_file(path: Path) -> BinaryIO:
    try:
        if not path.is_file():
            raise bad_file(f"There is no file at {str(path)!r}.")
        return path.open("rb")
    except OSError as error:
        raise bad_file(f"{str(path)!r} cannot be opened: {error.strerror}.") from error


def _opened(source: Path | BinaryIO) -> AbstractContextManager[BinaryIO]:
    return open_file(source) if isinstance(source, Path) else nullcontext(source)


def _read(
    known: Format, wanted: list[str], rate_hz: float | None, rpm: float | None, room: int, file: BinaryIO
) -> list[Recording | InvalidInput]:
    """A fault of the whole file is raised. That of one channel takes the channel's place."""
    limits.room_bytes.set(room)
    with _damage_named(known), np.errstate(all="ignore"):
        table = known.read(file)
        channels = channels_of(table.columns)
        chosen: list[Channel | InvalidInput] = []
        needed: dict[Column, bool] = {}
        for name in wanted:
            try:
                chosen.append(channel := choose(channels, name))
                needed |= channel.columns()
            except InvalidInput as error:
                chosen.append(error)
        loaded = table.load(needed) if needed else {}

        def recording(channel: Channel) -> Recording | InvalidInput:
            try:
                return recording_of(channel, loaded, table.stated(channel.signal), rate_hz, rpm)
            except InvalidInput as error:
                return error

        return [recording(each) if isinstance(each, Channel) else each for each in chosen]


@contextmanager
def _damage_named(known: Format) -> Iterator[None]:
    """On a damaged file each library raises whatever it meets. Some hide a lack of memory that way too."""
    try:
        yield
    except (BearingdxError, ImportError, MemoryError):
        raise
    except (struct.error, EOFError) as error:
        raise _damaged(known, "it ends too soon") from error
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, MemoryError) or _OUT_OF_MEMORY.search(str(cause)):
                raise MemoryError from error
            cause = cause.__context__
        raise _damaged(known, " ".join(str(error).split())[:160] or type(error).__name__) from error


def _damaged(known: Format, cause: str) -> InvalidInput:
    cause = cause.rstrip(".")
    return bad_file(f"The file is damaged, and cannot be read as {known.name}: {cause}. Export it again.")
