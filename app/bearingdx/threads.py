"""Keeping threads cheap in a serving process: numeric pools of one, and one heap. Training is left alone."""

import os
import threading
import time
from collections.abc import Callable
from functools import cache

_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_HEAPS = "MALLOC_ARENA_MAX"
_M_ARENA_MAX = -8
_TRIM_S = 10
_set_here: set[str] = set()


def limit_pools() -> None:
    """Call before numpy is imported. A size that the operator has set stays."""
    _set_to_one(*_POOLS)


@cache
def keep_heap_small() -> None:
    """Call before threads start. A number of heaps that the operator has set stays.

    glibc keeps what is freed until it is asked for it. It also gives each thread a heap, and even when asked
    keeps the free end of those: megabytes for each thread that has ever had a long recording.
    """
    import ctypes
    import platform

    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    _set_to_one(_HEAPS)  # For the API processes that this one starts: glibc reads it only at their start.
    if _HEAPS in _set_here:
        libc.mallopt(_M_ARENA_MAX, 1)
    threading.Thread(target=_keep_trimming, args=[libc.malloc_trim], name="trim", daemon=True).start()


def unlimited_environment() -> dict[str, str]:
    """This process's environment as it was before these limits."""
    return {name: value for name, value in os.environ.items() if name not in _set_here}


def _set_to_one(*names: str) -> None:
    _set_here.update(name for name in names if name not in os.environ)
    os.environ.update(dict.fromkeys(_set_here, "1"))


def _keep_trimming(trim: Callable[[int], object]) -> None:
    while True:
        time.sleep(_TRIM_S)
        trim(0)
