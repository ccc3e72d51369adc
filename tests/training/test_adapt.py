"""Adaptation on the simulated bearing, whose inner race at 1200 rpm has its outer's impact rate at 1800."""

import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from tests.training.bench import Bench, accuracy, answer, source_of, uploads_at

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.core.bundle import BUNDLE_FILES, WEIGHTS_FILE, read_description
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.core.registry import METHODS
from bearingdx.core.simulation import STATES, simulate
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.diagnosis.verdict import diagnose
from bearingdx_training.adaptation.gate import SCORERS, Validator
from bearingdx_training.adaptation.proposal import Proposal, Trial
from bearingdx_training.adaptation.pseudo_labels import pseudo_label
from bearingdx_training.adaptation.task import task_for
from bearingdx_training.benchmarks.mixes import uploads_of
from bearingdx_training.model import load
from bearingdx_training.networks.base import Output

CPU = torch.device("cpu")


def task(bench, uploads, *, source=True):
    recordings = bench.source.training if source else []
    return task_for(load(bench.model, CPU), recordings, uploads, AdaptationRequest())


def hum(seed):
    """Another machine."""
    noise = np.random.default_rng(seed).standard_normal(48_000)
    return Recording(np.convolve(noise, np.hanning(40), "same").astype("f4"), 12_000)


def test_an_rpm_alone_covers_a_new_speed(bench):
    bundle, report = bench.adapt([], rpm=1200)
    assert accuracy(bench.model, 1200) < 70 < 95 < accuracy(bundle, 1200)
    assert (report.picked, report.gate.passed, report.unseen_classes) == ("re-timed", True, STATES)
    assert answer(bundle, "inner", 1200) == ("fault", "inner")
    ((low, high),) = read_description(bundle).calibration.rpm_ranges
    assert low < 1200 < high < 1800


def test_single_windows_with_no_rpm_are_enough(bench):
    bundle, report = bench.adapt(uploads_at(1200, single_windows=True))
    assert (report.speed.origin, report.speed.rpm) == ("searched", pytest.approx(1200, rel=0.02))
    assert (report.picked, report.source, report.gate.passed) == ("aligned", "recordings", True)
    assert report.class_mix == pytest.approx(dict.fromkeys(STATES, 0.25), abs=0.05)
    assert report.discrepancy.after < report.discrepancy.before / 2
    assert set(report.candidates[-1].losses) == {"source", "uploads", "jmmd"}
    assert accuracy(bundle, 1200) > 98

    later, report = bench.adapt(uploads_at(1200, ["normal"]), serving=bundle)
    assert (report.speed.origin, report.gate.passed) == ("inherited", True)
    assert answer(later, "inner", 1200) == ("fault", "inner")


def test_an_rpm_that_the_uploads_refute_is_not_activated(bench):
    _, report = bench.adapt(uploads_at(1800), rpm=1200)
    found = re.search(r"fit about (\d+) rpm, not 1200", " ".join(report.gate.reasons))
    assert int(found[1]) == pytest.approx(1800, rel=0.02)


def test_a_healthy_label_does_not_vouch_for_faults_at_a_far_speed(bench):
    uploads = [replace(each, label="normal") for each in uploads_at(1200, ["normal"])]
    bundle, report = bench.adapt(uploads, source=False, rpm=1200)
    assert report.gate.passed
    assert [answer(bundle, state, 1200)[0] for state in STATES] == ["healthy"] + ["uncertain"] * 3


def test_a_label_that_is_plainly_wrong_is_set_aside_and_named(bench):
    healthy, fault = uploads_at(1800, ["normal", "outer"])
    _, report = bench.adapt([healthy, replace(fault, label="normal")], source=False)
    assert report.class_mix == {"normal": 0.5, "outer": 0.5}
    assert "Check their labels" in " ".join(report.notes)


def test_an_upload_labelled_as_a_fault_is_never_learnt_as_healthy(bench):
    early = replace(simulate("outer", 1800, strength=0.05), label="outer")
    assert task(bench, [early], source=False).pseudo_labels.tolist() == [STATES.index("outer")]


def test_an_auto_job_pseudo_labels_its_uploads_once(bench):
    with mock.patch("bearingdx_training.adaptation.source.pseudo_label", wraps=pseudo_label) as spy:
        _, report = bench.adapt(uploads_at(1800), source=False, rpm=1800)
    assert (report.picked, spy.call_count) == ("aligned", 1)


def test_one_loud_noise_under_every_class_is_measured_on_the_quietest(bench):
    quiet = uploads_at(1800, ["inner", "outer"], noise=0.12)
    loud = replace(
        quiet[0], signal=quiet[0].signal + np.random.default_rng(0).normal(0, 0.4, 48_000).astype("f4")
    )
    assert task(bench, [*quiet, loud]).source.noise == pytest.approx(0.4 / quiet[0].signal.std(), rel=0.25)


@pytest.mark.parametrize("seed", range(8))
def test_healthy_uploads_say_nothing_of_the_speed(bench, seed):
    healthy = replace(simulate("normal", 1200, seed=seed), rpm=None, label=None)
    assert task(bench, [healthy]).source.speed.origin == "unknown"


@pytest.mark.parametrize("level", [0, 1, 2])
def test_the_noise_level_is_found_from_the_uploads(bench, level):
    rng = np.random.default_rng(0)
    noisy = [
        replace(
            each, signal=(each.signal + level * each.signal.std() * rng.standard_normal(48_000)).astype("f4")
        )
        for each in uploads_at(1800, ["inner", "outer", "ball"])
    ]
    assert task(bench, noisy).source.noise == pytest.approx(level, rel=0.25)


@pytest.mark.parametrize("single_windows", [False, True])
@pytest.mark.parametrize("method", ["jmmd", "mk-mmd"])
def test_the_gate_stops_a_published_method_on_healthy_uploads(bench, method, single_windows):
    uploads = uploads_at(1800, ["normal"], single_windows=single_windows)
    _, report = bench.adapt(uploads, source=False, method=method)
    assert not report.gate.passed
    assert report.unseen_classes


def test_auto_on_healthy_uploads_loses_nothing(bench):
    bundle, report = bench.adapt(uploads_at(1800, ["normal"]), source=False)
    assert (report.source, report.class_mix, report.gate.passed) == ("embedding-bank", {"normal": 1}, True)
    assert [answer(bundle, state, 1800)[1] for state in STATES] == ["none", *STATES[1:]]


def test_the_gate_stops_a_model_that_has_collapsed_to_one_class(bench, monkeypatch):
    def collapse(task, tick):
        network = load(bench.model, CPU).network
        network.envelope_head.bias.data[0] = 1e3
        return Proposal(Trial("collapsed", "", network))

    monkeypatch.setattr("bearingdx_training.methods.jmmd.adapt", collapse)
    _, report = bench.adapt(uploads_at(1800, single_windows=True), method="jmmd")
    assert report.candidates[-1].checks["weakest_class"] == 0
    assert "worst class fell" in " ".join(report.gate.reasons)


def ringing(recording, **fields):
    """With a tone at 4.5 kHz, in band 95 of the log spectrum."""
    tone = 0.3 * recording.signal.std() * np.sin(0.75 * np.pi * np.arange(len(recording.signal)), dtype="f4")
    return replace(recording, signal=recording.signal + tone, **fields)


def misreading(bench, mistakes):
    """The bench's network, but calling healthy the windows that `mistakes` picks by spectrum and class."""
    network = load(bench.model, CPU).network
    sound = network.classify

    def classify(embeddings):
        features, logits = sound(embeddings)
        logits[mistakes(embeddings[:, network.pooled :], logits.argmax(1)), 0] = 1e3
        return Output(features, logits)

    network.classify = classify
    return network


def with_the_tone(spectra, classes):
    return spectra[:, 95] > spectra[:, 90] + 1


def one_in(count):
    return lambda spectra, classes: torch.arange(len(classes)) % count == 0


@pytest.mark.parametrize("scorer", SCORERS)
def test_each_scorer_stops_a_network_that_the_others_miss(bench, scorer):
    healthy, inner, *_ = every = uploads_at(1800)
    never, short = lambda spectra, classes: classes < 0, replace(inner, signal=inner.signal[:2048])
    uploads, serving, candidate = {
        "source_recall": (
            every[1:3],
            never,
            lambda spectra, classes: one_in(5)(spectra, classes) & (classes == 3),
        ),
        "weakest_class": ([], one_in(3), lambda spectra, classes: classes == 3),
        "labels_matched": ([*every, ringing(short, label="inner")], never, with_the_tone),
        "faults_heard": ([ringing(healthy)], never, with_the_tone),
        "agreement": ([healthy, ringing(inner), *every[2:]], never, with_the_tone),
    }[scorer]
    request = AdaptationRequest(rpm=1800)
    job = task_for(load(bench.model, CPU), bench.source.training, uploads, request)
    validator = Validator(
        job.source,
        job.uploads,
        task(bench, uploads, source=False).pseudo_labels if uploads else job.pseudo_labels,
    )
    proposal = Proposal(Trial("", "", misreading(bench, candidate)), from_baseline=True)
    (reason,) = validator.judge(proposal, validator.scores(misreading(bench, serving))).reasons
    assert reason.startswith(SCORERS[scorer].subject)


def test_a_far_speed_without_source_recordings_is_not_activated_and_says_how_to_get_them(bench):
    _, report = bench.adapt(uploads_at(1200), source=False, rpm=1200)
    assert not report.gate.passed
    assert "bearingdx datasets" in report.gate.reasons[-1]


@pytest.mark.parametrize("method", METHODS.built_in)
@pytest.mark.parametrize("source", [True, False], ids=["recordings", "bank"])
@pytest.mark.parametrize("label", [None, "Healthy"])
def test_another_machine_is_refused_with_the_remedy(bench, method, source, label):
    with pytest.raises(InvalidInput, match=r"another machine.*`bearing`"):
        bench.adapt([replace(hum(0), label=label), hum(1)], source=source, method=method, rpm=1800)


def test_another_machine_among_the_models_own_is_rejected_and_cannot_be_labelled_healthy(bench):
    own = uploads_at(1800)
    bundle, report = bench.adapt([*own, hum(0)], source=False, rpm=1800)
    assert (report.unrecognised_share, report.gate.passed) == (0.2, True)
    assert diagnose(Classifier(bundle, "test"), hum(1)).status == "uncertain"
    with pytest.raises(InvalidInput, match="another machine"):
        bench.adapt([*own, replace(hum(0), label="normal")], source=False, rpm=1800)


def test_a_label_holds_for_the_uploads_like_it(bench):
    """At this speed the bank names nothing by itself."""
    first, second = (simulate("outer", 1200, seed=seed) for seed in (4, 5))
    _, report = bench.adapt([first, replace(second, label=None), *uploads_at(1200, ["normal"])], source=False)
    assert (report.labelled_uploads, report.gate.passed) == (1, True)
    assert report.class_mix == {"outer": pytest.approx(2 / 3, abs=1e-3)}


@pytest.mark.parametrize("labels", [("normal", "outer"), ("outer", "normal")])
def test_labels_that_disagree_hold_for_no_other_upload_whatever_their_order(bench, labels):
    uploads = [
        replace(simulate("normal", 1800, seed=n), label=each) for n, each in enumerate([*labels, None])
    ]
    expected = [STATES.index(each) for each in (*labels, "normal")]
    assert task(bench, uploads, source=False).pseudo_labels.tolist() == expected


def test_as_many_healthy_machines_as_classes_are_not_shared_out_among_the_faults(bench):
    (healthy,) = uploads_at(1800, ["normal"])
    tones = 0.045 * np.sin(np.outer([0.3, 0.6, 0.9, 2.5], np.arange(48_000)), dtype="f4")
    found = task(bench, [replace(healthy, signal=healthy.signal + each) for each in tones], source=False)
    assert found.uploads.split(len(STATES)) is not None
    assert found.seen_classes == [0]


@pytest.mark.parametrize("method", ["auto", "jmmd", "mk-mmd"])
def test_shuffled_target_labels_leave_the_weights_unchanged(bench, method):
    """The target's labels are in the benchmark's hands from the start, and must only ever score."""
    target = source_of(rpm=1750)

    def weights(labels):
        training = [replace(each, label=label) for each, label in zip(target.training, labels, strict=True)]
        uploads = uploads_of(replace(target, training=training), "all classes", False, 0)
        bundle, _ = bench.adapt(uploads, source=method == "auto", method=method, rpm=1750)
        return [(bundle / name).read_bytes() for name in BUNDLE_FILES]

    true = weights(STATES)
    assert true == weights(STATES[1:] + STATES[:1])
    assert (bench.model / WEIGHTS_FILE).read_bytes() not in true


def test_a_fault_that_was_left_out_of_training_is_never_healthy(tmp_path):
    bench = Bench(tmp_path, ("normal", "inner", "outer"))
    bundle, _ = bench.adapt(uploads_at(1500), rpm=1500)
    # All the simulated faults have one spectrum, so only the network's features can tell.
    assert answer(bench.model, "ball", 1800)[0] == "uncertain"
    assert answer(bundle, "ball", 1500)[0] != "healthy"
    assert answer(bundle, "normal", 1500) == ("healthy", "none")


@pytest.mark.parametrize(
    ("uploads", "options", "message"),
    [
        (3, {}, "hold 3 windows, and adapting needs 16"),
        (0, {"rpm": 1200, "method": "jmmd"}, "Too few uploads"),
        (0, {"rpm": 1200, "source": False}, "bearingdx datasets"),
        (0, {"rpm": 20}, "Check that it is in rpm"),
    ],
)
def test_too_little_to_go_on_is_refused_with_what_is_needed(bench, uploads, options, message):
    with pytest.raises(InvalidInput, match=message):
        bench.adapt(uploads_at(1200, single_windows=True)[:uploads], **options)
