"""Times, as callers give them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

CLOCK_ERROR = timedelta(days=1)

_SPACE_FOR_PLUS = re.compile(r"(?<=:\d\d)([.,]\d+)? (\d\d:?\d\d)$")
_EXAMPLE = "such as 2025-03-01T14:30:00+01:00 or 2025-03-01T13:30:00Z"


def _restore_plus(value: object) -> object:
    """In a query, a plus that was not escaped arrives as a space."""
    return _SPACE_FOR_PLUS.sub(r"\1+\2", value) if isinstance(value, str) else value


def _in_utc(time: datetime) -> datetime:
    if time.tzinfo is None:
        raise ValueError(f"a time needs its offset from UTC, {_EXAMPLE}")
    if not 1970 < time.year < 9000:
        raise ValueError(f"the year {time.year} cannot be right; give a time {_EXAMPLE}")
    return time.astimezone(UTC)


def _not_ahead(time: datetime) -> datetime:
    """One from a wrong clock would stay its asset's latest, and hide every true one after it."""
    if time > datetime.now(UTC) + CLOCK_ERROR:
        raise ValueError("the time is over a day ahead; check the logger's clock and time zone")
    return time


Time = Annotated[datetime, BeforeValidator(_restore_plus), AfterValidator(_in_utc)]
PastTime = Annotated[Time, AfterValidator(_not_ahead)]
