"""What the remote commands share."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from bearingdx.cli.options import naming_options
from bearingdx.core.errors import InvalidInput

Url = Annotated[str | None, typer.Option(help="The service. By default, BEARINGDX_URL or else this host's.")]
Key = Annotated[str | None, typer.Option(help="An API key. By default, that in BEARINGDX_API_KEY.")]

STATE_OF_ASSET = ("id", "status", "severity", "latest.unchecked", "latest.measured_at", "measurements")
"""A table's columns. A status is never shown without its date and the checks that could not be made."""

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def files_in(path: Path) -> Iterator[Path]:
    """A folder's files and those of its folders, by name, without an editor's or a system's own."""

    def wanted(names: list[str]) -> list[str]:
        return sorted(
            name for name in names if not name.startswith((".", "~$")) and name.lower() not in _LITTER
        )

    def fail(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path
        return
    for folder, folders, files in os.walk(path, onerror=fail):
        folders[:] = wanted(folders)
        yield from filter(Path.is_file, (Path(folder, name) for name in wanted(files)))


def check_one_of(**options: object) -> None:
    if sum(value is not None for value in options.values()) != 1:
        raise InvalidInput(f"Give either {' or '.join(options)}.")


def say_refused(file: Path, cause: Exception) -> None:
    print(f"Refused {str(file)!r}: {naming_options(cause).removeprefix(f'{file.name}: ')}", file=sys.stderr)


def print_json(value: object) -> None:
    print(to_json(value, indent=2).decode())
