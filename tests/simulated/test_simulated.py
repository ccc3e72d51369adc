"""A classifier from healthy uploads and a bearing, on a simulated machine that the training never draws."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, hilbert, sosfilt
from tests.orders import orders_of
from tests.training.bench import quiet

from bearingdx.core.adaptation import AdaptationRequest, Report
from bearingdx.core.bearing import GivenOrders, Orders
from bearingdx.core.bundle import read_description
from bearingdx.core.errors import InvalidInput
from bearingdx.core.job_folder import JobFolder, write_recordings
from bearingdx.core.simulation import ORDERS, simulate
from bearingdx.core.windows import Framing
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.diagnosis.verdict import diagnose
from bearingdx.readers.manifest import read_manifest
from bearingdx.resources import SHIPPED_MODELS
from bearingdx.signal.simulation import random_defect
from bearingdx_training import adapt
from bearingdx_training.adapt import make_result, train_on_simulated_faults
from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.loop import Schedule
from bearingdx_training.model import write_description
from bearingdx_training.networks.base import Recipe
from bearingdx_training.networks.simulated import EnvelopeSpectrum
from bearingdx_training.simulated.faults import complete_orders
from bearingdx_training.simulated.manifest import train_from_manifest
from bearingdx_training.simulated.screening import screen

REQUEST = AdaptationRequest(rpm=1500, bearing="6205", device="cpu")


def upload(state="normal", seed=0, label=None, rpm=1500, **options):
    return replace(simulate(state, rpm, 2, seed=seed, **options), label=label)


def hissing(seed):
    """Louder in one band, with no impacts."""
    recording = upload(seed=seed)
    noise = np.random.default_rng(seed).standard_normal(len(recording.signal))
    hiss = sosfilt(butter(4, (4000, 5000), "bandpass", fs=12_000, output="sos"), noise)
    return replace(recording, signal=np.float32(recording.signal + hiss))


def screened(*uploads):
    return screen(uploads, REQUEST)


@pytest.mark.parametrize("part", ["inner", "outer", "ball"])
def test_random_defects_strike_at_their_parts_order(part):
    rng, turns = np.random.default_rng(0), 20
    envelopes = np.abs(hilbert([random_defect(rng, part, ORDERS, 8192, turns) for _ in range(40)]))
    power = (np.abs(np.fft.rfft(envelopes)) ** 2).mean(0)
    at = {name: power[round(ORDERS[name] * turns)] for name in ("inner", "outer", "ball")}
    assert max(at, key=at.get) == part


def test_a_defect_grows_with_its_strength_at_any_order():
    weak, strong, none = (
        simulate("outer", 1200, strength=each, orders={"outer": 7.1}).signal for each in (0.5, 2, 0)
    )
    assert strong - none == pytest.approx(4 * (weak - none), abs=1e-5)
    spectrum = np.abs(np.fft.rfft(np.abs(hilbert(strong))))
    assert (1 + spectrum[1:].argmax()) / 4 == pytest.approx(7.1 * 20, rel=0.005)


@pytest.mark.parametrize("given", [("inner", "outer"), ("outer", "cage"), ("inner",)])
def test_orders_that_were_left_out_are_estimated(given):
    exact = dict(orders_of("6205"))
    assert complete_orders(Orders(**{part: exact[part] for part in given})) == pytest.approx(exact, rel=0.02)


def test_damaged_and_much_louder_uploads_stay_out_of_the_background():
    louder = replace(upload(seed=4), signal=9.81 * upload(seed=4).signal)
    screening = screened(upload("outer"), upload(), hissing(1), upload(seed=2), louder)
    assert [each.healthy for each in screening.uploads] == [False, True, False, True, True]
    assert [note[:31] for note in screening.notes] == [
        "1 of 5 uploads show bearing dam",
        "1 of 5 uploads are much louder ",
    ]


def test_a_fault_of_no_simulated_part_is_never_the_background():
    assert [each.healthy for each in screened(upload(), upload(seed=1, label="cage")).uploads] == [
        True,
        False,
    ]


def test_a_slower_upload_that_is_much_louder_is_not_healthy():
    screening = screened(upload(), upload(seed=1), upload(rpm=1000, noise=0.6))
    assert [each.healthy for each in screening.uploads] == [True, True, False]


def test_impacts_of_a_part_whose_order_was_left_out_are_damage():
    request = REQUEST.model_copy(update={"bearing": GivenOrders(orders=Orders(outer=ORDERS["outer"]))})
    with pytest.raises(InvalidInput, match="All 2 uploads"):
        screen([upload("inner"), upload("inner", seed=1)], request)


def single_windows(state):
    whole = upload(state)
    return [replace(whole, signal=whole.signal[start : start + 2048]) for start in range(0, 16_000, 1000)]


def test_single_windows_are_searched_together_for_damage():
    assert all(each.healthy for each in screened(*single_windows("normal")).uploads)
    with pytest.raises(InvalidInput, match="All 16 uploads show bearing damage"):
        screened(*single_windows("outer"))


@pytest.mark.parametrize(
    ("rates_hz", "chosen_hz", "kept"),
    [
        ((25_600, 25_600, 5000), 12_000, 2),
        ((25_600, 5000), 12_000, 1),
        ((12_000, 12_000, 11_000), 12_000, 3),
        ((8000, 8000, 25_600), 8000, 3),
    ],
)
def test_one_upload_at_a_low_rate_does_not_set_the_versions(rates_hz, chosen_hz, kept):
    screening = screened(*(simulate("normal", 1500, 3, hz) for hz in rates_hz))
    assert (screening.framing.sample_rate_hz, len(screening.uploads)) == (chosen_hz, kept)
    assert any("were left out" in note for note in screening.notes) == (kept < len(rates_hz))


def test_a_refusal_tells_of_the_uploads_that_were_left_out():
    """One is too short for a window at the version's rate, and one is too slowly sampled."""
    short = replace(upload(), signal=upload().signal[:2048], sample_rate_hz=48_000)
    with pytest.raises(InvalidInput, match=r"All 2 uploads .* 2 of 4 uploads were left out"):
        screened(upload("outer"), upload("inner"), short, upload(sample_rate_hz=5000))


def test_a_parts_label_takes_the_likeliest_class_of_that_part(tmp_path, monkeypatch):
    """The shipped model has three classes of each race. Here it has none of the ball."""
    folder, given = JobFolder(tmp_path), []
    model = read_description(shutil.copytree(SHIPPED_MODELS / "cwru", folder.model))
    classes = [
        each.model_copy(update={"part": None}) if each.part == "ball" else each for each in model.classes
    ]
    write_description(model.model_copy(update={"classes": tuple(classes)}), folder.model)
    folder.request.write_text(REQUEST.model_dump_json())
    write_recordings(
        folder.uploads, [upload("outer", label=each) for each in ("outer", "ball", "inner-014", None)]
    )
    report = Report.model_construct(notes=())
    monkeypatch.setattr(adapt, "adapt", lambda _, source, uploads, *rest: given.extend(uploads) or report)
    notes = make_result(folder, quiet).notes

    odds = Classifier(folder.model, "cwru").run(model.framing.cut(upload("outer"))).probabilities.mean(0)
    likeliest = model.labels[np.where(np.array(model.parts) == "outer", odds, -1).argmax()]
    assert [each.label for each in given] == [likeliest, "inner-014", None]
    assert f"outer was read as {likeliest}" in notes[0]
    assert "labelled ball were left out" in notes[1]


def test_a_label_is_believed_over_the_level():
    screening = screened(upload(), replace(hissing(1), label="normal"), upload(seed=2, label="ball"))
    assert [each.healthy for each in screening.uploads] == [True, True, False]


@pytest.mark.parametrize(
    ("uploads", "said"),
    [
        ([upload("outer"), upload("inner")], "All 2 uploads show bearing damage"),
        ([upload("outer"), replace(upload(), signal=upload().signal[:12_000])], "Only 5 windows"),
        ([upload()], "Too few uploads"),
    ],
)
def test_too_little_health_makes_no_version(uploads, said, tmp_path):
    with pytest.raises(InvalidInput, match=said):
        train_on_simulated_faults(uploads, REQUEST, tmp_path, quiet)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def over_a_range(tmp_path_factory):
    """At 1800 rpm the outer race strikes as often as the inner does at 1200."""
    folder = tmp_path_factory.mktemp("range")
    uploads = [upload(rpm=rpm, seed=seed) for rpm in (1200, 1800) for seed in (0, 1)]
    train_on_simulated_faults(uploads, REQUEST, folder, quiet)
    return Classifier(folder, "own")


@pytest.mark.parametrize("rpm", [1200, 1500, 1800])
@pytest.mark.parametrize("state", ["normal", "inner", "outer"])
def test_one_version_covers_the_speeds_that_its_uploads_span(over_a_range, rpm, state):
    recording = upload(state, seed=9, rpm=rpm)
    answer = diagnose(over_a_range, replace(recording, signal=recording.signal[:2048]))
    assert (answer.label, answer.status) == (state, "healthy" if state == "normal" else "fault")


def test_a_change_with_no_part_is_uncertain(over_a_range):
    assert diagnose(over_a_range, hissing(5), "6205").status == "uncertain"


def test_a_manifest_with_no_part_column_names_parts_by_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(EnvelopeSpectrum, "recipe", Recipe(Schedule(3, 4e-3), Augmentation()))
    lines = ["file,label,sample_rate_hz,rpm"]
    for state, label in (("normal", "Healthy"), ("outer", "Outer"), ("inner", "rattle")):
        np.save(tmp_path / f"{state}.npy", simulate(state, 1500, 3).signal)
        lines.append(f"{state}.npy,{label},12000,1500")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    monkeypatch.setattr("bearingdx_training.methods.auto.fit", lambda *_: {})
    report = train_from_manifest(read_manifest(tmp_path / "manifest.csv"), REQUEST, tmp_path / "own", quiet)
    assert (report.labelled_uploads, list(report.class_mix)) == (2, ["normal", "outer"])


def test_a_manifest_of_healthy_recordings_alone_trains(tmp_path, monkeypatch):
    monkeypatch.setattr(EnvelopeSpectrum, "recipe", Recipe(Schedule(30, 4e-3), Augmentation()))
    np.save(tmp_path / "sound.npy", simulate("normal", 1500, 5, 25_600).signal)
    (manifest := tmp_path / "manifest.csv").write_text(
        "file,label,sample_rate_hz,rpm\nsound.npy,healthy,25600,1500"
    )
    request = AdaptationRequest(bearing="6205", device="cpu")
    report = train_from_manifest(read_manifest(manifest), request, tmp_path / "own", quiet)
    model = read_description(tmp_path / "own")
    assert (model.labels, model.framing) == (("normal", "inner", "outer", "ball"), Framing(12_000, 2048))
    assert (report.labelled_uploads, model.held_back_accuracy) == (1, 100)
