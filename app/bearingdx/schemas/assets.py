"""What the calls on assets and alerts take. `monitoring` has most of what they give."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, StrictBool

from bearingdx.core.bearing import Bearing
from bearingdx.schemas.base import Incoming, Page, Rate, Speed, Text
from bearingdx.schemas.monitoring import AlertState, Asset, MachineClass

_NO_NUL = r"^[^\x00]*$"
"""Postgres cannot hold that character."""
_Line = Annotated[str, Field(max_length=200, pattern=_NO_NUL)]
_Note = Annotated[str, Field(max_length=4000, pattern=_NO_NUL)]


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | int) else value


def _machine_class(value: Any) -> Any:
    """A group and a support in any spelling: `Group 2, rigid`, or `{"group": 2, "support": "rigid"}`."""
    words = re.findall(r"\d+|rigid|flexible", str(value)[:100].casefold())
    return "group{}-{}".format(*sorted(words)) if len(words) == 2 else value


class AssetSettings(Incoming):
    """The defaults for an asset's measurements. In a change, a field left out stays, and null clears it."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"bearing": "6205"}]})

    description: _Line | None = None
    machine: _Line | None = None
    """The name of the machine, which its assets share. The same rule holds for it as for `id`."""
    machine_class: Annotated[MachineClass | None, BeforeValidator(_machine_class)] = None
    """The group and the support of ISO 20816-3. If left out: the most lenient, `group1-flexible`."""
    rpm: Speed | None = None
    """The usual or nameplate speed."""
    rpm_min: Speed | None = None
    """With `rpm_max`, for a variable speed: it lies between them, and is found in each recording."""
    rpm_max: Speed | None = None
    sample_rate_hz: Rate | None = None
    bearing: Bearing | None = None
    conditions: Annotated[
        list[Text],
        Field(max_length=32, validation_alias=AliasChoices("condition", "conditions")),
        BeforeValidator(_listed, json_schema_input_type=Text | list[Text] | None),
    ] = Field(default_factory=list)
    """A condition or, for a variable speed, a list of them, of which the nearest by rpm answers."""
    model: Text | None = None
    """The model that answers where it has no condition. With neither, a shipped model does."""
    channel: _Line | None = None
    """Which channel to read from files that have several."""
    unit: _Line | None = None


class AssetChange(AssetSettings):
    seen: AssetSettings | None = None
    """Settings as the caller last saw them. The change is refused with 409 where one of them differs now."""


class NewAsset(AssetSettings):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"id": "P-101 DE", "rpm": 1200, "sample_rate_hz": 12000, "bearing": "6205"}]
        }
    )

    id: Text
    """Up to 100 printable characters, with no slash."""


class AssetPage(Page[Asset]):
    counts: dict[str, int]
    """Of all assets, searched for or not: those with an unclosed `alert`, the rest by status or `new`."""


class Seen(Incoming):
    """An alert as the caller last saw it. Only the fields that are given are compared."""

    state: AlertState | None = None
    found: _Line | None = None
    note: _Note | None = None


class Acknowledgement(Incoming):
    note: _Note | None = None
    """An empty text removes the note. Null leaves it."""
    seen: Seen | None = None
    """With this, the call is refused with 409 where someone else has changed the alert meanwhile."""


class Closing(Acknowledgement):
    model_config = ConfigDict(json_schema_extra={"examples": [{"found": "outer", "reset_baseline": True}]})

    found: Annotated[_Line | None, Field(validation_alias=AliasChoices("found", "label"))] = None
    """What was really found. A class of the model, a part or `normal` makes a labelled upload.

    An empty text removes the finding. Null leaves it.
    """
    condition: Text | None = None
    """Where the upload goes, if not to the condition that answered."""
    reset_baseline: StrictBool = False
    """Learn the baseline anew: after a repair, or where the change is the new normal."""
