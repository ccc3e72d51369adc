"""The client's calls on conditions, uploads, jobs and versions."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Unpack

from bearingdx.client.connection import About, Connection, Source
from bearingdx.core.bearing import Bearing
from bearingdx.core.errors import TrainingFailed, Unavailable
from bearingdx.progress import progress_bar
from bearingdx.schemas.conditions import Condition, Job, JobSummary, Receipt, Upload, Version
from bearingdx.schemas.states import UNFINISHED, JobState

_POLL_S = 0.5
_PATIENCE_S = 60


class ConditionCalls(Connection):
    def create_condition(
        self,
        condition: str,
        model: str | None = None,
        *,
        rpm: float | None = None,
        sample_rate_hz: float | None = None,
        bearing: Bearing | Mapping[str, Any] | None = None,
        window: int | None = None,
    ) -> Condition:
        """With a `bearing` and an `rpm`, it needs no model."""
        body = {"rpm": rpm, "sample_rate_hz": sample_rate_hz, "bearing": bearing, "window": window}
        return self._post(Condition, "conditions", id=condition, model=model, **body)

    def change_condition(self, condition: str, **fields: Any) -> Condition:
        """Set `rpm`, `sample_rate_hz` or `bearing`. None clears one."""
        return self._patch(Condition, "conditions", condition, **fields)

    def condition(self, condition: str) -> Condition:
        return self._get(Condition, "conditions", condition)

    def conditions(self) -> list[Condition]:
        return self._list(Condition, "conditions")

    def delete_condition(self, condition: str, *, detach: bool = False) -> None:
        """`detach` also takes it off the assets that use it."""
        self._delete("conditions", condition, detach=detach)

    def upload(
        self, condition: str, source: Source, *, label: str | None = None, **about: Unpack[About]
    ) -> Receipt:
        """Only `label` labels the upload. A `Recording`'s own is never sent: it may be there for scoring."""
        return self._send(Receipt, source, "conditions", condition, "uploads", label=label, **about)

    def uploads(self, condition: str) -> list[Upload]:
        return self._list(Upload, "conditions", condition, "uploads")

    def label_upload(self, condition: str, upload: str, label: str | None) -> Upload:
        return self._patch(Upload, "conditions", condition, "uploads", upload, label=label)

    def delete_upload(self, condition: str, upload: str) -> None:
        self._delete("conditions", condition, "uploads", upload)

    def adapt(self, condition: str, *, method: str = "auto", activate: bool = True, seed: int = 0) -> Job:
        """Queue a job and return at once. `wait` sees it to its end."""
        return self._post(Job, "conditions", condition, "adapt", method=method, activate=activate, seed=seed)

    def job(self, job: JobSummary | str) -> Job:
        return self._get(Job, "jobs", job)

    def jobs(self, condition: str | None = None, state: JobState | None = None) -> list[JobSummary]:
        return self._list(JobSummary, "jobs", condition=condition, state=state)

    def cancel(self, job: JobSummary | str) -> Job:
        return self._post(Job, "jobs", job, "cancel")

    def wait(self, job: JobSummary | str, *, timeout_s: float = float("inf"), progress: bool = True) -> Job:
        """The job once it has succeeded; its `activated` says whether its version answers.

        Raises `TrainingFailed` where it failed or was cancelled, and `TimeoutError`, which leaves it running.
        A service that is away for up to a minute, as in a restart, is waited for.
        """
        started = heard = time.monotonic()
        with progress_bar("", passing=True) if progress else nullcontext() as on_progress:
            while True:
                try:
                    seen, heard = self.job(job), time.monotonic()
                except Unavailable:
                    if time.monotonic() - heard > _PATIENCE_S:
                        raise
                else:
                    if seen.state == "succeeded":
                        return seen
                    if seen.state not in UNFINISHED:
                        raise TrainingFailed(seen.message or seen.state, field="job", got=seen.state)
                    if on_progress:
                        on_progress(seen.progress, seen.message or seen.stage)
                if time.monotonic() - started > timeout_s:
                    raise TimeoutError(f"The job has not ended in {timeout_s:g} s. Wait again, or cancel it.")
                time.sleep(_POLL_S)

    def versions(self, condition: str) -> list[Version]:
        return self._list(Version, "conditions", condition, "versions")

    def activate(self, condition: str, version: int) -> Condition:
        return self._post(Condition, "conditions", condition, "versions", version, "activate")

    def roll_back(self, condition: str, *, from_version: int | None = None) -> Condition:
        """With `from_version`, it is refused unless that version is the active one."""
        return self._post(Condition, "conditions", condition, "rollback", from_version=from_version)

    def delete_version(self, condition: str, version: int) -> None:
        self._delete("conditions", condition, "versions", version)
