"""Bundles: kept in the database under a hash of their content, and cached on local disk under the same."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bundle import BUNDLE_FILES, read_description
from bearingdx.core.errors import NotFound, Unavailable
from bearingdx.store.database import Store, advisory_lock
from bearingdx.store.tables.catalog import Bundle, Condition, Model, Version

_COLUMNS = (Bundle.description_json, Bundle.graph, Bundle.weights)
"""In the order of `BUNDLE_FILES`."""


def add(session: Session, folder: Path) -> str:
    """Store the bundle unless it is there already, and give its digest."""
    read_description(folder)
    contents = _read(folder)
    digest = _digest(contents)
    advisory_lock(session, f"bundle {digest}")
    # The row's lock keeps `drop_unused` off it.
    if not session.get(Bundle, digest, with_for_update={"read": True}):
        values = dict(zip(_COLUMNS, contents, strict=True))
        session.execute(sa.insert(Bundle).values({Bundle.digest: digest, **values}))
    return digest


def drop_unused(session: Session) -> None:
    unused = sa.select(Bundle.digest).where(
        *(~sa.exists().where(table.bundle_digest == Bundle.digest) for table in (Model, Condition, Version))
    )
    session.execute(sa.delete(Bundle).where(Bundle.digest.in_(unused.with_for_update(skip_locked=True))))


def read(session: Session, digest: str) -> list[bytes]:
    """The content of each of `BUNDLE_FILES`."""
    contents = session.execute(sa.select(*_COLUMNS).where(Bundle.digest == digest)).one_or_none()
    if contents is None:
        raise NotFound("The model or version has just been deleted.")
    if _digest(contents) != digest:
        raise Unavailable(f"The database's copy of the bundle {digest[:12]} is damaged. Restore a backup.")
    return list(contents)


def local_folder(store: Store, digest: str) -> Path:
    """The bundle on this host's disk. A copy that is missing or damaged is fetched from the database."""
    folder = _cache(store) / digest
    with suppress(OSError):
        if _digest(_read(folder)) == digest:
            return folder
    with store.read() as session:
        contents = read(session, digest)
    prune_cache(store)  # The cache grows only here.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for name, content in zip(BUNDLE_FILES, contents, strict=True):
                (Path(scratch) / name).write_bytes(content)
                (Path(scratch) / name).replace(folder / name)
    except OSError as error:
        raise Unavailable(f"A bundle cannot be cached on disk: {error.strerror}.") from error
    return folder


def prune_cache(store: Store) -> None:
    """Remove the local copies of bundles that the database no longer has."""
    cached = list(_cache(store).glob("*"))
    with store.read() as session:
        kept = set(session.scalars(sa.select(Bundle.digest)))
    for folder in cached:
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def _cache(store: Store) -> Path:
    return store.settings.home / "bundles"


def _read(folder: Path) -> list[bytes]:
    return [(folder / name).read_bytes() for name in BUNDLE_FILES]


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).hexdigest()
