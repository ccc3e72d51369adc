"""The client's calls for operators: readiness, models, bearings, keys and the audit record."""

from pathlib import Path

from bearingdx.client.connection import Connection, File, given
from bearingdx.schemas.bearings import ImportedBearings, KnownBearing
from bearingdx.schemas.conditions import Model
from bearingdx.schemas.operations import AuditEntry, Identity, IssuedKey, Key, Readiness
from bearingdx.schemas.states import KeyScope


class OperationCalls(Connection):
    def ready(self) -> Readiness:
        return self._get(Readiness, "health", "ready")

    def models(self) -> list[Model]:
        return self._list(Model, "models")

    def delete_model(self, model: str) -> None:
        self._delete("models", model)

    def export_model(self, model: str, file: File) -> None:
        self._download(file, "models", model, "export")

    def import_model(self, file: File, name: str | None = None) -> Model:
        params, headers = given({"name": name}), {"Content-Type": "application/zip"}
        with Path(file).open("rb") as archive:
            return self._ask(Model, "POST", ["models"], params=params, content=archive, headers=headers)

    def bearings(self) -> list[KnownBearing]:
        """Those with exact orders: your own, then the catalogue's."""
        return self._list(KnownBearing, "bearings")

    def bearing(self, name: str) -> KnownBearing:
        return self._get(KnownBearing, "bearings", name)

    def import_bearings(self, file: File) -> ImportedBearings:
        return self._send(ImportedBearings, file, "bearings")

    def delete_bearing(self, name: str) -> None:
        self._delete("bearings", name)

    def create_key(self, name: str, scope: KeyScope = "use") -> IssuedKey:
        return self._post(IssuedKey, "keys", name=name, scope=scope)

    def keys(self) -> list[Key]:
        return self._list(Key, "keys")

    def revoke_key(self, name: str) -> None:
        self._delete("keys", name)

    def resume_key(self, name: str) -> Key:
        return self._post(Key, "keys", name, "resume")

    def whoami(self) -> Identity:
        return self._get(Identity, "whoami")

    def audit(self, target: str | None = None) -> list[AuditEntry]:
        """Newest first. `target` is a path, such as `/assets/pump-1`."""
        return self._list(AuditEntry, "audit", target=target)
