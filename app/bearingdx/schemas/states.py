"""The states of a job and the scopes of a key. Apart, so that a command can start without pydantic."""

from typing import Literal

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")

KeyScope = Literal["use", "manage"]
