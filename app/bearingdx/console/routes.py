"""The console's files, and the calls for plots that only it needs."""

import mimetypes
import re
from functools import cache
from pathlib import Path

import anyio
import orjson
from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from bearingdx.api.dependencies import OPENS_RECORDINGS, TheService
from bearingdx.api.recordings import JSON, receive
from bearingdx.api.routes.assets import AssetId, MeasuredAt
from bearingdx.console.plots import plots_of
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording, Signal
from bearingdx.core.registry import METHODS
from bearingdx.schemas.diagnosis import Diagnosis
from bearingdx.schemas.recordings import DiagnoseFields
from bearingdx.services.diagnose import diagnose
from bearingdx.serving.service import Service
from bearingdx.store.history.measurements import open_kept

router = APIRouter(include_in_schema=False)

# Windows takes these from its registry, where .js is often text/plain, and a browser would then not run it.
for _suffix, _type in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
    mimetypes.add_type(_type, _suffix)

_PAGES = StaticFiles(directory=Path(__file__).with_name("static"))
_PLOTLY = StaticFiles(packages=[("plotly", "package_data")])  # This finds the package without importing it.
_PLOTLY_SCRIPT = "plotly.min.js"

# Plotly adds its rules through the DOM to style elements that are empty, and this is the hash of no text.
_EMPTY = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY}; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@router.post("/analyse")
async def analyse(service: TheService, request: Request) -> Response:
    """Diagnose a recording as /diagnose does, and add the data of its plots. Nothing is stored."""
    fields, recording = await receive(request, service, DiagnoseFields)
    if fields.asset is not None or fields.measured_at is not None:
        raise InvalidInput(
            "This call stores nothing. Send an asset's measurement to /diagnose.", field="asset"
        )
    route = await service.route(fields.condition, fields.model, len(recording.signal))
    (diagnosis,) = await diagnose(service, route, [recording], fields.bearing)
    return await _with_plots(service, diagnosis, recording.signal)


@router.get("/assets/{asset}/measurements/{measured_at}/plots", dependencies=[OPENS_RECORDINGS])
async def measurement_plots(service: TheService, asset: AssetId, measured_at: MeasuredAt) -> Response:
    """A kept measurement as it was judged, in the form that /analyse gives."""

    def read() -> tuple[Diagnosis, Recording]:
        with service.upkeep.caught_up(asset) as session:
            return open_kept(session, asset, measured_at)

    measurement, recording = await anyio.to_thread.run_sync(read)
    return await _with_plots(service, measurement, recording.signal)


async def _with_plots(service: Service, diagnosis: Diagnosis, signal: Signal) -> Response:
    plots = await service.workload.run(lambda: plots_of(signal, diagnosis), signal.nbytes, slow=True)
    answer = {"diagnosis": diagnosis.model_dump(mode="json"), "plots": plots}
    return Response(orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY), media_type=JSON)


@router.api_route("/", methods=["GET", "HEAD"])
async def console(request: Request) -> Response:
    return await console_file(request, "index.html")


@router.get(f"/console/{_PLOTLY_SCRIPT}")
async def plotly_script(request: Request) -> Response:
    response = await _PLOTLY.get_response(_PLOTLY_SCRIPT, request.scope)
    response.headers.update(_HEADERS | {"Cache-Control": "max-age=86400"})
    return response


@router.get("/console/installed.json")
def installed() -> dict[str, object]:
    """What the pages must know of this install. It is served without a key, so it holds nothing of users'."""
    methods = [{"name": name, "summary": entry.summary} for name, entry in METHODS.items()]
    return {"methods": methods, "map_styles": _map_styles()}


@router.get("/console/{name:path}")
async def console_file(request: Request, name: str) -> Response:
    response = await _PAGES.get_response(name, request.scope)
    response.headers.update(_HEADERS)
    return response


@cache
def _map_styles() -> list[str]:
    """The ids of the inline styles that Plotly adds for its maps, unless the page has elements so named."""
    script = Path(_PLOTLY.lookup_path(_PLOTLY_SCRIPT)[0]).read_bytes()
    return [each.decode() for each in re.findall(rb'getElementById\("([0-9a-f]{64})"\)', script)]
