"""A progress bar, on standard error so that standard output can be piped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(stage: str, *, passing: bool = False) -> Iterator[Callable[[float, str], None]]:
    """A `passing` one shows only on a terminal, and leaves nothing behind."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    hidden = passing and not console.is_terminal
    with progress.Progress(*columns, console=console, transient=passing, disable=hidden) as bar:
        task = bar.add_task(stage, total=1)
        yield lambda done, stage: bar.update(task, completed=done, description=stage)
