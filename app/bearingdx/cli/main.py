"""The `bearingdx` command: its table of subcommands, and how their errors look."""

import sys
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import NoReturn

import typer

from bearingdx.core.errors import BearingdxError

COMMANDS = {
    "train": "bearingdx.cli.train:train",
    "adapt": "bearingdx.cli.train:adapt",
    "diagnose": "bearingdx.cli.diagnose:diagnose",
    "evaluate": "bearingdx.cli.evaluate:evaluate",
    "compare": "bearingdx.cli.evaluate:compare",
    "datasets": "bearingdx.cli.datasets:app",
    "benchmark": "bearingdx.cli.evaluate:benchmark",
    "serve": "bearingdx.cli.serve:serve",
    "worker": "bearingdx.cli.serve:worker",
    "migrate": "bearingdx.cli.serve:migrate",
    "models": "bearingdx.cli.models:app",
    "bearings": "bearingdx.cli.bearings:app",
    "keys": "bearingdx.cli.keys:app",
    "audit": "bearingdx.cli.keys:audit",
    "backup": "bearingdx.cli.backup:backup",
    "restore": "bearingdx.cli.backup:restore",
    "remote": "bearingdx.cli.remote:app",
    "demo": "bearingdx.cli.demo:demo",
}
"""Each names a function, or a `typer.Typer` of subcommands. Only the one that runs is imported."""

_TRAINING_LIBRARIES = {"joblib", "onnx", "sklearn", "torch"}


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_bearingdx)
    for name in names:
        command = resolve_name(COMMANDS[name])
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        build_app(named or COMMANDS)(arguments, prog_name="bearingdx")
    except (BearingdxError, OSError) as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_LIBRARIES:
            raise
        _fail(f"This command needs {error.name}. Install bearingdx with its `train` extra.")


def _bearingdx() -> None:
    """Diagnose rolling-bearing faults from vibration, and adapt to new speeds and loads."""


def _fail(message: str) -> NoReturn:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(1)
