import io

import httpx
import pytest

from bearingdx.client import Client
from bearingdx.core.errors import InvalidInput, TooLarge, Unavailable


def client_of(handler):
    return Client("https://dx.example", transport=httpx.MockTransport(handler), trust_env=False)


@pytest.mark.parametrize(
    "source", [b"\x00\x00\x80?" * 1000, io.BytesIO(b"1"), ["a.wav", "b.wav"]], ids=["bytes", "file", "paths"]
)
def test_what_is_no_recording_is_refused_in_a_few_words(source):
    with pytest.raises(InvalidInput, match=r"^This \w+ is not a recording\. Give .{,60}$"):
        client_of(pytest.fail).diagnose(source)


@pytest.mark.parametrize(
    ("status", "kind", "advice"), [(413, TooLarge, "Raise its limit"), (502, Unavailable, "is running")]
)
def test_a_proxys_own_refusal_is_said_to_be_the_proxys(status, kind, advice):
    with pytest.raises(kind, match=f"A proxy .*{advice}"):
        client_of(lambda _: httpx.Response(status, html="<h1>nginx</h1>")).models()
