"""A paper's experiment as a suite: which methods run on which tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bearingdx_training.benchmarks.default import SEEDS, Case
from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment
from bearingdx_training.benchmarks.papers.protocols import Overlapping, PaperTransfer
from bearingdx_training.benchmarks.papers.sources import PaperSchedules
from bearingdx_training.benchmarks.runner import Run, Setting

DEFAULT = "default"
_COLUMNS = ["method", "work", "task", "protocol", "schedule", "seed", "accuracy"]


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
    """From a task's `work` to the paper's mean accuracy for each method."""
    further: tuple[tuple[Entry, PaperTransfer], ...] = ()
    """Single runs, each under both protocols."""

    @property
    def entries(self) -> tuple[Entry, ...]:
        return (*self.baselines, self.own)

    def experiments(self, setting: Setting) -> list[Experiment]:
        chosen = [Experiment(entry, task) for task in self.studied for entry in self.entries]
        chosen = chosen[: len(self.entries)] if setting.quick else self._all(chosen)
        return [
            replace(
                each,
                schedules=self.schedules if setting.paper_schedule else None,
                illustrated=each.transfer in self.studied and each.entry in self.entries and not each.seed,
            )
            for each in dict.fromkeys(chosen)
        ]

    def _all(self, studied: Sequence[Experiment]) -> list[Experiment]:
        further = [Experiment(*each) for each in self.further]
        own = [Experiment(self.own, task) for task in self.tasks]
        return [
            *(Experiment(entry, task) for task in self.tasks for entry in self.entries),
            *(
                replace(each, transfer=replace(each.transfer, overlapping=self.overlapping))
                for each in (*studied, *own, *further)
            ),
            *(replace(each, seed=seed) for seed in SEEDS for each in studied),
            *(Experiment(entry, task) for entry in self.ablations for task in self.studied),
            *further,
        ]

    def plan(self, setting: Setting) -> list[list[Run]]:
        experiments = self.experiments(setting)
        ours = [each for each in experiments if each.entry == self.own and not each.transfer.overlapping]
        cases = [Case(each.transfer, each.seed) for each in ours]
        sources = [each.source.run() for each in experiments] + [each.model.run() for each in cases]
        runs = [each.run() for each in experiments] + [each.run() for each in cases]
        return [list({each.key: each for each in sources}.values()), runs]


def tidy(rows: pd.DataFrame) -> pd.DataFrame:
    """The default suite's rows in the form of the others."""
    rows = rows.replace({"method": {"auto": DEFAULT}}).fillna({"protocol": "ours", "schedule": "short"})
    return rows[[*_COLUMNS, "false_alarms", "missed_faults"]]
