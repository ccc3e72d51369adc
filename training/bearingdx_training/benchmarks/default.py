"""The method `auto` under changes of speed, load and noise, and with uploads as plants have them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bearingdx.core.adaptation import AdaptationRequest, Report
from bearingdx_training.adapt import adapt
from bearingdx_training.adaptation.spectra import AnotherMachine
from bearingdx_training.augment.retiming import median_rpm
from bearingdx_training.benchmarks.mixes import MIXES, uploads_of
from bearingdx_training.benchmarks.rigs import CWRU_SIX, CWRU_TEN, HIT_SM, UESTC, SourceModel, Transfer
from bearingdx_training.benchmarks.runner import Row, Run, Setting, Suite, markdown
from bearingdx_training.evaluation.scoring import score

SEEDS = (0, 1, 2)
RIGS = (HIT_SM, CWRU_TEN, UESTC)


@dataclass(frozen=True)
class Case:
    transfer: Transfer
    seed: int = 0
    mix: str = "all classes"
    single_windows: bool = False
    rpm_given: bool = True
    without: str | None = None

    @property
    def model(self) -> SourceModel:
        return SourceModel(self.transfer.rig, self.transfer.source, self.seed, without=self.without)

    @property
    def form(self) -> str:
        form = "single windows" if self.single_windows else "recordings"
        return form if self.rpm_given else f"{form}, no rpm"

    def run(self) -> Run:
        task = f"{self.transfer.data_set} {self.transfer}"
        return Run(f"{task} {self.mix} {self.form} seed {self.seed}", self.measure)

    @contextmanager
    def adapted(self, setting: Setting) -> Iterator[tuple[Path, Report | None]]:
        """The bundle that would be serving after the job, and its report: None where the job was refused."""
        target = self.transfer.target_recordings(setting.data, self.seed)
        uploads = uploads_of(target, self.mix, self.single_windows, self.seed)
        rpm = median_rpm(target.training) if self.rpm_given else None
        request = AdaptationRequest(rpm=rpm, seed=self.seed, device=setting.device)
        model, source = self.model.bundle(setting), self.model.recordings(setting).training
        with tempfile.TemporaryDirectory() as folder:
            report = None
            with suppress(AnotherMachine):
                report = adapt(model, source, uploads, request, Path(folder), lambda done, stage: None)
            yield Path(folder) if report and report.gate.passed else model, report

    def measure(self, setting: Setting) -> list[Row]:
        held_out = self.transfer.target_recordings(setting.data, self.seed).held_out
        with self.adapted(setting) as (bundle, report):
            scores = score(bundle, held_out)
        row: Row = {
            "method": "auto",
            "data set": self.transfer.data_set,
            "task": str(self.transfer),
            "uploads": self.mix,
            "form": self.form,
            "seed": self.seed,
            "accuracy": scores.balanced_accuracy,
            "source_accuracy": score(self.model.bundle(setting), held_out).balanced_accuracy,
            "false_alarms": scores.false_alarms,
            "missed_faults": scores.missed_faults,
            "calibration_error": scores.calibration_error,
            "activated": bool(report and report.gate.passed),
        }
        if report:
            row |= report.model_dump(include={"picked", "noise_level", "unrecognised_share"})
            row["speed_ratio"] = report.speed.ratio
        return [row]


def cases(quick: bool) -> list[Case]:
    noisy = [Transfer(CWRU_SIX, "0hp", load, k) for k in (1, 2) for load in CWRU_SIX.conditions[1:]]
    if quick:
        first = Case(HIT_SM.widest()[0])
        plain = [Case(each) for each in (*(rig.widest()[0] for rig in RIGS), noisy[-1])]
        skewed = [replace(first, mix=each) for each in ("none", "95% healthy", "all healthy")]
        return [*plain, *skewed, replace(first, single_windows=True), replace(first, rpm_given=False)]
    every = [each for rig in RIGS for each in rig.transfers()] + noisy
    widest = [each for rig in RIGS for each in rig.widest()]
    skewed = [
        Case(each, mix=mix, single_windows=single)
        for each in widest
        for mix in MIXES
        for single in (False, True)
        if not (single and mix == "none")
    ]
    no_rpm = [Case(each, rpm_given=False) for each in widest]
    return list(dict.fromkeys([*skewed, *no_rpm, *(Case(each, seed) for seed in SEEDS for each in every)]))


def plan(setting: Setting) -> list[list[Run]]:
    chosen = cases(setting.quick)
    return [
        [model.run() for model in dict.fromkeys(each.model for each in chosen)],
        [each.run() for each in chosen],
    ]


def summarise(results: pd.DataFrame, setting: Setting) -> str:
    plain = results[(results.uploads == "all classes") & (results.form == "recordings")]
    tasks = plain.groupby(["data set", "task"], sort=False)[
        ["source_accuracy", "accuracy", "calibration_error"]
    ].mean()
    headline = tasks.groupby("data set", sort=False).agg(
        **{
            "tasks": ("accuracy", "size"),
            "source model": ("source_accuracy", "mean"),
            "mean": ("accuracy", "mean"),
            "worst task": ("accuracy", "min"),
            "worst calibration error": ("calibration_error", "max"),
        }
    )
    retimed = results[results.uploads == "none"][["data set", "task", "seed", "accuracy", "false_alarms"]]
    paired = results.merge(retimed, on=["data set", "task", "seed"], suffixes=("", "_retimed"))
    paired["gain"] = paired.accuracy - paired.accuracy_retimed
    paired["more_alarms"] = paired.false_alarms - paired.false_alarms_retimed
    skewed = paired.groupby(["data set", "uploads", "form"], sort=False).agg(
        **{
            "mean": ("accuracy", "mean"),
            "worst task": ("accuracy", "min"),
            "least gain over no uploads": ("gain", "min"),
            "most false alarms added": ("more_alarms", "max"),
        }
    )
    return (
        f"## Uploads of all classes\n\nBalanced accuracy a window, in per cent.\n\n{markdown(headline)}\n"
        f"## Other uploads\n\nOn the widest tasks, with one seed.\n\n{markdown(skewed)}"
    )


SUITE = Suite(plan, summarise)
