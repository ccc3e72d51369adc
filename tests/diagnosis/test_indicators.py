import numpy as np
import pytest
from tests.diagnosis.signals import RATE_HZ, tones

from bearingdx.diagnosis import indicators


def measure(signal, rate_hz, unit):
    return indicators.measure(signal[None], rate_hz, unit)[0]


@pytest.mark.parametrize("gain", [1e-20, 2, 1e30])
def test_a_sine_has_its_textbook_values(gain):
    found = measure(np.float32(gain * (5 + tones(1, [61]))), RATE_HZ, None)
    assert (found.rms / gain, found.peak / gain) == pytest.approx((0.5**0.5, 1), rel=1e-4)
    assert (found.crest_factor, found.kurtosis) == pytest.approx((2**0.5, 1.5), rel=1e-4)


@pytest.mark.parametrize("seconds", [0.5, 3.3])
@pytest.mark.parametrize(
    ("unit", "mm_s2"), [("g", 9806.65), ("m/s^2", 1000), ("M/S²", 1000), ("in/s2", 25.4)]
)
def test_velocity_is_integrated_within_its_band_alone(unit, mm_s2, seconds):
    signal = np.float32(tones(seconds, [2.3, 49.7, 3000]))
    expected = mm_s2 / (2 * np.pi * 49.7) / 2**0.5
    assert measure(signal, RATE_HZ, unit).velocity_rms_mm_s == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("unit", "rate_hz", "seconds"),
    [(None, RATE_HZ, 1), ("V", RATE_HZ, 1), ("g", 1500, 1), ("g", RATE_HZ, 0.05)],
)
def test_no_velocity_without_an_acceleration_that_covers_the_band(unit, rate_hz, seconds):
    assert measure(np.float32(tones(seconds, [50], rate_hz=rate_hz)), rate_hz, unit).velocity_rms_mm_s is None


def test_a_flat_signal_has_no_shape():
    found = measure(np.full(900, 0.1, np.float32), 12_000, None)
    assert (found.rms, found.crest_factor, found.kurtosis) == (0, None, None)
