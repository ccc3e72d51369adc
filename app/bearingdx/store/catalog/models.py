"""Models, and the labelled recordings that they were trained on."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session, undefer

from bearingdx.core.bundle import BUNDLE_FILES, class_named
from bearingdx.core.errors import Conflict, InvalidInput, NotFound
from bearingdx.core.recording import Recording
from bearingdx.store import audit, routes
from bearingdx.store.catalog import bundles, names
from bearingdx.store.database import Store
from bearingdx.store.tables.base import pack
from bearingdx.store.tables.catalog import Condition, Model, Name, SourceRecording

check_name = names.check_free

CARD_FILE = "README.md"
BY_NAME = sa.select(Model).order_by(Model.name)


def add(
    session: Session,
    name: str,
    bundle: Path,
    source: Iterable[Recording] = (),
    *,
    action: str | None = "create",
) -> Model:
    """`action` is how the audit record tells of it, if it does."""
    names.take(session, name)
    model = Model(name=name, bundle_digest=bundles.add(session, bundle), card=_card(bundle))
    session.add(model)
    _add_source(session, get(session, name), source)
    if action:
        audit.record(session, action, f"/models/{name}", f"Its bundle is {model.bundle_digest}.")
    routes.mark_changed(session)
    return model


def add_shipped(session: Session, folder: Path) -> None:
    """Add each bundle in the folder, or put it in the place of an earlier release's.

    Conditions keep the bundle that they were made with, and a user's own model keeps its name.
    """
    for bundle in sorted(folder.glob("*")):
        if not all((bundle / name).is_file() for name in BUNDLE_FILES):
            continue
        model = session.get(Model, bundle.name)
        if not session.get(Name, bundle.name):
            add(session, bundle.name, bundle, action=None).shipped = True
        elif model and model.shipped:
            model.card = _card(bundle)
            if (digest := bundles.add(session, bundle)) != model.bundle_digest:
                model.bundle_digest = digest
                bundles.drop_unused(session)
                routes.mark_changed(session)


def get(session: Session, name: str, *, lock: bool = False) -> Model:
    if (model := names.find(session, Model, name, lock=lock)) is None:
        raise not_found(name, session.scalars(sa.select(Model.name)))
    return model


def not_found(name: str, known: Iterable[str]) -> NotFound:
    some = sorted(known)[:20]
    return NotFound(
        f"There is no model {name[:120]!r}. Models: {', '.join(some) or 'none'}.",
        field="model",
        got=name[:120],
        expected=some,
    )


def list_all(session: Session) -> Sequence[Model]:
    """Each has a `name`, `shipped` and a `bundle.description`."""
    return session.scalars(BY_NAME).all()


def delete(session: Session, name: str) -> None:
    if get(session, name, lock=True).shipped:
        raise Conflict(f"The model {name!r} ships with bearingdx and cannot be deleted.", field="model")
    if users := session.scalars(sa.select(Condition.id).where(Condition.model_name == name).limit(20)).all():
        raise Conflict(f"First delete the conditions that use {name!r}: {', '.join(users)}.", field="model")
    names.release(session, name)
    audit.record(session, "delete", f"/models/{name}")
    bundles.drop_unused(session)
    routes.mark_changed(session)


def bundle_folder(store: Store, name: str) -> Path:
    """The model's bundle on local disk. Read it, but do not change it."""
    with store.read() as session:
        digest = get(session, name).bundle_digest
    return bundles.local_folder(store, digest)


def replace_source(session: Session, name: str, source: Iterable[Recording]) -> None:
    model = get(session, name, lock=True)
    session.execute(sa.delete(SourceRecording).where(SourceRecording.model_name == name))
    _add_source(session, model, source)
    audit.record(session, "change", f"/models/{name}", "Its source recordings were replaced.")


def _add_source(session: Session, model: Model, source: Iterable[Recording]) -> None:
    """Each needs a rate, and one of the model's labels."""
    for each in source:
        if each.label is None:
            raise InvalidInput("A source recording needs a label.", field="label")
        label = class_named(model.bundle.description.classes, each.label).label
        row = sa.insert(SourceRecording).values(model_name=model.name, label=label, rpm=each.rpm)
        session.execute(row.values(signal=pack(each.signal), sample_rate_hz=each.known_rate_hz))


def count_source(session: Session, name: str) -> int:
    return session.execute(sa.select(sa.func.count()).where(SourceRecording.model_name == name)).scalar_one()


def read_source(session: Session, name: str) -> Iterator[Recording]:
    """The source recordings in the order they were given, one in memory at a time."""
    query = sa.select(SourceRecording).where(SourceRecording.model_name == name).order_by(SourceRecording.id)
    for row in session.scalars(query.options(undefer(SourceRecording.signal)).execution_options(yield_per=1)):
        yield row.recording()


def _card(bundle: Path) -> str | None:
    card = bundle / CARD_FILE
    return card.read_text("utf-8", "replace").replace("\0", "") if card.is_file() else None
