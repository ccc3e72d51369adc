"""The files through which several API processes behind one port add up their metrics."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_PREFIX = "bearingdx-metrics-"
_FILE = re.compile(r"[a-z_]+_\d+\.db")
_ROOM_BYTES = {"counter": 2**18, "histogram": 2**20}
"""For every status of 100 models, and for 400 pairs of a call and a code."""


@contextmanager
def shared_folder() -> Iterator[None]:
    """For the processes that start in the block. It clears away the folders of services that were killed."""
    for left in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _held(left):
            # An empty one may be so new that its service does not hold it yet. Other files are a person's.
            if (files := list(left.iterdir())) and all(_FILE.fullmatch(each.name) for each in files):
                shutil.rmtree(left)
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, _held(Path(folder), wait=True):
        os.environ[FOLDER_VARIABLE] = folder
        yield


def reserve_room() -> None:
    """The library would map sparse files, and a write to one of those on a full disk kills the process."""
    for kind, size in _ROOM_BYTES.items():
        with Path(os.environ[FOLDER_VARIABLE], f"{kind}_{os.getpid()}.db").open("ab") as file:
            file.write(bytes(max(0, size - file.tell())))


@contextmanager
def _held(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """A lock that ends with its process, however that ends."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
