"""Reading in a child process, for libraries that a damaged file can crash, hang or drive out of memory.

A child reads one file after another, until one is damaged or large. To start Python and import the libraries
takes far longer than a read, so a launcher that has done both forks each child. Where there is no fork, the
launcher is the child. The file and the answer pass through a folder. The reply to a task is one line: 0 from
a child that reads on, or else its exit status.

`multiprocessing` would not do: it runs the caller's script again in each child.
"""

import atexit
import faulthandler
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO, TypeVar, cast

from bearingdx.core.errors import BearingdxError, Unavailable
from bearingdx.readers.limits import MAX_UNPACKED_BYTES, needs_room
from bearingdx.resource_limits import limit_resources

Result = TypeVar("Result")

_CPU_S, _BYTES_A_CPU_SECOND, _WAIT_PER_CPU_S = 10, 2**21, 10
_LIBRARIES_BYTES, _LARGE_BYTES = 2**30, 2**24
_CRASHED, _NO_SPACE, _KILLED, _TERMINATED = 1, 75, -9, -15
_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "HDF5_PLUGIN_PRELOAD": "::", "ARROW_DEFAULT_MEMORY_POOL": "system"}

_idle: list["subprocess.Popen[bytes]"] = []
_launchers = threading.BoundedSemaphore(4)


class Crashed(Exception):
    """The child died, or passed its time limit."""


@dataclass(frozen=True)
class _Task:
    work: Callable[[BinaryIO], Any]
    imports: str
    folder: Path
    cpu_s: int
    wait_s: float
    memory_bytes: int


def run_isolated(work: Callable[[BinaryIO], Result], file: BinaryIO, imports: str, room_bytes: int) -> Result:
    """`work(file)`, with its result or its error. The launcher imports `imports` for all later children."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with Path(folder, "file").open("wb") as copy:
            shutil.copyfileobj(file, copy)
            cpu_s = _CPU_S + max(copy.tell(), room_bytes // 32) // _BYTES_A_CPU_SECOND
        memory_bytes = _LIBRARIES_BYTES + 3 * room_bytes
        with _launchers:
            status = _launch(_Task(work, imports, Path(folder), cpu_s, cpu_s * _WAIT_PER_CPU_S, memory_bytes))
        if status in (_NO_SPACE, _KILLED, _TERMINATED):
            raise Unavailable("The service ran out of memory or disk space as it read the file. Try again.")
        if status != 0:
            raise Crashed
        with Path(folder, "answer").open("rb") as answered:
            answer = pickle.load(
                answered
            )  # Our own child wrote it, and it holds nothing of the file's making.
    if isinstance(answer, BearingdxError):
        raise answer
    return cast(Result, answer)


def _launch(task: _Task) -> int:
    launcher, reply = _launcher(), b""
    assert launcher.stdin
    assert launcher.stdout
    try:
        with suppress(OSError):  # It has ended. Windows says so with EINVAL.
            pickle.dump(task, launcher.stdin)
            launcher.stdin.flush()
            reply = launcher.stdout.readline()
    finally:
        # A child that a signal ended may have been idle, and the true reply would then be one behind.
        if b"stays" in reply and not reply.startswith(b"-"):
            _idle.append(launcher)
        else:
            _end(launcher)
    if reply:
        return int(reply.split()[0])
    return _KILLED if hasattr(os, "fork") else _CRASHED


def _launcher() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (launcher := _idle.pop()).poll() is not None:
            _end(launcher)
        return launcher
    command = [sys.executable, "-P", "-c", f"from {__name__} import be_the_launcher; be_the_launcher()"]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | _SETTINGS
    )


def _end(launcher: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), launcher:
        launcher.kill()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Two processes must not share one.


def be_the_launcher() -> None:
    """Until its input closes."""
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not pass for a reply.

    def be_the_child(task: _Task) -> int:
        while (status := _answer(task)) is None:
            os.write(replies, b"0 stays\n")
            task = pickle.load(sys.stdin.buffer)
        return status

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        task = pickle.load(sys.stdin.buffer)
        resolve_name(task.imports)
        if not hasattr(os, "fork"):
            os.write(replies, b"%d ends\n" % be_the_child(task))
        elif child := os.fork():
            os.write(replies, b"%d stays\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        else:
            try:
                os._exit(be_the_child(task))
            finally:
                os._exit(_CRASHED)


def _answer(task: _Task) -> int | None:
    """An exit status; or None, to read on. A damaged file may have left its library in any state."""
    given, answered = task.folder / "file", task.folder / "answer"
    limit_resources(task.cpu_s + round(time.process_time()), task.memory_bytes)
    if given.stat().st_size >= _LARGE_BYTES and hasattr(os, "nice"):
        os.nice(10)  # On a full machine, other callers' short requests go first.
    faulthandler.dump_traceback_later(task.wait_s, exit=True)
    try:
        with given.open("rb") as file:
            answer = task.work(file)
    except MemoryError:
        answer = needs_room(MAX_UNPACKED_BYTES)
    except BearingdxError as error:
        answer = error
    faulthandler.cancel_dump_traceback_later()
    try:
        with answered.open("wb") as output:
            pickle.dump(answer, output, protocol=5)  # This protocol writes arrays without copying them.
    except OSError:
        return _NO_SPACE
    is_large = given.stat().st_size + answered.stat().st_size >= _LARGE_BYTES
    return 0 if is_large or isinstance(answer, BearingdxError) else None
