import numpy as np
import pytest
from tests.diagnosis.signals import noise, tones

from bearingdx.signal.envelope import rfft
from bearingdx.signal.spectra import MIN_LINE, find_peaks, spectra_of

RATE_HZ = 2000


def spectra(signal, segment_s):
    return spectra_of(np.float32(signal)[None], RATE_HZ, segment_s)


@pytest.mark.parametrize("segment_s", [8, 2])
def test_a_line_between_bins_keeps_its_frequency_and_amplitude(segment_s):
    signal = 0.3 * tones(8, [123.37], rate_hz=RATE_HZ) + 0.01 * noise(8, rate_hz=RATE_HZ)
    peaks = find_peaks(spectra(signal, segment_s))
    peak = peaks.significance.argmax()
    assert peaks.hz[peak] == pytest.approx(123.37, abs=0.01)
    assert peaks.amplitude[peak] == pytest.approx(0.3, rel=0.05)


def test_a_smeared_line_keeps_its_amplitude_at_the_broad_resolution():
    time_s = np.arange(8 * RATE_HZ) / RATE_HZ
    signal = 0.3 * np.sin(2 * np.pi * 200 * time_s + 2 * np.sin(np.pi * time_s)) + 0.01 * noise(
        8, rate_hz=RATE_HZ
    )
    sharp = spectra(signal, 8)
    peaks = find_peaks(sharp.broadened(32))
    assert find_peaks(sharp).amplitude.max() < 0.2
    assert peaks.amplitude.max() == pytest.approx(0.3, rel=0.1)
    assert peaks.hz[peaks.amplitude.argmax()] == pytest.approx(200, abs=0.2)


@pytest.mark.parametrize(("segment_s", "times"), [(60, 1), (15, 1), (4, 1), (60, 4), (15, 4)])
@pytest.mark.parametrize("slope", [0, 1])
def test_noise_is_significant_no_more_often_than_it_should_be(segment_s, times, slope):
    found = spectra(noise(60, slope=slope, rate_hz=RATE_HZ), segment_s)
    found = found if times == 1 else found.broadened(times)
    frequencies = RATE_HZ / 2 / found.width_hz
    assert 0.05 < len(find_peaks(found).hz) / frequencies / np.exp(-MIN_LINE) < 2


@pytest.mark.parametrize("points", [2, 8, 1000, 1250, 25_600])
def test_the_quick_transform_is_numpys(points):
    signal = np.float32(noise(1)[:points])
    assert rfft(signal) == pytest.approx(np.fft.rfft(np.float64(signal), norm="forward"), abs=1e-6)
