import numpy as np
import pytest
from tests.diagnosis.signals import RATE_HZ, tones

from bearingdx.diagnosis import indicators


def measure(signal, rate_hz, unit, rpm=None):
    (found,) = indicators.measure(signal[None], unit)
    return indicators.with_velocity(found, indicators.spectrum_of(signal, rate_hz, found.rms), rpm)


def levels_of(signal, rate_hz):
    signal = np.float32(signal)
    (found,) = indicators.measure(signal[None], None)
    levels = indicators.levels_of(
        signal, found, indicators.spectrum_of(signal, rate_hz, found.rms), len(signal) / rate_hz
    )
    return {indicators.level_in_words(name): level for name, level in levels.items()}


@pytest.mark.parametrize("share", [1, 0.5, 0.1])
def test_noise_that_is_on_for_a_share_of_the_time_has_the_spectral_kurtosis_of_theory(share):
    gate = np.arange(640_000) % 3200 < 3200 * share
    signal = np.float32(np.random.default_rng(0).normal(size=len(gate)) * gate)
    found = indicators.spectral_kurtosis(signal, float(signal.std()))
    assert found == pytest.approx(2 / share - 2, rel=0.1, abs=0.1)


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


@pytest.mark.parametrize("seconds", [1, 3.3])
@pytest.mark.parametrize(("rpm", "order"), [(480, 1), (200, 2), (600, 1), (660, 1), (2950, 2), (2950, 3)])
def test_velocity_holds_the_shafts_line_however_slow_and_names_its_order(rpm, order, seconds):
    hz = order * rpm / 60
    found = measure(np.float32(tones(seconds, [hz])), RATE_HZ, "m/s2", rpm)
    assert found.velocity_rms_mm_s == pytest.approx(1000 / (2 * np.pi * hz) / 2**0.5, rel=0.02)
    assert found.velocity_order == (order if order < 3 else None)


def test_the_top_band_ends_at_half_the_sample_rate():
    assert indicators.level_in_words("4000", 12_000) == "level from 4000 to 6000 Hz"


def test_no_velocity_where_the_recording_is_too_short_to_hold_the_shafts_line():
    assert measure(np.float32(tones(0.2, [8])), RATE_HZ, "g", 480).velocity_rms_mm_s is None


@pytest.mark.parametrize("points", [6000, 16_384, 100_000])
def test_a_tone_gives_its_rms_in_its_own_band_whatever_the_offset(points):
    levels = levels_of(50 + 3 * np.sin(2 * np.pi * 700 * np.arange(points) / 12_000), 12_000)
    assert indicators.ratio(levels["level from 500 to 1000 Hz"]) == pytest.approx(3 / np.sqrt(2), rel=0.01)
    assert indicators.ratio(levels["level from 1000 to 2000 Hz"]) == pytest.approx(
        0.03 / np.sqrt(2), rel=0.01
    )
    assert indicators.ratio(levels["kurtosis"]) == pytest.approx(1.5, rel=0.01)


def test_a_band_with_too_few_lines_is_left_out():
    levels = levels_of(np.random.default_rng(0).normal(size=900), 12_000)
    assert "level from 125 to 250 Hz" not in levels
    assert "level from 500 to 1000 Hz" in levels
