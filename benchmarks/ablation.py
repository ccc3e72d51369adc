"""What each rule of the method `auto` is for: a measurement with it, and the same with it patched out.

python benchmarks/ablation.py --data data --out results/ablation

It resumes where it stopped. Delete the folder after a change to the code, as it keeps trained networks.
"""

import argparse
import copy
import hashlib
import math
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from torch import Tensor

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.signal import speed_ratio
from bearingdx.signal.retiming import Warp, grains
from bearingdx_training import runtime
from bearingdx_training.adaptation import gate, pseudo_labels, source, task, uploads
from bearingdx_training.adaptation.proposal import Proposal, Trial
from bearingdx_training.augment import retiming
from bearingdx_training.benchmarks import runner, trust
from bearingdx_training.benchmarks.default import RIGS, Case, cases
from bearingdx_training.benchmarks.mixes import MIXES, uploads_of
from bearingdx_training.benchmarks.rigs import CWRU_SIX, CWRU_TEN, HIT_SM, UESTC, Transfer
from bearingdx_training.benchmarks.runner import Row, Run, Setting, Suite
from bearingdx_training.evaluation.scoring import scored_windows
from bearingdx_training.loop import Tick, silent
from bearingdx_training.methods import auto, method_named
from bearingdx_training.model import load
from bearingdx_training.novelty import detector
from bearingdx_training.observation import observe, recalls

TESTS = Path(__file__).parents[1] / "tests" / "training" / "test_adapt.py"
WIDEST = [each for rig in RIGS for each in rig.widest()]
KNOWN = [
    Case(each, mix=mix, single_windows=cut) for each in WIDEST for mix in MIXES[1:] for cut in (False, True)
]
UNKNOWN = [
    replace(each, mix=mix)
    for each in trust.LEFT_OUT
    for mix in ("all classes", str(each.without), f"normal and {each.without}")
]
NOISY = Case(Transfer(CWRU_SIX, "0hp", "3hp", 2))
NOISY_SEEDS = [each for each in cases(quick=False) if each.transfer.noise == 2]

Figures = dict[str, object]
Patch = AbstractContextManager[object]
patch = mock.patch.multiple


def task_of(case: Case, setting: Setting, with_source: bool = True) -> tuple[task.Task, list[str]]:
    """The job's task, and each upload's true label."""
    target = case.transfer.target_recordings(setting.data, case.seed)
    sent = uploads_of(target, case.mix, case.single_windows, case.seed)
    truth = [
        next(r.label for r in target.training if np.shares_memory(r.signal, each.signal)) for each in sent
    ]
    model = load(case.model.bundle(setting), runtime.start(case.seed, "cpu"))
    request = AdaptationRequest(rpm=retiming.median_rpm(target.training) if case.rpm_given else None)
    recordings = case.model.recordings(setting).training if with_source else []
    return task.task_for(model, recordings, sent, request), list(map(str, truth))


def accuracy(chosen: list[Case], setting: Setting, score: str = "accuracy") -> Figures:
    return {score.replace("_", " "): round(fmean(each.measure(setting)[0][score] for each in chosen), 3)}


def gains(setting: Setting) -> Figures:
    """In accuracy, of uploads that lack some classes over no uploads."""
    found = []
    for transfer in WIDEST:
        mixes = ("none", "all healthy", "healthy and one fault", "two faults")
        alone, *skewed = (Case(transfer, mix=each).measure(setting)[0]["accuracy"] for each in mixes)
        found += [each - alone for each in skewed]
    return {"mean gain": round(fmean(found), 2), "least gain": round(min(found), 2)}


def pseudo_labelled(chosen: list[Case], setting: Setting, with_source: bool = True) -> Figures:
    """Counts of the uploads' windows."""
    counts = Counter(dict.fromkeys(["wrong size", "wrong part", "rejected"], 0))
    for case in chosen:
        job, truth = task_of(case, setting, with_source)
        parts = {each.label: each.part for each in case.transfer.target_recordings(setting.data, 0).classes}
        for index in job.uploads.recording_index.tolist():
            given, true = int(job.pseudo_labels[index]), truth[index]
            if given == pseudo_labels.REJECTED:
                counts["rejected"] += true != case.without
            elif (label := job.model.description.labels[given]) != true:
                counts["wrong size" if parts[label] == parts[true] else "wrong part"] += 1
    return dict(counts)


def speeds(setting: Setting) -> Figures:
    """Counts of sets of uploads. `refuted` is of those whose true rpm the gate would object to."""
    counts = Counter(dict.fromkeys(["found", "wrong", "refuted"], 0))
    others = [Case(each, mix=mix) for each in HIT_SM.transfers() for mix in ("all healthy", "two faults")]
    for case in dict.fromkeys([*KNOWN, *UNKNOWN, *others]):
        found = task_of(case, setting)[0].source
        if found.match:
            counts["found" if abs(math.log(found.match.ratio / found.speed.ratio)) < 0.12 else "wrong"] += 1
            counts["refuted"] += found.match.refutes(found.speed.ratio)
    return dict(counts)


def ungated(case: Case, method: str, setting: Setting) -> Figures:
    """A method's network, whether or not it would serve. For `auto` it is the aligned one."""
    job, _ = task_of(case, setting)
    proposal = Proposal(auto.align(job, silent)) if method == "auto" else method_named(method)(job, silent)
    held_out = case.transfer.target_recordings(setting.data, case.seed).held_out
    windows, labels = scored_windows(held_out, job.model.description)
    given = observe(proposal.picked.network, windows).logits.argmax(1)
    figures: Figures = {"accuracy": round(100 * float(recalls(given, labels).mean()), 2)}
    if method == "auto":
        return figures | {"faults_heard": job.validator.scores(proposal.picked.network)["faults_heard"]}
    return figures | {"serves": job.validator.judge(proposal, job.validator.scores(job.model.network)).passed}


def statuses(setting: Setting) -> Figures:
    """Counts of recordings and windows, for versions made from the rpm alone."""
    counts = Counter[str]()
    for case in trust.LEFT_OUT:
        target = case.transfer.target_recordings(setting.data, case.seed)
        with replace(case, mix="none").adapted(setting) as (bundle, _):
            for label in target.labels:
                share = "wrong" if label == case.without else "uncertain"
                rows = trust.statuses("", "", bundle, trust.held_out(target, label))
                name = f"{'left out' if label == case.without else 'known'}, {share}"
                counts[name] += round(sum(each[share] * each["count"] / 100 for each in rows))
    return dict(sorted(counts.items()))


def test(name: str, setting: Setting) -> Figures:
    return {name: "fails" if pytest.main(["-qx", "--tb=no", str(TESTS), "-k", name]) == 1 else "passes"}


def no_rpm(transfers: list[Transfer]) -> list[Case]:
    return [Case(each, rpm_given=False) for each in transfers]


MEASUREMENTS: dict[str, Callable[[Setting], Figures]] = {
    "rpm alone, other speeds": partial(
        accuracy, [Case(rig.widest()[i], mix="none") for rig, i in ((HIT_SM, 0), (UESTC, 1))]
    ),
    "rpm alone, other loads": partial(accuracy, [Case(each, mix="none") for each in CWRU_TEN.widest()]),
    "every class, other load": partial(accuracy, [Case(CWRU_TEN.widest()[1])]),
    "noise, k=2": partial(accuracy, [NOISY]),
    "noise, k=2, three seeds": partial(accuracy, NOISY_SEEDS),
    "no rpm": partial(accuracy, no_rpm(HIT_SM.widest()[:1])),
    "calibration": partial(
        accuracy, [Case(each, mix="all healthy") for each in WIDEST], score="calibration_error"
    ),
    "speed search": speeds,
    "known classes": partial(pseudo_labelled, KNOWN),
    "unknown faults": partial(pseudo_labelled, UNKNOWN),
    "embedding bank, no rpm": partial(
        pseudo_labelled, no_rpm(HIT_SM.widest() + UESTC.widest()), with_source=False
    ),
    "some classes": gains,
    "aligned with healthy uploads": partial(ungated, Case(CWRU_TEN.widest()[1], mix="all healthy"), "auto"),
    "jmmd, other speed": partial(ungated, Case(HIT_SM.widest()[0]), "jmmd"),
    "statuses": statuses,
}


def without_view(view: int) -> Patch:
    def views(*arguments: Tensor, real: Callable = detector._views) -> tuple[Tensor, ...]:
        return tuple(each * float(number != view) for number, each in enumerate(real(*arguments)))

    return patch(detector, _views=views)


def with_tolerance(scorer: str, tolerance: float) -> dict[str, gate.Scorer]:
    return gate.SCORERS | {scorer: gate.SCORERS[scorer]._replace(tolerance=tolerance)}


def with_warps(*warps: Warp | None) -> Patch:
    return patch(retiming, _warps=lambda *_: warps)


def trusting(*arguments: object) -> Tensor:
    return pseudo_labels.pseudo_label(*arguments[:-1], torch.tensor(True))


def unclustered(*arguments: object) -> uploads.Uploads:
    gathered = uploads.gather(*arguments)
    return replace(gathered, clusters=gathered.groups)


def clusters_as_they_are(self: uploads.Uploads, count: int) -> Tensor | None:
    return self.clusters if self.clusters.max() == count - 1 else None


NO_ASSUMPTIONS = patch(gate.Validator, _unmet_assumption=lambda *_: None)

# From what shows a rule, one of `MEASUREMENTS` or else words of a test's name, to the patch that removes it.
RULES: dict[str, dict[str, Patch]] = {
    "rpm alone, other speeds": {
        "copies that keep the resonances": with_warps(*[None] * 6),
        "resampled copies": with_warps(*[grains] * 6),
        "copies around the speed": patch(retiming, _SPREAD=(1.0,) * 6),
    },
    "rpm alone, other loads": {
        "only resampling at the same speed": patch(retiming, same_speed=lambda *_: False)
    },
    "noise, k=2": {
        "the noise estimate": patch(task, noise_level=lambda *_: 0.0),
        "JMMD's term": patch(auto, jmmd=lambda *_: torch.tensor(0.0)),
        "JMMD's ramp": patch(auto, _RAMP=1e-9),
    },
    "noise, k=2, three seeds": {"warps under noise": with_warps(None, None, None)},
    "no rpm": {"the speed search": patch(task, find_ratio=lambda *_: None)},
    "speed search": {
        "a ratio must lead its rivals": patch(speed_ratio, _LEAST_LEAD=0),
        "refuting needs twice that lead": patch(speed_ratio, _SURE_LEAD=0),
        "refuting needs two clusters": patch(speed_ratio, _FEWEST_SURE_TARGETS=1),
        "clusters of groups": patch(task, gather=unclustered),
    },
    "known classes": {
        "groups of short uploads": patch(uploads, _groups=lambda f, i, counts, c: torch.arange(len(counts))),
        "one cluster for each class": patch(pseudo_labels, _one_to_one=lambda *_: None),
        "clustering anew for that": patch(uploads.Uploads, split=clusters_as_they_are),
    },
    "unknown faults": {
        "rejecting by spectral distance": patch(pseudo_labels, _ANOTHER_CLASS=math.inf),
        "rejecting a class's second spectrum": patch(pseudo_labels, SAME_CONDITION=math.inf),
        "rejecting health by resonances": patch(pseudo_labels, SAME_MACHINE=-math.inf),
    },
    "embedding bank, no rpm": {
        "rejecting novel faults at an unknown speed": patch(source, pseudo_label=trusting)
    },
    "every class, other load": {"alignment": patch(auto, align=lambda job, tick: job.baseline())},
    "some classes": {"not aligning what is read well": patch(auto, SCORERS=with_tolerance("agreement", -1))},
    "aligned with healthy uploads": {
        "healthy uploads mixed under source faults": patch(auto, over_background=lambda windows, _: windows),
        "a gentler schedule for some classes": patch(auto, PARTIAL_ALIGNMENT=auto.ALIGNMENT),
    },
    "jmmd, other speed": {"90% agreement at a far speed": patch(gate, _LEAST_AGREEMENT=0)},
    "stops_a_published_method": {"the gate's assumptions": NO_ASSUMPTIONS},
    "statuses": {
        "novelty by spectrum": without_view(0),
        "novelty by resonances": without_view(1),
        "novelty by features": without_view(2),
        "novelty margins": patch(detector, _FAULT_MARGIN=1, _HEALTHY_MARGIN=1, _UNSEEN_HEALTHY_MARGIN=1),
    },
    "calibration": {"temperature scaling": patch(detector, _temperature=lambda *_: 1.0)},
    "say_nothing_of_the_speed": {"only periodic uploads count": patch(speed_ratio, _LEAST_PERIODICITY=0)},
    "single_windows_with_no_rpm": {
        "envelope spectra in clustering": patch(uploads, _envelope_spectra=lambda rows: rows[:, :0])
    },
    "as_many_healthy_machines": {
        "each cluster must show its part": patch(pseudo_labels, _LEAST_PROBABILITY=0)
    },
    "plainly_wrong": {"ignoring a wrong label": patch(task, mislabelled=lambda *_: torch.tensor(False))},
    "far_speed_without_source": {"the gate's other objections": NO_ASSUMPTIONS},
    **{
        f"others_miss and {name}": {f"the gate's {name}": patch(gate, SCORERS=with_tolerance(name, 1))}
        for name in gate.SCORERS
    },
}


def kept_on_disk(folder: Path, fit: Callable = source.Recordings.fit_baseline) -> Patch:
    """Train each re-timed network once, as most rules leave it alone."""

    def fit_baseline(self: source.Recordings, tick: Tick) -> Trial:
        with runtime.seeded(0):
            sample = self.windows(at_target=True).draw(64).inputs
        inputs = (sample, self.model.bank.embeddings, torch.tensor([self.noise]), torch.get_rng_state())
        file = folder / hashlib.sha256(b"".join(each.numpy().tobytes() for each in inputs)).hexdigest()
        if not file.exists():
            torch.save((fit(self, tick).network.state_dict(), torch.get_rng_state()), file)
        (weights, state), network = torch.load(file), copy.deepcopy(self.model.network)
        network.load_state_dict(weights)
        torch.set_rng_state(state)
        return Trial("re-timed", "", network)

    folder.mkdir(exist_ok=True)
    return patch(source.Recordings, fit_baseline=fit_baseline)


def measure(shown_by: str, rule: str, setting: Setting) -> list[Row]:
    with kept_on_disk(setting.out / "re-timed"), RULES[shown_by][rule] if rule else nullcontext():
        figures = MEASUREMENTS.get(shown_by, partial(test, shown_by))(setting)
    said = "; ".join(f"{name}: {value}" for name, value in figures.items())
    return [{"rule": rule, "measurement": shown_by, "figures": said}]


def plan(setting: Setting) -> list[list[Run]]:
    needed = [*KNOWN, *UNKNOWN, *NOISY_SEEDS, *map(Case, HIT_SM.transfers())]
    return [
        [model.run() for model in dict.fromkeys(each.model for each in needed)],
        [Run(each, partial(measure, each, "")) for each in RULES],
        [Run(f"without {rule}", partial(measure, each, rule)) for each in RULES for rule in RULES[each]],
    ]


def summarise(results: pd.DataFrame, setting: Setting) -> str:
    usual = results[results.rule == ""].drop(columns="rule")
    both = results[results.rule != ""].merge(usual, on="measurement", suffixes=(" without it", " with it"))
    return runner.markdown(both.set_index("rule"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    setting = Setting(options.data, options.out, device="cpu")
    print(runner.run(Suite(plan, summarise), setting, 1, lambda done, key: print(f"{done:.0%} {key}")))
