"""A service that outlives the command that started it, as the demo's does."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bearingdx.core.errors import Unavailable

BEARINGDX = [sys.executable, "-P", "-m", "bearingdx"]
_WITHOUT_A_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # on Windows


class BackgroundService:
    def __init__(self, home: Path) -> None:
        self.home, self.log, self._pid = home, home / "service.log", home / "service.pid"
        # None of the user's settings: simulated alerts must not reach their database or webhook.
        others = {name: value for name, value in os.environ.items() if not name.startswith("BEARINGDX_")}
        self.environment = {**others, "BEARINGDX_HOME": str(home)}

    def start(self, port: int) -> str:
        """Start it on the port, or on a free one where that is taken, and give its URL."""
        self.home.mkdir(parents=True, exist_ok=True)
        self.stop()
        with self.log.open("w") as log:
            service = subprocess.Popen(
                [*BEARINGDX, "serve", "--port", str(port if _is_free(port) else 0)],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=_WITHOUT_A_CONSOLE,
            )
        self._pid.write_text(str(service.pid))
        while not (serving := re.search(r"Serving on (\S+),", self.log.read_text())):
            if service.poll() is not None:
                raise Unavailable(f"The service did not start:\n{self.log.read_text()}")
            time.sleep(0.1)
        return serving[1]

    def stop(self) -> bool:
        """False where it was not running."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            service = psutil.Process(int(self._pid.read_text()))
            # The pid file outlasts its service, so another program may have that number by now.
            if "serve" in service.cmdline() and service.environ().get("BEARINGDX_HOME") == str(self.home):
                with suppress(psutil.NoSuchProcess):
                    service.terminate()
                    while service.is_running() and service.status() != psutil.STATUS_ZOMBIE:
                        time.sleep(0.05)
                return True
        return False


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False
