"""A paper's tables and figures, as Markdown and as one HTML page."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from bearingdx_training.benchmarks.papers.experiments import Experiment
from bearingdx_training.benchmarks.papers.suite import DEFAULT, Paper, tidy
from bearingdx_training.benchmarks.runner import Setting, Suite, markdown
from bearingdx_training.evaluation import figures
from bearingdx_training.evaluation.page import Section, write_page


def suite_of(paper: Paper) -> Suite:
    return Suite(paper.plan, partial(summarise, paper), tidy, has_paper_schedule=True)


def summarise(paper: Paper, results: pd.DataFrame, setting: Setting) -> str:
    experiments = paper.experiments(setting)
    tables = [
        *_main(paper, results),
        *(() if setting.quick else _studies(paper, results)),
        *_autoencoder(paper, experiments, setting),
    ]
    schedule = "the paper's schedule" if setting.paper_schedule else "a short schedule"
    introduction = (
        f"Balanced accuracy a window, in per cent, with {schedule}. The same bearings appear in source and "
        "target, so this is transfer between conditions, not between machines. The row "
        f"“{DEFAULT}” is bearingdx's default network and method, which is also told the target's speed. "
        f"Recordings are from {paper.credit}."
    )
    page = setting.out / "report.html"
    write_page(page, paper.title, introduction, [*tables, *_illustrations(paper, experiments, setting)])
    parts = [
        f"## {each.title}\n\n{each.text}\n\n{markdown(each.table, each.places)}\n"
        for each in tables
        if each.table is not None
    ]
    return f"# {paper.title}\n\n{introduction}\n\n{''.join(parts)}The figures are in {page.name}.\n"


def _by(rows: pd.DataFrame, names: Sequence[str], *columns: str) -> pd.DataFrame:
    """Accuracy, with a row for each of `names` that was run."""
    table = rows.pivot_table("accuracy", "method", list(columns), sort=False)
    if len(columns) > 1:
        table.columns = table.columns.map(": ".join)
    return table.reindex(list(names)).dropna(how="all").dropna(how="all", axis=1).rename_axis(columns=None)


def _names(paper: Paper) -> list[str]:
    return [*(each.name for each in paper.entries), DEFAULT]


def _main(paper: Paper, results: pd.DataFrame) -> Iterator[Section]:
    first = results[(results.protocol == "ours") & (results.seed == 0)]
    for work, rows in first.groupby("work", sort=False):
        tasks = _by(rows, _names(paper), "task")
        table = tasks.assign(
            mean=tasks.mean(axis=1), worst=tasks.min(axis=1), paper=pd.Series(paper.published(str(work)))
        )
        charts = [figures.bars(tasks), *([figures.radar(tasks)] if tasks.shape[1] > 2 else [])]
        text = "Recordings are split in time. One seed. “paper” is the published mean, on its authors' data."
        yield Section(str(work), text, table, charts)


def _studies(paper: Paper, results: pd.DataFrame) -> Iterator[Section]:
    studied = results.merge(pd.DataFrame([{"work": each.work, "task": str(each)} for each in paper.studied]))
    ours = studied[studied.protocol == "ours"]
    ablated = [paper.own.name, *(each.name for each in paper.ablations)]
    yield Section(
        "Ablations",
        f"Each row changes one thing in “{paper.own.name}”. One seed.",
        _by(ours[ours.seed == 0], ablated, "work", "task"),
    )
    seeds = ours[ours.method.isin(_names(paper))].sort_values("work", kind="stable")
    spread = seeds.groupby(["work", "task", "method"], sort=False).accuracy
    yield Section("Three seeds", "The spread that one seed hides.", spread.agg(["mean", "std", "min", "max"]))
    protocols = (
        results[results.seed == 0]
        .pivot_table("accuracy", ["work", "method", "task"], "protocol", sort=False)
        .dropna()
        .rename(columns=lambda name: f"{name} protocol".replace("ours", "our"))
    )
    text = (
        "The paper splits overlapping windows at random, so its test windows share points with its uploads."
    )
    own = protocols.xs(paper.own.name, level="method").groupby("work", sort=False).mean()
    published = [paper.published(work)[paper.own.name] for work in own.index]
    yield Section(f"Both protocols: {paper.own.name}, mean of all tasks", text, own.assign(paper=published))
    yield Section("Both protocols: each run", "One seed.", protocols.sort_index())


def _autoencoder(paper: Paper, experiments: Sequence[Experiment], setting: Setting) -> Iterator[Section]:
    wanted = {paper.own, *(entry for entry, _ in paper.further)}
    sources = {
        (each.entry.network, each.transfer.work): each.source.record(setting)
        for each in experiments
        if each.entry in wanted and not each.seed
    }
    errors = {key: each.reconstruction.errors for key, each in sources.items() if each.reconstruction}
    if not errors:
        return
    charts = []
    for key, record in sources.items():
        if record.reconstruction and key[1] == paper.studied[0].work:
            name, losses = ": ".join(key), {"mean squared error": record.losses["reconstruction"]}
            charts += [
                figures.reconstruction(name, record.reconstruction.example),
                figures.losses(name, losses),
            ]
    yield Section(
        "The autoencoder",
        "Errors against the clean window's 900 cells, on held-back source windows. The paper has a mean "
        "absolute error of 0.0034. In dae-cnn the cells hold a spectrogram; in dae-cnn-time, the signal.",
        pd.DataFrame.from_dict(errors, orient="index").rename_axis(["network", "work"]),
        charts,
        places=4,
    )


def _illustrations(paper: Paper, experiments: Sequence[Experiment], setting: Setting) -> Iterator[Section]:
    for task in paper.studied:
        details = {
            each.entry.name: each.details(setting)
            for each in experiments
            if each.illustrated and each.transfer == task
        }
        if not details:
            continue
        where = f"{task.work}, {task}"
        yield Section(
            f"Confusion: {where}",
            figures.ABOUT_CONFUSION,
            charts=[figures.confusion(name, np.array(d.confusion), d.labels) for name, d in details.items()],
        )
        yield Section(
            f"Features: {where}",
            figures.ABOUT_FEATURES,
            charts=[figures.features(name, each.features, each.labels) for name, each in details.items()],
        )
        yield Section(
            f"Losses: {where}",
            "Each term of the adaptation, with its weight; or the source network's, where there is none.",
            charts=[figures.losses(name, each.losses) for name, each in details.items()],
        )
