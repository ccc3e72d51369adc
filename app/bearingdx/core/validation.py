"""Pydantic's errors, in plain words."""

import json
from collections.abc import Mapping
from typing import Any

_REQUIREMENTS = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "enum": "{expected}",
    "string_too_long": "at most {max_length} characters long",
    "string_too_short": "at least {min_length} characters long",
    "string_unicode": "valid Unicode text",
    "too_long": "a list of at most {max_length}",
    "too_short": "a list of at least {min_length}",
    "timezone_aware": "a time with its offset from UTC, such as 2025-03-03T09:00:00+01:00",
}
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "datetime": "a time such as 2025-03-03T09:00:00+01:00",
    **dict.fromkeys(("list", "tuple", "set"), "a list"),
    **dict.fromkeys(("dict", "model", "dataclass"), "a JSON object"),
}
"""By the first word of an error's type, as in `int_parsing` and `int_type`."""


def explain(field: str, error: Mapping[str, Any]) -> str:
    """A sentence that starts with `field`, for one of a `ValidationError`'s errors."""
    match error["type"]:
        case "missing":
            return f"{field} is missing."
        case "extra_forbidden":
            return f"{field} is not a known field. Use: {', '.join(expected(error))}."
        case "too_long" | "too_short":
            return f"{field} must be {_requirement(error)}, but has {len(error['input'])} items."
    if needed := _requirement(error):
        return f"{field} must be {needed}, but is {brief(error['input'], quoted=True)}."
    return f"{field}: {_own_words(error)}."


def expected(error: Mapping[str, Any]) -> str | list[str]:
    if error["type"] == "extra_forbidden":
        return list(error["ctx"]["known"])
    return _requirement(error) or ("a value" if error["type"] == "missing" else _own_words(error))


def brief(value: object, *, quoted: bool = False) -> str:
    """A value in a few characters. Lists and objects are only named, since they may hold a signal."""
    named: dict[type, str] = {list: "a list", dict: "an object", bytes: "a body of another type"}
    if isinstance(value, str):
        return repr(value[:40] + "..." * (len(value) > 40)) if quoted else value[:80]
    return named.get(type(value)) or json.dumps(value, default=str)[:80]


def _requirement(error: Mapping[str, Any]) -> str | None:
    """None for an error of one of our own validators, which says it in its own words."""
    kind: str = error["type"]
    if kind in _REQUIREMENTS:
        limits = {name: _number(value) for name, value in error.get("ctx", {}).items()}
        return _REQUIREMENTS[kind].format_map(limits)
    return "text" if kind == "string_type" else _KINDS.get(kind.partition("_")[0])


def _own_words(error: Mapping[str, Any]) -> str:
    message: str = error["msg"]
    return message.removeprefix("Value error, ").removesuffix(".")


def _number(value: object) -> object:
    return f"{value:,.15g}" if isinstance(value, int | float) else value
