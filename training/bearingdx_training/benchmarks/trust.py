"""The suite `trust`: whether a status can be acted on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from bearingdx.core.job_folder import within_budget
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.diagnosis.verdict import diagnose
from bearingdx.readers.manifest import read_manifest
from bearingdx.readers.source import Source, load_source
from bearingdx.resources import SHIPPED_MODELS
from bearingdx_training.adaptation.spectra import AnotherMachine, check_same_machine
from bearingdx_training.adaptation.uploads import gather
from bearingdx_training.benchmarks import outliers
from bearingdx_training.benchmarks.default import RIGS, Case
from bearingdx_training.benchmarks.mixes import uploads_of
from bearingdx_training.benchmarks.outliers import Outlier
from bearingdx_training.benchmarks.rigs import CWRU_TEN, HIT_SM, UESTC, SourceModel, Transfer
from bearingdx_training.benchmarks.runner import Row, Run, Setting, Suite, markdown
from bearingdx_training.evaluation.scoring import calibration_error
from bearingdx_training.model import load
from bearingdx_training.shipped import SHIPPED

_WEAK_FAULTS = {
    UESTC: ("ball", "inner", "outer"),
    CWRU_TEN: ("ball-007", "inner-014", "outer-014-6h"),
    HIT_SM: ("inner-2deg", "outer-2deg"),
}
"""Every fault where there are few, and otherwise the weakest of each part."""
LEFT_OUT = [Case(rig.widest()[1], without=label) for rig, labels in _WEAK_FAULTS.items() for label in labels]
_MOST_WINDOWS = 40


def statuses(table: str, subject: str, bundle: Path, signals: Iterable[Outlier]) -> list[Row]:
    """What a bundle says of each signal whole, and of its first windows one at a time."""
    classifier = Classifier(bundle, "under test")
    framing = classifier.description.framing
    answers = []
    for whole, part in signals:
        windows = [
            replace(whole, signal=each, sample_rate_hz=None) for each in framing.cut(whole)[:_MOST_WINDOWS]
        ]
        for form, each in [("recordings", whole), *(("single windows", window) for window in windows)]:
            said = diagnose(classifier, each)
            # The evidence can find damage without naming its part.
            unnamed = said.part is None and part not in (None, "none")
            wrong = said.status in ("healthy", "fault") and said.part != part and not unnamed
            answers.append((form, said.status, wrong, said.confidence or 0.0, said.label == whole.label))
    frame = pd.DataFrame(answers, columns=["form", "status", "wrong", "confidence", "right"])
    return [
        {
            "table": table,
            "subject": subject,
            "form": form,
            "count": len(rows),
            "uncertain": 100 * float((rows.status == "uncertain").mean()),
            "healthy": 100 * float((rows.status == "healthy").mean()),
            "wrong": 100 * float(rows.wrong.mean()),
            "calibration error": calibration_error(rows.confidence.to_numpy(), rows.right.to_numpy()),
        }
        for form, rows in frame.groupby("form")
    ]


def held_out(source: Source, only: str | None = None) -> Iterator[Outlier]:
    """In recordings of about a second, as plants send them."""
    parts = {each.label: each.part for each in source.classes}
    for each in source.held_out:
        if only in (None, each.label):
            for piece in np.array_split(each.signal, max(1, int(len(each.signal) / each.known_rate_hz))):
                yield replace(each, signal=piece), parts[str(each.label)]


def shipped_model(name: str, setting: Setting) -> list[Row]:
    bundle = SHIPPED_MODELS / name
    framing = Classifier(bundle, name).description.framing
    own = load_source(
        read_manifest(setting.data / SHIPPED[name].dataset), framing.window, framing.sample_rate_hz
    )
    others = {
        HIT_SM.name: outliers.from_rig(setting.data, "hit_sm"),
        UESTC.name: outliers.from_rig(setting.data, "uestc"),
        "noise": outliers.noises(),
        "tones": outliers.tones(),
    }
    rows = statuses("known", f"{name}, as shipped", bundle, held_out(own))
    return rows + [
        row for what, each in others.items() for row in statuses("outliers", f"{name}: {what}", bundle, each)
    ]


def _adapted(case: Case, setting: Setting) -> list[Row]:
    target = case.transfer.target_recordings(setting.data, case.seed)
    with case.adapted(setting) as (bundle, _):
        return statuses(
            "known", f"{case.transfer.data_set}, adapted to uploads: {case.mix}", bundle, held_out(target)
        )


def left_out_fault(case: Case, setting: Setting) -> list[Row]:
    subject = f"{case.transfer.data_set} without {case.without}"
    at_source = replace(case.transfer, target=case.transfer.source).target_recordings(setting.data, case.seed)
    at_target = case.transfer.target_recordings(setting.data, case.seed)
    rows = statuses("left out", subject, case.model.bundle(setting), held_out(at_source, case.without))
    mixes = {"all classes": "all classes", "that fault alone": str(case.without), "the rpm alone": "none"}
    for name, mix in mixes.items():
        with replace(case, mix=mix).adapted(setting) as (bundle, _):
            rows += statuses(
                "left out", f"{subject}, adapted to {name}", bundle, held_out(at_target, case.without)
            )
    return rows


def another_machine(source: SourceModel, setting: Setting) -> list[Row]:
    """Which uploads a model refuses, of every other condition of every rig."""
    model = load(source.bundle(setting), torch.device("cpu"))

    def row(subject: str, target: Source, mix: str) -> Row:
        uploads = uploads_of(target, mix, False, source.seed)
        resampled = list(within_budget(uploads, len(uploads), model.description.framing))
        try:
            check_same_machine(model, gather(resampled, model.description))
        except AnotherMachine:
            return {"table": "machines", "subject": subject, "refused": 1}
        return {"table": "machines", "subject": subject, "refused": 0}

    rows = []
    for rig, condition in [(each, name) for each in RIGS for name in each.conditions]:
        if (own := rig == source.rig) and condition == source.condition:
            continue
        for noise in (0, 1, 2) if own else (0,):
            target = Transfer(rig, condition, condition, noise).target_recordings(setting.data, source.seed)
            subject = f"the same rig, k={noise}" if own else "another rig"
            rows += [row(f"{subject}: {mix}", target, mix) for mix in ("all healthy", "all classes")]
            if own and not noise:
                faults = [each.label for each in target.classes if each.part != "none"]
                rows += [row(f"{subject}: one fault alone", target, each) for each in faults]
    return rows


def plan(setting: Setting) -> list[list[Run]]:
    # What a version has not seen differs from task to task, so those with healthy uploads take them all.
    adapted = [
        *(Case(each) for rig in RIGS for each in rig.widest()),
        *(Case(each, mix="all healthy") for rig in RIGS for each in rig.transfers()),
    ]
    adapted, left_out = (adapted[:1], LEFT_OUT[:1]) if setting.quick else (adapted, LEFT_OUT)
    whole = dict.fromkeys(each.model for each in adapted)
    return [
        [model.run() for model in (*whole, *(each.model for each in left_out))],
        [
            *(Run(f"trust {name}", partial(shipped_model, name)) for name in SHIPPED),
            *(Run(f"trust {each.run().key}", partial(_adapted, each)) for each in adapted),
            *(Run(f"trust {each.model.key}", partial(left_out_fault, each)) for each in left_out),
            *(Run(f"machines {each.key}", partial(another_machine, each)) for each in whole),
        ],
    ]


def summarise(results: pd.DataFrame, setting: Setting) -> str:
    def counts(table: str, *columns: str, **further: tuple[str, str]) -> str:
        rows = results[results.table == table]
        rows = rows.assign(**{each: (rows[each] * rows["count"] / 100).round() for each in columns})
        sums = {each: (each, "sum") for each in ("count", *columns)}
        totals = rows.groupby(["subject", "form"], sort=False).agg(**sums, **further)
        return markdown(totals.astype(dict.fromkeys(sums, int)), places=3)

    errors = {f"calibration error: {each}": ("calibration error", each) for each in ("mean", "max")}
    machines = results[results.table == "machines"].groupby("subject")
    refusals = machines.agg(sets=("refused", "size"), refused=("refused", "sum"))
    return (
        "Counts of signals. `wrong` is `healthy` or `fault` against the truth, or with another part.\n\n"
        f"## Known conditions\n\n{counts('known', 'uncertain', 'wrong', **errors)}\n"
        f"## Other rigs, noise and tones\n\n{counts('outliers', 'wrong')}\n"
        f"## A fault left out of training\n\n{counts('left out', 'healthy', 'wrong')}\n"
        f"## Uploads refused as another machine's\n\n{markdown(refusals, places=0)}"
    )


SUITE = Suite(plan, summarise)
