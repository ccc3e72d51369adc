"""The base of values that pass between modules and as JSON."""

from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import PydanticCustomError


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Closed(Frozen):
    """An unknown field is refused: were a misspelt rate dropped, the answer would be silently wrong."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="wrap")
    @classmethod
    def _list_known_fields(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """An unknown field is reported alone, since it is the cause of the one that is then missing."""
        try:
            return validate(given)
        except ValidationError as error:
            for each in error.errors():
                if each["type"] == "extra_forbidden" and len(each["loc"]) == 1:
                    kind = PydanticCustomError("extra_forbidden", "Unknown field", {"known": _fields_of(cls)})
                    raise ValidationError.from_exception_data(
                        cls.__name__, [{"type": kind, "loc": each["loc"], "input": each["input"]}]
                    ) from None
            raise


@cache
def _fields_of(model: type[BaseModel]) -> list[str]:
    """As /docs names them."""
    return list(model.model_json_schema()["properties"])
