"""What all schemas are made of."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticKnownError

from bearingdx.core.frozen import Closed, Frozen
from bearingdx.core.recording import MAX_RPM, MAX_SAMPLE_RATE_HZ

Item = TypeVar("Item")


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticKnownError("float_type")
    return value


NUMBER = BeforeValidator(_no_boolean)
Text = Annotated[str, Field(max_length=200)]
Rate = Annotated[float, Field(gt=0, le=MAX_SAMPLE_RATE_HZ), NUMBER]
Speed = Annotated[float, Field(ge=1, le=MAX_RPM), NUMBER]


class Incoming(Closed):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    def given(self) -> dict[str, Any]:
        """The settings that were not left out."""
        return {name: value for name, value in self if name in self.model_fields_set - {"id", "seen"}}


class Outgoing(Frozen):
    model_config = ConfigDict(from_attributes=True)


class Page(Outgoing, Generic[Item]):
    items: list[Item]
    total: int
    """How many there are on all pages together."""


class Problem(Frozen):
    """An error, as an RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause and, where there is one, the fix."""
    field: str | None = None
    """The input at fault."""
    got: Any = None
    """What was sent, shortened. Never a signal."""
    expected: Any = None
    """What would be accepted, in words or as a list of choices."""
