"""What a file may hold, and how one is refused. Readers check declared sizes before they load anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bearingdx.core.errors import BearingdxError, InvalidInput, TooLarge

MAX_FILE_BYTES = 2**31
MAX_UNPACKED_BYTES = 2**30
"""Ten minutes at 51.2 kHz of three axes and their times, in doubles."""
MAX_CHANNELS = 1024
MAX_VARIABLES = 20_000
MAX_NESTING = 16

room_bytes = ContextVar("room_bytes", default=MAX_UNPACKED_BYTES)
"""How much the file that is being read may unpack to."""


class NeedsRoom(TooLarge):
    """The file is within the limit, but unpacks to `got` bytes, which is more than this read was given."""


def bad_file(message: str) -> InvalidInput:
    return InvalidInput(message, field="file")


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(
            f"The file has at least {count:,} {what}; the limit is {limit:,}. Export only what is needed.",
            field="file",
            got=count,
            expected=f"at most {limit} {what}",
        )


def check_unpacked(size_bytes: int) -> None:
    check_limit(size_bytes, MAX_UNPACKED_BYTES, "bytes once unpacked")
    if size_bytes > room_bytes.get():
        raise needs_room(size_bytes)


def needs_room(size_bytes: int) -> NeedsRoom:
    message = "The file needs more memory than one read may take. Export only what is needed."
    return NeedsRoom(message, field="file", got=size_bytes)


@contextmanager
def errors_from(origin: str | None) -> Iterator[None]:
    """Starts each error's message with the file or line that it is about."""
    try:
        yield
    except BearingdxError as error:
        name_origin(error, origin)
        raise


def name_origin(error: BearingdxError, origin: str | None) -> None:
    if origin:
        error.args = (f"{origin[:200] if origin.isprintable() else repr(origin[:200])}: {error}",)
