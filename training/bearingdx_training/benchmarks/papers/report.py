"""The tables and figures that compare methods on tasks, as Markdown and as one HTML page."""

from collections.abc import Sequence

import pandas as pd

from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment
from bearingdx_training.benchmarks.runner import Setting, markdown
from bearingdx_training.evaluation import figures
from bearingdx_training.evaluation.page import Section, write_page


def write(
    title: str,
    introduction: str,
    sections: list[Section],
    experiments: Sequence[Experiment],
    setting: Setting,
) -> str:
    """Write `report.html`, with the experiments' own charts at its end, and give its tables as Markdown."""
    drawn: dict[tuple[str, str], list[str]] = {}
    for each in experiments:
        for kind, chart in each.charts(setting).items() if each.illustrated else ():
            drawn.setdefault((kind, f"{each.transfer.data_set}, {each.transfer}"), []).append(chart)
    illustrations = [
        Section(f"{kind}: {task}", figures.CAPTIONS[kind], charts=charts)
        for (kind, task), charts in drawn.items()
    ]
    write_page(setting.out / "report.html", title, introduction, sections + illustrations)
    tables = "".join(
        f"## {each.title}\n\n{each.text}\n\n{markdown(each.table, each.places)}\n"
        for each in sections
        if each.table is not None
    )
    return f"# {title}\n\n{introduction}\n\n{tables}The figures are in report.html.\n"


def by_method(
    rows: pd.DataFrame, entries: Sequence[Entry], *columns: str, score: str = "accuracy"
) -> pd.DataFrame:
    """The mean score, with a row for each of `entries` that was run."""
    table = rows.astype({score: float}).pivot_table(score, "method", list(columns), sort=False)
    if len(columns) > 1:
        table.columns = table.columns.map(": ".join)
    table = table.reindex([each.name for each in entries]).rename_axis(columns=None)
    return table.dropna(how="all").dropna(how="all", axis=1)


def accuracy(title: str, text: str, tasks: pd.DataFrame, **further: "pd.Series[float]") -> Section:
    """From a row a method and a column a task."""
    table = tasks.assign(mean=tasks.mean(axis=1), worst=tasks.min(axis=1), **further)
    return Section(title, text, table, figures.bars_and_radar(tasks, "balanced accuracy (%)"))


def seeds(rows: pd.DataFrame, *groups: str) -> Section:
    """For each group that has several seeds, the spread of its mean over the tasks."""
    by_seed = rows.groupby([*groups, "seed"], sort=False).accuracy.mean()
    table = by_seed.groupby(list(groups), sort=False).agg(["count", "mean", "std", "min", "max"])
    table = table[table["count"] > 1].rename(columns={"count": "seeds"})
    title = "Seeds: each task" if "task" in groups else "Seeds: mean of all tasks"
    return Section(title, "How much the accuracy varies with the seed.", table)
