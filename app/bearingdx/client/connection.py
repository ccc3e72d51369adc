"""What all of the client's calls share: the key, paths, pages, recordings and errors."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar
from urllib.parse import quote

import httpx
from numpy.typing import ArrayLike
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from bearingdx.core.errors import BearingdxError, InvalidInput, Unavailable
from bearingdx.core.recording import Recording, Signal, as_signal
from bearingdx.schemas.base import Page, Problem
from bearingdx.schemas.statuses import STATUSES

DEFAULT_URL = "http://127.0.0.1:8000"

File = os.PathLike[str] | str
Source = Recording | ArrayLike | File
"""A recording, its samples, or the path of a file, which the service reads."""

Answer = TypeVar("Answer", bound=BaseModel)

_CHECK_URL = "Check the URL, and that the service is running."
_KINDS = {status: kind for kind, status in STATUSES.items()}


class About(TypedDict, total=False):
    """What may be said of any recording. Each goes before what a file or a `Recording` says itself."""

    sample_rate_hz: float | None
    rpm: float | None
    channel: str | int | None
    unit: str | None


class Connection:
    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout_s: float = 120, **options: Any
    ) -> None:
        """By default, `url` is BEARINGDX_URL or else this host's, and `key` is BEARINGDX_API_KEY.

        `options` go to `httpx.Client`, such as `verify`.
        """
        url = url or os.environ.get("BEARINGDX_URL") or DEFAULT_URL
        key = (os.environ.get("BEARINGDX_API_KEY", "") if key is None else key).strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidInput("The key has characters that no key has. Copy it again.", field="key")
        try:
            base_url = httpx.URL(url)
            if base_url.scheme not in ("http", "https") or not base_url.host:
                raise httpx.InvalidURL("it must start with http:// or https://, and a host")
            if not 0 <= (base_url.port or 0) < 2**16:  # The resolver would wrap it round to another.
                raise httpx.InvalidURL(f"there is no port {base_url.port}")
        except httpx.InvalidURL as error:
            raise InvalidInput(f"The service's URL cannot be used: {error}.", field="url") from None
        self._address = base_url.netloc.decode()
        self._http = httpx.Client(base_url=base_url, timeout=timeout_s, **options)
        if key:
            self._http.headers["Authorization"] = f"Bearer {key}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _get(self, answer: type[Answer], /, *path: object, **params: Any) -> Answer:
        return self._ask(answer, "GET", path, params=given(params))

    def _list(self, item: type[Answer], /, *path: object, **filters: Any) -> list[Answer]:
        items: list[Answer] = []
        while True:
            page = self._get(Page[item], *path, **filters, limit=1000, offset=len(items))  # type: ignore[valid-type]
            items += page.items
            if not page.items or len(items) >= page.total:
                return items

    def _post(self, answer: type[Answer], /, *path: object, **body: Any) -> Answer:
        return self._ask(answer, "POST", path, json=to_jsonable_python(given(body)))

    def _patch(self, answer: type[Answer], /, *path: object, **body: Any) -> Answer:
        return self._ask(answer, "PATCH", path, json=to_jsonable_python(body))

    def _delete(self, *path: object, **params: Any) -> None:
        with self._response("DELETE", path, params=params) as response:
            response.read()  # so that the connection can be used again

    def _send(self, answer: type[Answer], source: Source, /, *path: object, **fields: Any) -> Answer:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                return self._ask(answer, "POST", path, params=given(fields), files={"file": file})
        recording = source if isinstance(source, Recording) else Recording(_samples(source))
        params = given({name: getattr(recording, name) for name in About.__annotations__}) | given(fields)
        samples = recording.signal.astype("<f4", copy=False).tobytes()
        headers = {"Content-Type": "application/octet-stream"}
        return self._ask(answer, "POST", path, params=params, content=samples, headers=headers)

    def _download(self, file: File, /, *path: object, **params: Any) -> None:
        """Streamed beside the file and then moved into place, so that a broken download leaves no file."""
        partial = Path(f"{os.fspath(file)}.partial")
        try:
            with self._response("GET", path, params=given(params)) as response, partial.open("wb") as output:
                output.writelines(response.iter_bytes())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def _ask(self, answer: type[Answer], method: str, path: Sequence[object], **request: Any) -> Answer:
        try:
            with self._response(method, path, **request) as response:
                return answer.model_validate_json(response.read())
        except ValidationError as error:
            raise BearingdxError(
                f"The answer from {self._address} is not one that this release of bearingdx gives. "
                "Check the URL, and whether a proxy wants you to sign in."
            ) from error

    @contextmanager
    def _response(self, method: str, path: Sequence[object], **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, "".join(map(_path_part, path)), **request) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            advice = _CHECK_URL
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "To trust a private certificate, set SSL_CERT_FILE to its authority's PEM file."
            raise Unavailable(f"No answer from {self._address} ({error}). {advice}") from error


def _samples(source: ArrayLike) -> Signal:
    try:
        return as_signal(source)
    except (TypeError, ValueError):
        raise InvalidInput(
            f"This {type(source).__name__} is not a recording. Give an array, a Recording or a path.",
            field="signal",
        ) from None


def _refusal(response: httpx.Response) -> BearingdxError:
    # A proxy in front of the service answers with pages of its own.
    status = response.status_code
    advice = "Raise its limit on bodies." if status == 413 else _CHECK_URL
    detail = f"A proxy or another server answered {status} {response.reason_phrase}. {advice}"
    problem = Problem(title="", status=status, detail=detail)
    with suppress(ValidationError):
        problem = Problem.model_validate_json(response.read())
    kind = Unavailable if status in (408, 502, 504) else _KINDS.get(status, BearingdxError)
    return kind(problem.detail, field=problem.field, got=problem.got, expected=problem.expected)


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in fields.items()
        if value is not None
    }


def _path_part(part: object) -> str:
    """A job or an alert stands for its id. The name `..` is escaped, or it would lead to another call."""
    text = part.isoformat() if isinstance(part, datetime) else str(getattr(part, "id", part))
    return "/" + (quote(text, safe="") if text.strip(".") else text.replace(".", "%2E"))
