"""The `bearingdx` command: its table of subcommands, and how their errors look."""

import sys
from collections.abc import Container, Sequence
from pkgutil import resolve_name
from typing import NoReturn

import typer

from bearingdx.cli.options import naming_options
from bearingdx.core.errors import BearingdxError

COMMANDS = {
    "train": ("train:train", "Train a model on labelled recordings."),
    "adapt": ("train:adapt", "Adapt a model to recordings from a new speed or load."),
    "diagnose": ("diagnose:diagnose", "Diagnose one recording."),
    "evaluate": ("evaluate:evaluate", "Score a model on labelled recordings."),
    "compare": ("evaluate:compare", "Compare adaptation methods on your own recordings."),
    "datasets": ("datasets:app", "Fetch public data sets, and give a model its source recordings."),
    "benchmark": ("evaluate:benchmark", "Measure accuracy on public recordings."),
    "serve": ("serve:serve", "Run the REST service, and a worker for its jobs."),
    "worker": ("serve:worker", "Run a worker alone."),
    "migrate": ("database:migrate", "Bring the database up to date."),
    "models": ("models:app", "List, export, import and delete models."),
    "bearings": ("bearings:app", "Look up, import and delete bearings' fault orders."),
    "keys": ("keys:app", "Make, list, revoke and resume API keys."),
    "audit": ("database:audit", "Show who changed what."),
    "backup": ("database:backup", "Copy the whole database to a file."),
    "restore": ("database:restore", "Fill an empty database from a backup."),
    "remote": ("remote:app", "Call a running service."),
    "demo": ("serve:demo", "Walk through a simulated plant."),
}
"""Each one's function or `typer.Typer` in this package, and a summary to list it by, unimported."""

_TRAINING_LIBRARIES = {"joblib", "onnx", "sklearn", "torch"}
_RATE_OF_A_FILE = (["diagnose"], ["adapt"], ["remote", "diagnose"])
"""The commands whose `--sample-rate` is what the service and its messages call `sample_rate_hz`."""


def build_app(running: Container[str] = ()) -> typer.Typer:
    """With no command `running`, it can only list them."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_bearingdx)
    for name, (target, summary) in COMMANDS.items():
        command = resolve_name(f"bearingdx.cli.{target}") if name in running else typer.Typer()
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        build_app([each for each in arguments if each != "--"][:1])(arguments, prog_name="bearingdx")
    except (BearingdxError, OSError) as error:
        has_option = any(arguments[: len(each)] == each for each in _RATE_OF_A_FILE)
        _fail(naming_options(error) if has_option else str(error))
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_LIBRARIES:
            raise
        _fail(f'This command needs the `train` extra: {error.name} is missing. Run: pip install ".[train]"')


def _bearingdx() -> None:
    """Diagnose rolling-bearing faults from vibration, and adapt to new speeds and loads."""


def _fail(message: str) -> NoReturn:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(1)
