"""The commands that run the service: `serve`, `worker` and `demo`.

They import the service late, since NumPy sizes its thread pool when it is first imported.
"""

import logging
import os
import signal
import sys
import threading
from contextlib import ExitStack
from logging.config import dictConfig
from pathlib import Path
from typing import Annotated

import typer

from bearingdx import logs
from bearingdx.core.errors import Unavailable
from bearingdx.settings import load_settings
from bearingdx.threads import keep_heap_small, limit_pools

_CANNOT_TRAIN = "This install cannot train, because it lacks the `train` extra."
_STRAGGLERS_S = 2

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, typer.Option(help="Where to listen. Off loopback, calls need a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes answer requests.")] = 1,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave jobs to `bearingdx worker`.")] = False,
) -> None:
    """Run the REST service, and a worker for its jobs."""
    _become_a_service()
    from bearingdx.api import access, server
    from bearingdx.jobs.child import can_train
    from bearingdx.jobs.queue import migrate_queue
    from bearingdx.store import keys
    from bearingdx.store.catalog.bundles import prune_cache
    from bearingdx.store.opening import open_store

    with server.listen(host, port) as listener, open_store() as store, ExitStack() as running:
        running.push(_leave_stragglers)
        server.check_tls(store.settings)
        exposed = not access.is_loopback(listener.getsockname()[0])
        if (exposed or store.settings.allowed_hosts) and (key_file := keys.add_first(store)):
            log.info("Calls need an API key. One with the scope manage is in %s.", key_file)
        prune_cache(store)
        if not no_worker and (can_train() or store.settings.webhook_url):
            from bearingdx.jobs.worker import Worker

            running.enter_context(Worker(store))
        elif store.settings.webhook_url:
            migrate_queue(store)
        if not no_worker and not can_train():
            log.info("%s Jobs need a `bearingdx worker` that has it.", _CANNOT_TRAIN)
        log.info("Serving on %s, with its calls at /docs.", server.url_of(listener, store.settings))
        server.run(listener, store, workers, exposed)


def worker(
    check: Annotated[bool, typer.Option("--check", help="Only check that one runs on this host.")] = False,
) -> None:
    """Run a worker alone. It needs only the database, so it can be on any host."""
    if check:
        _check_worker()
        return
    _become_a_service()
    from bearingdx.jobs.child import can_train
    from bearingdx.jobs.worker import Worker
    from bearingdx.store.catalog.bundles import prune_cache
    from bearingdx.store.opening import open_store

    if not (can_train() or load_settings().webhook_url):
        raise Unavailable(_CANNOT_TRAIN)
    with open_store() as store, ExitStack() as running:
        running.push(_leave_stragglers)
        running.enter_context(Worker(store))
        prune_cache(store)
        threading.Event().wait()


def demo(
    home: Annotated[Path | None, typer.Option(help="Its state. Default: `demo` in BEARINGDX_HOME.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is taken, a free one is used.")] = 8000,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the service that it left running.")] = False,
) -> None:
    """Walk through a simulated plant, from its register to its work list, and leave the console running."""
    from bearingdx.demo.background import BackgroundService

    service = BackgroundService((home or load_settings().home / "demo").absolute())
    if stop:
        print("The demo's service has stopped." if service.stop() else "The demo's service was not running.")
        return

    from bearingdx.demo.walkthrough import walk_through

    try:
        walk_through(service, port)
    except BaseException:
        service.stop()
        raise


def _check_worker() -> None:
    from bearingdx.store import workers
    from bearingdx.store.database import Store

    with Store(load_settings()) as store, store.read() as session:
        if not workers.alive_on_this_host(session):
            raise Unavailable("No worker is alive on this host.")


def _become_a_service() -> None:
    limit_pools()
    keep_heap_small()
    settings = load_settings()
    dictConfig(logs.configuration(settings.log_format, settings.log_level))
    logging.captureWarnings(True)
    # Unwinding, where the default is to die on the spot, lets the worker hand its job back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _leave_stragglers(ending: type[BaseException] | None, *_: object) -> None:
    """A thread of the queue may wait without end, for a lost database or a job that another has taken."""
    timer = threading.Timer(_STRAGGLERS_S, os._exit, [int(ending not in (None, SystemExit))])
    timer.daemon = True
    timer.start()
