"""The file: a zip of the bundle, the card, `model.json`, and the source recordings as float32."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

import numpy as np
import safetensors
from pydantic import ValidationError

from bearingdx.core.bearing import variants_of
from bearingdx.core.bundle import (
    BUNDLE_FILES,
    DESCRIPTION_FILE,
    GRAPH_FILE,
    WEIGHTS_FILE,
    Description,
    read_description,
)
from bearingdx.core.errors import InvalidInput, TooLarge
from bearingdx.core.frozen import Frozen
from bearingdx.core.recording import MAX_POINTS, MAX_SAMPLE_RATE_HZ, Recording, as_signal
from bearingdx.exchange.graph import check_graph
from bearingdx.exchange.trial import try_out
from bearingdx.settings import MB
from bearingdx.store import audit
from bearingdx.store.catalog import bundles, models
from bearingdx.store.database import Store
from bearingdx.store.tables.base import pack

CONTENTS_FILE = "model.json"
_MOST_BYTES = {
    CONTENTS_FILE: 16 * MB,
    DESCRIPTION_FILE: MB,
    GRAPH_FILE: 128 * MB,
    WEIGHTS_FILE: 128 * MB,
    models.CARD_FILE: MB,
}
_FLOAT32 = np.dtype("<f4")
_MAX_WINDOW = 2**20
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)


class _Source(Frozen):
    label: str
    sample_rate_hz: float
    rpm: float | None


class _Contents(Frozen):
    format_version: Literal[1]
    name: str
    source: tuple[_Source, ...]
    """In the order of the files in `source/`."""


def export_model(store: Store, name: str, file: IO[bytes]) -> None:
    with store.snapshot() as session, zipfile.ZipFile(file, "w") as archive:
        model = models.get(session, name)
        for member, content in zip(BUNDLE_FILES, bundles.read(session, model.bundle_digest), strict=True):
            archive.writestr(member, content)
        if model.card is not None:
            archive.writestr(models.CARD_FILE, model.card)
        source: list[_Source] = []
        for recording in models.read_source(session, name):
            archive.writestr(_source_file(len(source)), pack(recording.signal))
            source.append(_Source.model_validate(recording, from_attributes=True))
        contents = _Contents(format_version=1, name=name, source=tuple(source))
        archive.writestr(CONTENTS_FILE, contents.model_dump_json(indent=2))
    with store.write() as session:
        audit.record(session, "export", f"/models/{name}")


def import_model(store: Store, file: IO[bytes], name: str | None = None) -> str:
    """Store all of it or none, and give its name: the one that it was exported under, unless one is given."""
    with _readable():
        archive = zipfile.ZipFile(file)
    _check_sizes(archive, store.settings.max_file_bytes)
    contents = _contents(archive)
    name = name or contents.name
    with store.read() as session:
        models.check_name(session, name)
    with tempfile.TemporaryDirectory(prefix="bearingdx-import-") as scratch:
        bundle = Path(scratch)
        for member in _MOST_BYTES.keys() & archive.namelist():
            (bundle / member).write_bytes(_read(archive, member))
        _check_description(read_description(bundle))
        check_weights((bundle / WEIGHTS_FILE).read_bytes())
        check_graph((bundle / GRAPH_FILE).read_bytes())
        try_out(bundle)
        with store.write() as session:
            models.add(session, name, bundle, _source(archive, contents), action="import")
    return name


def _source_file(number: int) -> str:
    return f"source/{number:06}.f32"


def _check_sizes(archive: zipfile.ZipFile, most_bytes: int) -> None:
    for member in archive.infolist():
        limit = _MOST_BYTES.get(member.filename, MAX_POINTS * _FLOAT32.itemsize)
        _check_size(repr(member.filename[:80]), member.file_size, limit)
        # The other methods unpack without a bound, whatever size the member declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _refusal(f"{member.filename[:80]!r} is neither stored nor deflated")
    _check_size("The file", sum(member.file_size for member in archive.infolist()), most_bytes)


def _check_size(what: str, size_bytes: int, most_bytes: int) -> None:
    if size_bytes > most_bytes:
        raise TooLarge(
            f"{what} unpacks to {size_bytes:,} bytes; the limit is {most_bytes:,}.",
            field="file",
            got=f"{size_bytes} bytes",
            expected=f"at most {most_bytes} bytes",
        )


def _contents(archive: zipfile.ZipFile) -> _Contents:
    """What `model.json` says, once the members have been found to be exactly those."""
    present = [member.filename for member in archive.infolist() if not member.is_dir()]
    if CONTENTS_FILE not in present:
        raise _refusal(f"it lacks {CONTENTS_FILE}")
    try:
        contents = _Contents.model_validate_json(_read(archive, CONTENTS_FILE))
    except ValidationError as error:
        first = error.errors()[0]
        raise _refusal(f"{CONTENTS_FILE}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    needed = {*BUNDLE_FILES, *map(_source_file, range(len(contents.source)))}
    if missing := needed - set(present):
        raise _refusal(f"it lacks {min(missing)}")
    if strange := set(present) - needed - _MOST_BYTES.keys():
        raise _refusal(f"it holds {min(strange)[:80]!r}, which is no part of a model")
    if len(set(present)) < len(present):
        raise _refusal("it holds two members of one name")
    return contents


def _check_description(description: Description) -> None:
    labels = description.labels
    if len(set(labels)) < len(labels) or not all(label and "\0" not in label for label in labels):
        raise _refusal(f"the classes in {DESCRIPTION_FILE} need labels that are text, and that differ")
    if description.window > _MAX_WINDOW or not 1 <= description.sample_rate_hz <= MAX_SAMPLE_RATE_HZ:
        raise _refusal(f"the window or the sample rate in {DESCRIPTION_FILE} is out of range")
    if description.bearing:
        variants_of(description.bearing)  # Refuses an unknown name, which would fail every diagnosis.


def check_weights(content: bytes) -> None:
    """The format has the tensors fill the file exactly, so nothing else can lie in it."""
    try:
        safetensors.deserialize(content)
    except safetensors.SafetensorError as error:
        raise _refusal(f"{WEIGHTS_FILE} is no safetensors file ({str(error)[:120]})") from None


def _source(archive: zipfile.ZipFile, contents: _Contents) -> Iterator[Recording]:
    for number, entry in enumerate(contents.source):
        samples = _read(archive, _source_file(number))
        if len(samples) % _FLOAT32.itemsize:
            raise _refusal(f"{_source_file(number)} holds no whole number of float32 samples")
        yield Recording(as_signal(np.frombuffer(samples, _FLOAT32)), **dict(entry))


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    with _readable(), archive.open(member) as opened:
        # Asking for a size bounds the unpacking; asking for one byte more has the checksum compared.
        return opened.read(archive.getinfo(member).file_size + 1)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise _refusal(f"it cannot be read as a zip file ({str(error)[:120]})") from error


def _refusal(cause: str) -> InvalidInput:
    return InvalidInput(f"The file is not an exported model: {cause}.", field="file")
