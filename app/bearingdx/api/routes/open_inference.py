"""/v2: the Open Inference Protocol's REST calls, for models and conditions alike."""

from importlib.metadata import version as installed_version
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response

from bearingdx.api import tensors
from bearingdx.api.dependencies import TheService, service_of
from bearingdx.api.direct import DirectRoute
from bearingdx.api.middleware import header, read_body
from bearingdx.api.recordings import validated
from bearingdx.api.routes import health
from bearingdx.callers import current_caller
from bearingdx.core.bundle import DEFAULT_MODEL
from bearingdx.core.errors import NotFound
from bearingdx.core.recording import Signal
from bearingdx.schemas.operations import Liveness
from bearingdx.schemas.recordings import EvidenceFields
from bearingdx.services.diagnose import diagnose
from bearingdx.serving.service import Service
from bearingdx.store.routes import Route

_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
_REFUSED = {
    "description": "The call failed. `error` says why.",
    "content": {"application/json": {"schema": _ERROR}},
}
_MODEL, _VERSION = "/v2/models/{model}", "/v2/models/{model}/versions/{version}"
INFER_PATHS = (f"{_MODEL}/infer", f"{_VERSION}/infer")

router = APIRouter(tags=["open inference protocol"], responses={"4XX": _REFUSED, 503: _REFUSED})

Name = Annotated[str, Path(description="A model or a condition.", examples=[DEFAULT_MODEL])]


async def infer(request: Request) -> Response:
    """Diagnose each row of the tensor `windows` as a recording of its own. Nothing is stored."""
    service = await service_of(request)
    asked, rows = await _receive(request, service)
    fields = validated(EvidenceFields, request, asked.fields)
    name = request.path_params["model"]
    route = await _route(service, name, request.path_params.get("version"))
    classes = len((await service.classifier(route)).description.classes)
    diagnoses = await diagnose(service, route, [fields.recording(row) for row in rows], fields.bearing)
    head = {"model_name": name, "id": current_caller().request_id if asked.id is None else asked.id}
    if version := _version_of(route):
        head["model_version"] = version
    return await service.workload.run(
        lambda: tensors.encode(head, diagnoses, classes, asked.outputs), 0, slow=len(diagnoses) > 64
    )


router.add_api_route(INFER_PATHS[0], infer, methods=["POST"], route_class_override=DirectRoute)
router.add_api_route(
    INFER_PATHS[1], infer, methods=["POST"], route_class_override=DirectRoute, operation_id="infer_version"
)


@router.get("/v2")
async def server_metadata() -> dict[str, Any]:
    version = installed_version("bearingdx")
    return {"name": "bearingdx", "version": version, "extensions": ["binary_tensor_data"]}


@router.get("/v2/health/live")
async def server_live() -> dict[str, Any]:
    """The same check as `/health/live`."""
    return {"live": True, **dict(Liveness())}


@router.get("/v2/health/ready")
async def server_ready(service: TheService) -> dict[str, bool]:
    """The same check as `/health/ready`."""
    await health.ready(service)
    return {"live": True, "ready": True}


@router.get(_MODEL)
async def model_metadata(service: TheService, model: Name) -> dict[str, Any]:
    return await _metadata(service, model, None)


@router.get(_VERSION)
async def version_metadata(service: TheService, model: Name, version: str) -> dict[str, Any]:
    return await _metadata(service, model, version)


@router.get(f"{_MODEL}/ready")
async def model_ready(service: TheService, model: Name) -> dict[str, Any]:
    """200 once the model is loaded. The call loads it if need be."""
    await _metadata(service, model, None)
    return {"name": model, "ready": True}


@router.get(f"{_VERSION}/ready")
async def version_ready(service: TheService, model: Name, version: str) -> dict[str, Any]:
    await _metadata(service, model, version)
    return {"name": model, "ready": True}


async def _receive(request: Request, service: Service) -> tuple[tensors.Header, list[Signal]]:
    settings, header_length = service.store.settings, header(request.scope, tensors.HEADER_LENGTH.encode())
    encoding = (header(request.scope, b"content-encoding") or "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise HTTPException(415, f"Content-Encoding is {encoding[:40]}. Use gzip, deflate or none.")
    most_bytes = settings.max_json_bytes
    if header_length is not None:
        most_bytes = min(settings.max_file_bytes, tensors.MAX_BINARY_BYTES)
    body = sent = await read_body(request, most_bytes, "Send the tensor as binary, or in parts.")
    if encoding != "identity":
        body = await service.workload.run(lambda: tensors.inflate(sent, most_bytes), len(sent), slow=True)
    return await service.workload.run(
        lambda: tensors.decode(body, header_length, settings.max_json_bytes), len(body)
    )


async def _route(service: Service, name: str, version: str | None) -> Route:
    route = await service.route_named(name)
    if version not in (None, serving := _version_of(route)):
        active = f"Version {serving} is" if serving else "No version is"
        raise NotFound(f"Version {version!r:.40} of {name!r} is not active. {active}. Leave the version out.")
    return route


def _version_of(route: Route) -> str | None:
    """A model never changes, so it has the one version that clients of other servers expect."""
    if route.condition is None:
        return "1"
    return None if route.version is None else str(route.version)


async def _metadata(service: Service, name: str, version: str | None) -> dict[str, Any]:
    route = await _route(service, name, version)
    description = (await service.classifier(route)).description
    points = description.framing.points_needed(route.sample_rate_hz or description.sample_rate_hz)
    return {
        "name": name,
        "versions": [serving] if (serving := _version_of(route)) else [],
        "platform": "onnx_onnxv1",
        "inputs": [{"name": tensors.INPUT, "datatype": "FP32", "shape": [-1, points]}],
        "outputs": [
            {"name": "probabilities", "datatype": "FP32", "shape": [-1, len(description.classes)]},
            *({"name": each, "datatype": "BYTES", "shape": [-1]} for each in tensors.TEXTS),
        ],
    }
