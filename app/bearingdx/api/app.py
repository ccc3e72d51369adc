"""The app factory."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from bearingdx.api import openapi, problems
from bearingdx.api.access import Guard
from bearingdx.api.dependencies import refuse_unknown_query
from bearingdx.api.direct import Direct, DirectRoute
from bearingdx.api.middleware import LimitBodies
from bearingdx.api.routes import (
    alerts,
    assets,
    bearings,
    conditions,
    diagnoses,
    health,
    jobs,
    keys,
    machines,
    models,
    open_inference,
    uploads,
    worklist,
)
from bearingdx.api.tracing import Trace
from bearingdx.console import routes as console
from bearingdx.serving.routing import RoutingTable
from bearingdx.serving.service import Service
from bearingdx.store.database import Store
from bearingdx.store.opening import open_store

_ROUTERS = (
    diagnoses,
    open_inference,
    models,
    conditions,
    uploads,
    jobs,
    assets,
    machines,
    worklist,
    alerts,
    bearings,
    keys,
    health,
    console,
)

_DESCRIPTION = """
Diagnoses rolling-bearing faults from vibration, and adapts to a new speed or load without labels.

To monitor a measuring point: create an **asset**, send each recording to **diagnose** with `asset`, and read
the **work list** or the **alerts**.

To adapt a classifier: create a **condition**, **upload** recordings to it, **adapt**, wait for the **job**,
then **diagnose** with `condition`.
"""


def create_app(store: Store | None = None, *, exposed: bool = False) -> ASGIApp:
    """The API on the given store, or else on the one that the environment's settings name.

    `exposed` says that it listens on more than loopback.
    """

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with store or open_store() as opened, RoutingTable(opened) as routing:
            service = Service(opened, routing)
            gc.freeze()  # Or each full collection walks all that was imported, while requests wait.
            with service.upkeep:
                yield {"service": service}

    # It serves the docs page's scripts itself, since plants have no internet.
    app = FastAPIOffline(
        title="bearingdx",
        version=version("bearingdx"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        # Or a DELETE of one upload, its id left empty, would be sent on to delete them all.
        redirect_slashes=False,
        # `Trace` measures requests. FastAPI would look for an OpenTelemetry provider on each.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        dependencies=[Depends(refuse_unknown_query)],
        responses=openapi.ERRORS,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    for module in _ROUTERS:
        app.include_router(module.router)
    direct = [each for module in _ROUTERS for each in module.router.routes if isinstance(each, DirectRoute)]
    problems.install(app)
    generate = app.openapi
    app.openapi = cache(lambda: openapi.complete(generate()))  # type: ignore[method-assign]
    # Around FastAPI, so that the busiest calls pass none of its own layers.
    return Trace(Guard(LimitBodies(Direct(app, direct)), exposed))
