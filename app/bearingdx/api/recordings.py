"""The three ways to send a recording, which meet here in one type."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np
from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.datastructures import QueryParams, UploadFile

from bearingdx.api.json_body import JsonBody
from bearingdx.api.middleware import allow_body, header, read_body
from bearingdx.api.problems import invalid
from bearingdx.core.bearing import parse_bearing
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import MAX_POINTS, Recording, Signal, as_signal
from bearingdx.core.validation import brief
from bearingdx.schemas.base import Incoming
from bearingdx.schemas.recordings import DiagnoseFields, RecordingFields, SignalFields
from bearingdx.serving.service import Service

JSON, BINARY, FORM = "application/json", "application/octet-stream", "multipart/form-data"
_FLOAT32 = np.dtype("<f4")
_START_OF_A_FILE = re.compile(
    rb"RIFF....WAVE|\x93NUMPY|MATLAB|TDSm|PK\x03\x04|[^\x00-\x08\x0e-\x1f]{768}[\s!-~]{256}", re.DOTALL
)
# A float32's last byte holds its sign and most of its exponent.
_ABOVE_1E15, _BELOW_1E_15 = re.compile(rb"[\x59-\x7e\xd9-\xfe]"), re.compile(rb"[\x01-\x26\x81-\xa6]")

Fields = TypeVar("Fields", bound=Incoming)
OfOne = TypeVar("OfOne", bound=RecordingFields)


async def receive(request: Request, service: Service, schema: type[OfOne]) -> tuple[OfOne, Recording]:
    """The request's recording, and its other fields from the query and the body together."""
    settings = service.store.settings
    media_type = (header(request.scope, b"content-type") or "").partition(";")[0].strip().lower()

    if media_type == JSON:
        body = await read_body(request, settings.max_json_bytes, "Send it as float32 or as a file.")
        given, signal = await service.workload.run(lambda: _read_json(body), len(body))
        fields = validated(schema, request, given)
    elif media_type == BINARY:
        fields = validated(schema, request, {})
        most_bytes = min(settings.max_file_bytes, MAX_POINTS * _FLOAT32.itemsize)
        body = await read_body(request, most_bytes, "Send the recording in parts.")
        signal = await service.workload.run(lambda: _read_float32(body), len(body))
    elif media_type == FORM:
        return await _receive_one(request, service, schema)
    else:
        got = media_type[:80] or "missing"
        raise HTTPException(415, f"Content-Type is {got}. Use {JSON}, {BINARY} or {FORM}.")
    return fields, fields.recording(signal)


@asynccontextmanager
async def receive_file(
    request: Request, service: Service, schema: type[Fields]
) -> AsyncIterator[tuple[Fields, UploadFile]]:
    """A form's fields and its file, which is open for the length of the block."""
    most_bytes = service.store.settings.max_file_bytes
    allow_body(request.scope, most_bytes, "Send fewer channels, or the recording in parts.")
    async with request.form(max_files=1, max_fields=32, max_part_size=4096) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise InvalidInput(
                "The form needs a part named `file`, with a file name. With curl: -F file=@recording.csv",
                field="file",
                got=[name[:40] for name in form],
                expected="a file",
            )
        given = _from_text(each for each in form.multi_items() if each[1] is not file)
        yield validated(schema, request, given), file


async def read_channels(
    service: Service, file: UploadFile, fields: SignalFields, channels: Sequence[str | None]
) -> list[Recording | InvalidInput]:
    """Each channel's recording, or why it cannot be read."""
    speeds = fields.rpm_range
    results = await service.workload.read(
        file.file, channels, name=file.filename, sample_rate_hz=fields.sample_rate_hz, rpm=fields.rpm
    )
    return [
        replace(each, unit=fields.unit or each.unit, rpm_range=speeds)
        if isinstance(each, Recording)
        else each
        for each in results
    ]


async def _receive_one(request: Request, service: Service, schema: type[OfOne]) -> tuple[OfOne, Recording]:
    async with receive_file(request, service, schema) as (fields, file):
        channel = fields.channel
        if channel is None and isinstance(fields, DiagnoseFields) and fields.asset is not None:
            channel = (await service.settings_of(fields.asset, fresh=True)).channel
        (result,) = await read_channels(service, file, fields, [channel])
    if isinstance(result, InvalidInput):
        raise result
    return fields, result


def _read_float32(body: bytes) -> Signal:
    # Nearly any bytes pass for float32, so a file sent this way would be diagnosed as if it were samples.
    if _START_OF_A_FILE.match(body):
        raise InvalidInput(
            f"The body is a file, not bare float32 samples. Send it as {FORM}, in a part named `file`.",
            field="signal",
            got="a file",
            expected="little-endian float32",
        )
    if len(body) % _FLOAT32.itemsize:
        raise InvalidInput(
            f"The body has {len(body)} bytes, but float32 samples take 4 each. With curl, use --data-binary.",
            field="signal",
            got=f"{len(body)} bytes",
            expected="a multiple of 4 bytes",
        )
    if _ABOVE_1E15.search(exponents := body[3:512:4]) and _BELOW_1E_15.search(exponents):
        raise InvalidInput(
            "The body is not little-endian float32. It looks like float64, integers or big-endian numbers. "
            "With NumPy, send signal.astype('<f4').tobytes().",
            field="signal",
            got="numbers of another type",
            expected="little-endian float32",
        )
    return as_signal(np.frombuffer(body, _FLOAT32))


def _read_json(body: bytes) -> tuple[dict[str, Any], Signal]:
    parsed = JsonBody(body)
    document = parsed.document
    samples = document.pop("signal", None) if isinstance(document, dict) else None
    if not isinstance(samples, list):
        raise InvalidInput(
            'The body must be an object whose signal is a list of numbers: {"signal": [0.12, -0.07, ...]}.',
            field="signal",
            got="nothing" if samples is None else brief(samples),
            expected="a list of numbers",
        )
    return document, as_signal(parsed.numbers(samples, "signal"))


@lru_cache(maxsize=64)
def _from_query(query: bytes) -> Mapping[str, Any]:
    return _from_text(QueryParams(query).multi_items())


def _from_text(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The fields of a query or a form. An empty one counts as left out, since that is how forms send it."""
    fields: dict[str, Any] = {}
    for name, text in pairs:
        if name in fields:
            raise _given_twice(name)
        if text:
            fields[name] = parse_bearing(text) if name == "bearing" else text
    return fields


def validated(schema: type[Fields], request: Request, body: Mapping[str, Any]) -> Fields:
    """The fields of the request's query and of its body, together."""
    query = request.scope["query_string"]
    return _validated(schema, query, body) if body else cast(Fields, _validated_query(schema, query))


@lru_cache(maxsize=64)
def _validated_query(schema: type[Incoming], query: bytes) -> Incoming:
    """Remembered, since a gateway sends the same one with each recording."""
    return _validated(schema, query, {})


def _validated(schema: type[Fields], query_string: bytes, body: Mapping[str, Any]) -> Fields:
    query = _from_query(query_string)
    if both := query.keys() & body.keys():
        raise _given_twice(min(both))
    try:
        return schema.model_validate({**query, **body})
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _given_twice(name: str) -> InvalidInput:
    return InvalidInput(f"The field {name[:80]!r} was given twice. Give it once.", field=name[:80])
