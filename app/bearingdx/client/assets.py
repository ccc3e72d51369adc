"""The client's calls for a diagnosis, and on assets, machines, alerts and the work list."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict, Unpack, overload

from pydantic_core import to_json

from bearingdx.client.connection import About, Connection, File, Source
from bearingdx.core.bearing import Bearing
from bearingdx.core.recording import Recording
from bearingdx.schemas.conditions import Job
from bearingdx.schemas.diagnosis import Diagnosis
from bearingdx.schemas.monitoring import (
    Alert,
    AlertKind,
    AlertState,
    Asset,
    History,
    Machine,
    MachineMeasurements,
    Measurement,
    Trend,
    Waterfall,
)
from bearingdx.schemas.worklist import Imported, Task

Time = datetime | str


class Setup(About, total=False):
    rpm_min: float | None
    rpm_max: float | None
    bearing: Bearing | dict[str, Any] | None
    model: str | None


class Asked(Setup, total=False):
    condition: str | None
    measured_at: Time | None


class AssetSettings(Setup, total=False):
    condition: str | Sequence[str] | None
    description: str | None
    machine: str | None
    machine_class: str | None


class AssetFilters(TypedDict, total=False):
    search: str | None
    show: str | None
    condition: str | None


class Span(TypedDict, total=False):
    since: Time | None
    until: Time | None


class AssetCalls(Connection):
    @overload
    def diagnose(self, source: Source, *, asset: str, **asked: Unpack[Asked]) -> Measurement: ...
    @overload
    def diagnose(self, source: Source, *, asset: None = None, **asked: Unpack[Asked]) -> Diagnosis: ...
    def diagnose(self, source: Source, *, asset: str | None = None, **asked: Unpack[Asked]) -> Diagnosis:
        """With `asset`, the result is stored in its history. `measured_at` needs a time zone."""
        if not isinstance(bearing := asked.get("bearing"), str | None):
            asked["bearing"] = to_json(bearing).decode()
        if isinstance(source, Recording) and source.rpm_range and asked.get("rpm_min") is None:
            asked["rpm_min"], asked["rpm_max"] = source.rpm_range
        return self._send(
            Diagnosis if asset is None else Measurement, source, "diagnose", asset=asset, **asked
        )

    def measure_machine(
        self, machine: str, file: File, *, measured_at: Time | None = None, **about: Unpack[About]
    ) -> MachineMeasurements:
        """Store one file of several channels. Each of the machine's assets takes its own `channel`."""
        path = "machines", machine, "measurements"
        return self._send(MachineMeasurements, file, *path, measured_at=measured_at, **about)

    def create_asset(self, asset: str, **settings: Unpack[AssetSettings]) -> Asset:
        return self._post(Asset, "assets", id=asset, **settings)

    def change_asset(self, asset: str, **settings: Unpack[AssetSettings]) -> Asset:
        """What is left out stays, and None clears."""
        return self._patch(Asset, "assets", asset, **settings)

    def asset(self, asset: str) -> Asset:
        return self._get(Asset, "assets", asset)

    def assets(self, machine: str | None = None, **filters: Unpack[AssetFilters]) -> list[Asset]:
        """Worst first. `show` is a status, `alert`, `new` or `overdue`."""
        return self._list(Asset, "assets", machine=machine, **filters)

    def delete_asset(self, asset: str) -> None:
        self._delete("assets", asset)

    def reset_baseline(self, asset: str) -> None:
        self._delete("assets", asset, "baseline")

    def adapt_asset(self, asset: str, *, method: str = "auto", activate: bool = True, seed: int = 0) -> Job:
        """Queue a job that makes the asset its own classifier, from its baseline's recordings."""
        return self._post(Job, "assets", asset, "adapt", method=method, activate=activate, seed=seed)

    def history(self, asset: str, *, kept: bool = False, **span: Unpack[Span]) -> Iterator[Measurement]:
        """Newest first; with `kept`, only those whose recording is kept. Pages are fetched as needed."""
        before = None
        while True:
            page = self._get(History, "assets", asset, "history", kept=kept, before=before, limit=500, **span)
            yield from page.items
            if (before := page.next) is None:
                return

    def export_history(
        self, asset: str, file: File, *, zone: str | None = None, **span: Unpack[Span]
    ) -> None:
        """Write it as CSV, oldest first. Its times are in `zone`, such as `Europe/Berlin`, or else in UTC."""
        self._download(file, "assets", asset, "history.csv", zone=zone, **span)

    def measurement(self, asset: str, measured_at: Time) -> Measurement:
        return self._get(Measurement, "assets", asset, "measurements", measured_at)

    def delete_measurement(self, asset: str, measured_at: Time) -> None:
        self._delete("assets", asset, "measurements", measured_at)

    def export_recording(self, asset: str, measured_at: Time, file: File) -> None:
        """Write a kept recording as NPZ."""
        self._download(file, "assets", asset, "measurements", measured_at, "recording")

    def waterfall(self, asset: str, *, rows: int | None = None, **span: Unpack[Span]) -> Waterfall:
        return self._get(Waterfall, "assets", asset, "waterfall", rows=rows, **span)

    def trend(self, asset: str, *, points: int | None = None, **span: Unpack[Span]) -> Trend:
        return self._get(Trend, "assets", asset, "trend", points=points, **span)

    def machines(self, search: str | None = None) -> list[Machine]:
        """Worst first."""
        return self._list(Machine, "machines", search=search)

    def machine(self, machine: str) -> Machine:
        return self._get(Machine, "machines", machine)

    def import_register(self, file: File, *, dry_run: bool = False) -> Imported:
        """Create or update assets from a CSV. With any bad row, nothing changes."""
        return self._send(Imported, file, "register", dry_run=dry_run)

    def export_register(self, file: File) -> None:
        self._download(file, "register.csv")

    def worklist(self) -> list[Task]:
        """Most urgent first."""
        return self._list(Task, "worklist")

    def export_worklist(self, file: File, *, zone: str | None = None) -> None:
        """Its times are in `zone`, such as `Europe/Berlin`, or else in UTC."""
        self._download(file, "worklist.csv", zone=zone)

    def alerts(
        self,
        asset: str | None = None,
        state: AlertState | Literal["unclosed"] | None = None,
        kind: AlertKind | None = None,
    ) -> list[Alert]:
        """Newest first."""
        return self._list(Alert, "alerts", asset=asset, state=state, kind=kind)

    def alert(self, alert: Alert | str) -> Alert:
        return self._get(Alert, "alerts", alert)

    def acknowledge(
        self, alert: Alert | str, *, note: str | None = None, seen: Mapping[str, Any] | None = None
    ) -> Alert:
        """With `seen`, the `state`, `found` or `note` as last read, it is refused if they have changed."""
        return self._post(Alert, "alerts", alert, "acknowledge", note=note, seen=seen)

    def close_alert(
        self,
        alert: Alert | str,
        *,
        found: str | None = None,
        note: str | None = None,
        condition: str | None = None,
        reset_baseline: bool = False,
        seen: Mapping[str, Any] | None = None,
    ) -> Alert:
        """The answer's `outcome` says whether its recording became a labelled upload."""
        body = {"found": found, "note": note, "condition": condition, "reset_baseline": reset_baseline}
        return self._post(Alert, "alerts", alert, "close", seen=seen, **body)
