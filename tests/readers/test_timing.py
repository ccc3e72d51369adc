import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.timing import step_of

ROWS = np.arange(20_000)
RATES = st.sampled_from([990, 1023.54, 10_000, 12_000, 25_600, 51_200]) | st.floats(500, 60_000)

BLURS = {
    "exact": lambda t, step: t,
    "microseconds": lambda t, step: t.round(6),
    "four decimals": lambda t, step: t.round(4),
    "milliseconds": lambda t, step: np.floor(t * 1e3) / 1e3,
    "six digits": lambda t, step: np.char.mod("%g", t + 9.9).astype(float),
    "float32": lambda t, step: (t + 500).astype(np.float32),
    "unix time": lambda t, step: t + 1.7e9,
    "jitter": lambda t, step: t + np.random.default_rng(0).normal(0, 0.3 * step, len(t)),
    "late stamps": lambda t, step: np.maximum.accumulate(t + 5 * step * (np.arange(len(t)) % 997 == 500)),
    "one stamp a packet": lambda t, step: np.repeat(t[::50], 50)[: len(t)],
}


@pytest.mark.parametrize("blur", BLURS.values(), ids=BLURS)
@given(RATES)
def test_jitter_and_rounding_are_no_gap_but_lost_samples_are(blur, rate_hz):
    times = ROWS / rate_hz
    assert step_of(blur(times, 1 / rate_hz), 1.0).rate_hz() == pytest.approx(rate_hz, rel=5e-4)
    with pytest.raises(InvalidInput, match="has a gap of about"):
        step_of(blur(np.delete(times, slice(7000, 7200)), 1 / rate_hz), 1.0).rate_hz()


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (np.delete(ROWS, 5000), "gap of about 1 samples.* sample 5,000"),
        (ROWS[ROWS % 40 < 30], "gap"),
        (ROWS[ROWS % 8 < 4], "gap"),
        (ROWS[np.random.default_rng(0).random(len(ROWS)) > 0.2], "gap"),
        (np.r_[ROWS, ROWS], "steps back"),
        (np.r_[ROWS[:5000], ROWS[5000:15_000:2]], "not evenly spaced|gap"),
        (ROWS[::-1], "does not run forwards"),
    ],
)
def test_a_broken_clock_is_refused(rows, fault):
    with pytest.raises(InvalidInput, match=fault):
        step_of((rows / 12_000).round(6), 1.0).rate_hz()


def test_rounded_stamps_give_the_whole_rate_that_was_meant():
    assert step_of((ROWS[:2048] / 12_000).round(6), 1.0).rate_hz() == 12_000


def test_stamps_with_no_unit_are_taken_as_seconds_only_where_that_is_credible():
    assert step_of(ROWS / 12_000).rate_hz() == 12_000
    assert step_of(ROWS / 12).rate_hz() is None
    assert step_of(ROWS / 12).rate_hz(hint_hz=12_010) == 12_000
    assert step_of(1.7e12 + ROWS / 12).rate_hz() == 12_000
    assert step_of(ROWS).rate_hz(hint_hz=12_000) is None


@pytest.mark.parametrize("lost_at", [99_999, 100_000, 100_001, 200_040])
def test_a_gap_is_found_anywhere_in_a_long_column(lost_at):
    stamps = np.delete(np.arange(200_050), range(lost_at, lost_at + 3)) / 1000
    with pytest.raises(InvalidInput, match=f"about 3 samples.*at sample {lost_at:,}"):
        step_of(stamps, 1.0).rate_hz()
