from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bearingdx.core.simulation import simulate
from bearingdx.diagnosis.classifier import CHUNK_WINDOWS, Classifier
from bearingdx.diagnosis.verdict import diagnose, diagnose_each


@pytest.fixture(scope="module", params=["cwru", "cwru-dae-cnn"])
def classifier(request):
    return Classifier(Path(__file__).parents[2] / "models" / request.param, request.param)


def test_a_window_scores_the_same_alone_and_in_any_chunk(classifier):
    windows = classifier.description.framing.cut(simulate("inner", 1750, seconds=6))[: CHUNK_WINDOWS + 2]
    together = classifier.run(windows)
    assert together.probabilities.shape == (CHUNK_WINDOWS + 2, len(classifier.description.classes))
    for row in (0, CHUNK_WINDOWS + 1):
        alone = classifier.run(windows[row : row + 1])
        assert alone.probabilities[0] == pytest.approx(together.probabilities[row], abs=1e-4)
        assert alone.novelty[0] == pytest.approx(together.novelty[row], rel=1e-3)


def test_a_silent_window_has_finite_scores(classifier):
    scores = classifier.run(np.zeros((1, classifier.description.window), np.float32))
    assert np.isfinite(scores.probabilities).all()
    assert np.isfinite(scores.novelty).all()


def test_cases_in_one_batch_get_their_own_answers(classifier):
    recordings = [
        simulate(state, 1750, seconds) for state, seconds in [("inner", 0.2), ("ball", 1), ("outer", 0.5)]
    ]
    recordings.insert(1, replace(recordings[0], rpm=0))
    recordings.insert(2, replace(recordings[0], signal=1e4 * recordings[0].signal[::-1] + 7))
    recordings += [replace(recordings[-1], unit="g"), replace(recordings[-1], unit="g", sample_rate_hz=2e4)]
    together = diagnose_each(classifier, recordings)
    for recording, batched in zip(recordings, together, strict=True):
        alone = diagnose(classifier, recording)
        assert (batched.status, batched.windows) == (alone.status, alone.windows)
        assert batched.indicators == alone.indicators
        assert batched.probabilities == pytest.approx(alone.probabilities, abs=1e-4)


@pytest.mark.parametrize(("gain", "offset"), [(9.81, 0), (1e-25, 0), (1e30, 0), (3000, 32768), (1, -50)])
def test_unit_gain_and_offset_do_not_change_the_answer(classifier, gain, offset):
    recording = simulate("outer", 1750, seconds=1)
    scaled = replace(recording, signal=np.float32(np.float64(recording.signal) * gain + offset))
    plain, changed = diagnose(classifier, recording, "6205"), diagnose(classifier, scaled, "6205")
    assert (changed.status, changed.part, changed.label) == (plain.status, plain.part, plain.label)
    assert changed.probabilities == pytest.approx(plain.probabilities, abs=1e-3)
    assert changed.evidence.score == pytest.approx(plain.evidence.score, rel=0.01)
