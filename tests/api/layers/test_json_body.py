"""A long body is parsed in pieces, and must mean what it would if parsed whole."""

import json

import numpy as np
import pytest

from bearingdx.api.json_body import JsonBody
from bearingdx.core.errors import InvalidInput

SAMPLES = [*np.random.default_rng(0).standard_normal(30_000).tolist(), 0, 1, -7, 1e-300]
LIST = json.dumps(SAMPLES)


@pytest.mark.parametrize("indent", [None, 2])
def test_long_lists_are_read_apart_from_the_rest(indent):
    rows = [SAMPLES, SAMPLES[:5], SAMPLES[:2048], SAMPLES[::-1]]
    body = JsonBody(json.dumps({"note": "] [1", "rows": rows, "rpm": 5}, indent=indent).encode())
    assert [body.numbers(row, "rows").tolist() for row in body.document["rows"]] == rows
    assert [len(row) for row in body.document["rows"]] == [1, 5, 1, 1]
    assert (body.document["note"], body.document["rpm"]) == ("] [1", 5)


def test_a_list_within_a_text_stays_text():
    assert JsonBody(json.dumps({"note": LIST}).encode()).document == {"note": LIST}


@pytest.mark.parametrize("stranger", [True, False, None, "1", [1.5], {}])
@pytest.mark.parametrize("position", [3, 29_000])
def test_what_is_no_number_is_found_wherever_it_is(stranger, position):
    body = JsonBody(json.dumps([*SAMPLES[:position], stranger, *SAMPLES[position:]]).encode())
    with pytest.raises(InvalidInput, match=f"position {position} "):
        body.numbers(body.document, "signal")


@pytest.mark.parametrize(
    "ending", [",]", f"{' ' * 2**17},]", f"{' ' * 2**17},{' ' * 2**17},1]", "]]", ""], ids=len
)
def test_a_stray_comma_or_bracket_is_refused_even_where_a_piece_ends(ending):
    with pytest.raises(InvalidInput, match="not valid JSON"):
        JsonBody((LIST[:-1] + ending).encode())
