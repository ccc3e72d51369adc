"""A paper's experiment as a suite: which methods run on which tasks, and the report of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bearingdx.core.registry import DEFAULT_METHOD, DEFAULT_NETWORK
from bearingdx_training.benchmarks.default import SEEDS
from bearingdx_training.benchmarks.papers import report
from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment, stages
from bearingdx_training.benchmarks.papers.protocols import Overlapping, PaperSchedules, PaperTransfer
from bearingdx_training.benchmarks.runner import Setting, Suite
from bearingdx_training.evaluation.page import Section

DEFAULT = Entry("default", DEFAULT_NETWORK, DEFAULT_METHOD, clean_source=True)


@dataclass(frozen=True)
class Paper:
    title: str
    credit: str
    """Whose recordings it is measured on."""
    own: Entry
    baselines: tuple[Entry, ...]
    ablations: tuple[Entry, ...]
    tasks: tuple[PaperTransfer, ...]
    studied: tuple[PaperTransfer, ...]
    """The two tasks with figures, ablations, three seeds and both protocols. A quick run takes the first."""
    overlapping: Overlapping
    schedules: PaperSchedules
    published: Callable[[str], dict[str, float]]
    """From a task's data set to the paper's mean accuracy for each method."""
    references: tuple[Entry, ...] = (DEFAULT,)
    """Rows that the paper does not have. They keep their own schedules."""
    repeated: tuple[Entry, ...] = ()
    """Those with three seeds on every task."""
    further: tuple[Experiment, ...] = ()
    """Single runs, each under both protocols."""

    def suite(self) -> Suite:
        return Suite(
            lambda setting: stages(self.experiments(setting)), self.summarise, has_paper_schedule=True
        )

    def experiments(self, setting: Setting) -> list[Experiment]:
        entries = (*self.baselines, self.own)
        chosen = _grid((*entries, *self.references), self.studied[:1] if setting.quick else self.tasks)
        if not setting.quick:
            studied = _grid(entries, self.studied)
            for each in (*studied, *_grid([self.own], self.tasks), *self.further):
                chosen.append(replace(each, transfer=replace(each.transfer, overlapping=self.overlapping)))
            for seed in SEEDS:
                chosen += [replace(each, seed=seed) for each in (*studied, *_grid(self.repeated, self.tasks))]
            chosen += [*_grid(self.ablations, self.studied), *self.further]
        return [
            replace(
                each,
                schedules=self.schedules
                if setting.paper_schedule and each.entry not in self.references
                else None,
                illustrated=each.transfer in self.studied and each.entry in entries and not each.seed,
            )
            for each in dict.fromkeys(chosen)
        ]

    def summarise(self, results: pd.DataFrame, setting: Setting) -> str:
        ours, experiments = results[results.protocol == "ours"], self.experiments(setting)
        sections = list(self._accuracy(ours[ours.seed == 0]))
        if not setting.quick:
            sections += [*self._studies(ours), *self._protocols(results[results.seed == 0])]
        sections += self._autoencoder(experiments, setting)
        schedule = "the paper's schedule" if setting.paper_schedule else "a short schedule"
        introduction = (
            f"Balanced accuracy per window, in per cent, with {schedule}. The same bearings appear in source "
            "and target, so this is transfer between conditions, not between machines. The row "
            f"“{DEFAULT.name}” is the default network and method, which also uses the target's speed. "
            f"Recordings are from {self.credit}."
        )
        return report.write(self.title, introduction, sections, experiments, setting)

    def _accuracy(self, results: pd.DataFrame) -> Iterator[Section]:
        text = "Recordings are split in time. One seed. “paper” is the published mean, on its authors' data."
        for data_set, rows in results.groupby("data_set", sort=False):
            tasks = report.by_method(rows, (*self.baselines, self.own, *self.references), "task")
            yield report.accuracy(str(data_set), text, tasks, paper=pd.Series(self.published(str(data_set))))

    def _studies(self, results: pd.DataFrame) -> Iterator[Section]:
        results = results.sort_values("data_set", kind="stable")
        tasks = pd.DataFrame({"data_set": each.data_set, "task": str(each)} for each in self.studied)
        studied = results.merge(tasks)
        table = report.by_method(studied[studied.seed == 0], (self.own, *self.ablations), "data_set", "task")
        yield Section("Ablations", f"Each row changes one thing in “{self.own.name}”. One seed.", table)
        yield report.seeds(studied, "data_set", "task", "method")
        if repeated := [each.name for each in self.repeated]:
            yield report.seeds(results[results.method.isin(repeated)], "data_set", "method")

    def _protocols(self, results: pd.DataFrame) -> Iterator[Section]:
        both = results.pivot_table("accuracy", ["data_set", "method", "task"], "protocol", sort=False)
        both = both.dropna().rename(columns={"ours": "our protocol", "paper": "paper's protocol"})
        own = both.query("method == @self.own.name").groupby("data_set", sort=False).mean()
        own["paper"] = [self.published(data_set)[self.own.name] for data_set in own.index]
        text = "The paper splits overlapping windows at random, so test windows share points with uploads."
        yield Section(f"Both protocols: {self.own.name}, mean of all tasks", text, own)
        yield Section("Both protocols: each run", "One seed.", both.sort_index())

    def _autoencoder(self, experiments: Sequence[Experiment], setting: Setting) -> Iterator[Section]:
        wanted = {self.own, *(each.entry for each in self.further)}
        sources = {
            (each.entry.network, each.transfer.data_set): each.source
            for each in experiments
            if each.entry in wanted and not each.seed
        }
        errors, charts, shown = {}, [], self.studied[0].data_set
        for (network, data_set), source in sources.items():
            checkpoint = source.checkpoint(setting)
            errors[network, data_set] = checkpoint.reconstruction_errors
            charts += checkpoint.reconstruction_charts if data_set == shown else []
        if charts:
            text = (
                "Errors against the clean window's 900 cells, on held-out source windows. The paper has a "
                "mean absolute error of 0.0034. In dae-cnn the cells hold a spectrogram; in dae-cnn-time, "
                f"the signal. The charts are of {shown}."
            )
            table = pd.DataFrame(errors).T.rename_axis(["network", "data_set"])
            yield Section("The autoencoder", text, table, charts, places=4)


def _grid(entries: Sequence[Entry], tasks: Sequence[PaperTransfer]) -> list[Experiment]:
    return [Experiment(entry, task) for task in tasks for entry in entries]
