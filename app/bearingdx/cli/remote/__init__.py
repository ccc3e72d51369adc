"""The commands that call a running service."""

from collections.abc import Callable

import typer

from bearingdx.cli.remote import assets, conditions, history, plant

app = typer.Typer(no_args_is_help=True)

_COMMANDS: dict[str, Callable[..., None]] = {
    "import": plant.import_register,
    "load": history.load,
    "worklist": plant.worklist,
    "export": plant.export,
    "list": plant.list_,
    "diagnose": assets.diagnose,
    "show": assets.show,
    "acknowledge": assets.acknowledge,
    "close": assets.close,
    "relearn": assets.relearn,
    "delete": assets.delete,
    "upload": conditions.upload,
    "adapt": conditions.adapt,
    "rollback": conditions.rollback,
    "activate": conditions.activate,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)
