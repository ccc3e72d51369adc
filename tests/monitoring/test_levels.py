import numpy as np
import pytest

from bearingdx.diagnosis.indicators import measure
from bearingdx.monitoring.levels import measure_levels, ratio


def levels_of(signal, rate_hz):
    signal = np.float32(signal)
    return measure_levels(signal, rate_hz, *measure(signal[None], rate_hz, None))


@pytest.mark.parametrize("points", [6000, 16_384, 100_000])
def test_a_tone_gives_its_rms_in_its_own_band_whatever_the_offset(points):
    levels = levels_of(50 + 3 * np.sin(2 * np.pi * 700 * np.arange(points) / 12_000), 12_000)
    assert ratio(levels["level from 500 to 1000 Hz"]) == pytest.approx(3 / np.sqrt(2), rel=0.01)
    assert ratio(levels["level from 1000 to 2000 Hz"]) == pytest.approx(0.03 / np.sqrt(2), rel=0.01)
    assert ratio(levels["kurtosis"]) == pytest.approx(1.5, rel=0.01)


def test_a_band_with_too_few_lines_is_left_out():
    levels = levels_of(np.random.default_rng(0).normal(size=900), 12_000)
    assert "level from 125 to 250 Hz" not in levels
    assert "level from 500 to 1000 Hz" in levels
