"""`bearingdx keys`. It works on the database, and so needs no key itself."""

from typing import Annotated

import typer

from bearingdx.cli.tables import print_table
from bearingdx.core.errors import InvalidInput
from bearingdx.schemas.states import KeyScope
from bearingdx.store import keys, routes
from bearingdx.store.opening import open_store

app = typer.Typer(no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Whose it is. The audit record shows this.")],
    scope: Annotated[KeyScope, typer.Option(help="use: diagnose, upload and read. manage: all.")] = "use",
) -> None:
    """Make a key and print it. It is not shown again. Once a key exists, every call needs one."""
    with open_store() as store, store.write() as session:
        _, secret = keys.add(session, name, scope)
    routes.let_all_follow()
    print(secret)


@app.command("list")
def list_keys() -> None:
    """List the keys by name."""
    with open_store() as store, store.read() as session:
        print_table(
            session.scalars(keys.BY_NAME), "name", "scope", "created_at", "revoked_at", "suspended_at"
        )


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="The key's name.")]) -> None:
    """Revoke a key. Every API process refuses it within two seconds."""
    with open_store() as store, store.write() as session:
        keys.revoke(session, name)
    print(f"Revoked {name}.")


@app.command()
def resume(
    names: Annotated[list[str] | None, typer.Argument(help="The keys' names.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Resume every suspended key.")] = False,
) -> None:
    """Let keys that a restore has suspended work again."""
    if bool(names) == every:
        raise InvalidInput("Give either the keys' names or --all.")
    with open_store() as store, store.write() as session:
        resumed = [keys.resume(session, name).name for name in names or keys.suspended(session)]
    routes.let_all_follow()
    print(f"Resumed {', '.join(resumed)}." if resumed else "No key is suspended.")
