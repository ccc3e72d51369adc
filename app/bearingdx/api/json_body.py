"""A JSON body that is mostly samples."""

import json
import secrets
import struct
import time
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import check_length
from bearingdx.core.validation import brief

Numbers = NDArray[np.float64]

_WHOLE_BYTES = 2**18
_PIECE_BYTES = 2**16
_LONG_LIST_BYTES = 2**12


class JsonBody:
    """Read lists of samples out of `document` with `numbers`.

    A parser holds the interpreter until it is done, and makes an object of each sample. So the long lists of
    a long body are parsed in pieces, and `document` holds only a token in each one's place.
    """

    def __init__(self, body: bytes) -> None:
        self._lists: dict[str, Numbers] = {}
        self.document: Any
        try:
            self.document = orjson.loads(body if len(body) <= _WHOLE_BYTES else self._without_lists(body))
        except orjson.JSONDecodeError:
            # Python's own parser takes NaN and Infinity, so the refusal can say which sample it is.
            try:
                self.document = json.loads(body)
            except (ValueError, RecursionError) as error:
                raise InvalidInput(f"The body is not valid JSON: {error}.", field="body") from None

    def numbers(self, samples: list[Any], field: str) -> Numbers:
        if len(samples) == 1 and isinstance(samples[0], str) and samples[0] in self._lists:
            return self._lists[samples[0]]
        check_length(len(samples))
        return _as_numbers(samples, field)

    def _without_lists(self, body: bytes) -> bytes:
        kept, done, end = [], 0, 0
        while (end := body.find(b"]", (after := end) + _LONG_LIST_BYTES)) > 0:
            start = body.rfind(b"[", after, end) + 1
            if start and (numbers := _in_pieces(body, start, end)) is not None:
                token = secrets.token_hex(8)
                self._lists[token] = numbers
                kept += [body[done:start], orjson.dumps(token)]
                done = end
        return b"".join([*kept, body[done:]])


def _in_pieces(body: bytes, start: int, end: int) -> Numbers | None:
    """None unless all from `start` to `end` is numbers, with commas between."""
    pieces = []
    while start <= end:
        comma = body.find(b",", start + _PIECE_BYTES, end)
        stop = end if comma < 0 else comma
        try:
            pieces.append(_as_numbers(orjson.loads(b"[%b]" % body[start:stop]) or [None], ""))
        except (orjson.JSONDecodeError, InvalidInput):
            return None
        start = stop + 1
        time.sleep(0)  # Lets the event loop's thread have the interpreter.
    return np.concatenate(pieces)


def _as_numbers(samples: list[Any], field: str) -> Numbers:
    # Packing refuses all but numbers and booleans, many times faster than a look at each sample.
    try:
        numbers = np.frombuffer(struct.pack(f"{len(samples)}d", *samples))
    except struct.error:
        _check_each(samples, field)
        raise
    if np.count_nonzero((numbers == 0) | (numbers == 1)) and bool in set(map(type, samples)):
        _check_each(samples, field)
    return numbers


def _check_each(samples: list[Any], field: str) -> None:
    for position, sample in enumerate(samples):
        if type(sample) is not float and not (type(sample) is int and sample.bit_length() <= 128):
            raise InvalidInput(
                f"The sample at position {position} (counted from 0) is {brief(sample, quoted=True)}, not a "
                "finite number. Send one channel, as a flat list of numbers.",
                field=f"{field}[{position}]",
                got=brief(sample),
                expected="a finite number",
            )
