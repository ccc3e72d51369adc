"""The child process that trains. `bearingdx.core.job_folder` describes what passes between it and us."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import IO

from pydantic import ValidationError

from bearingdx.core.errors import TrainingFailed
from bearingdx.core.job_folder import REFUSED, JobFolder, Progress
from bearingdx.threads import unlimited_environment

COMMAND = [sys.executable, "-P", "-m", "bearingdx_training.job"]
_NICENESS = 10
_LOOK_S = 0.5
SILENCE_S = 600
"""The child reports each per cent of its work. After so long without a report, it is taken to hang."""
_APART_ON_WINDOWS = 0
if sys.platform == "win32":
    _APART_ON_WINDOWS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS

log = logging.getLogger(__name__)


class Crashed(Exception):
    """The child ended with neither a result nor a refusal. Another try may go better."""


def can_train() -> bool:
    return all(find_spec(library) for library in ("torch", "onnx"))


def train(folder: JobFolder, go_on: Callable[[Progress], bool]) -> bool:
    """Run the child to its result. False where `go_on`, asked twice a second, said to stop."""
    stdout, stderr = folder.root / "stdout.txt", folder.root / "stderr.txt"
    with stdout.open("wb") as output, stderr.open("wb") as errors:
        # In a group of its own, so that Ctrl-C reaches only the worker, which then hands the job back.
        child = subprocess.Popen(
            [*COMMAND, folder.root],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            env=unlimited_environment(),
            process_group=0,
            creationflags=_APART_ON_WINDOWS,
        )
    with child, stdout.open("rb") as reports:
        try:
            status = _watch(child, reports, go_on)
        finally:
            child.kill()
    if status == REFUSED:
        raise TrainingFailed(folder.error.read_text("utf-8").strip())
    if status:
        said = stderr.read_text("utf-8", "replace").strip()[-4000:]
        log.error("The training process ended with status %d.\n%s", status, said)
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        last_line = said.rpartition("\n")[2][:300]
        raise Crashed(f"The training process {how}. {last_line}".strip())
    return status == 0


def _watch(
    child: subprocess.Popen[bytes], reports: IO[bytes], go_on: Callable[[Progress], bool]
) -> int | None:
    """Its exit status, or None where it is to be stopped."""
    if sys.platform != "win32":
        with suppress(OSError):  # Diagnosis goes first where the two share cores.
            os.setpriority(os.PRIO_PROCESS, child.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    progress, reported_at = Progress(done=0, stage="starting"), time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(_LOOK_S)
        for line in reports:
            with suppress(ValidationError):  # A library may print a line of its own.
                progress, reported_at = Progress.model_validate_json(line), time.monotonic()
        if time.monotonic() - reported_at > SILENCE_S:
            raise Crashed(f"The training process made no progress in {SILENCE_S} s, and was ended.")
        if not go_on(progress):
            return None
