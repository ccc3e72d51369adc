"""From recordings to training windows: the split, the pool and re-timing."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from bearingdx.core.job_folder import POINT_BUDGET, within_budget
from bearingdx.core.recording import Recording
from bearingdx.core.simulation import ORDERS, simulate
from bearingdx.core.windows import Framing
from bearingdx.readers.source import split
from bearingdx.signal.retiming import grains, modulated_noise, retime
from bearingdx_training.augment import retiming
from bearingdx_training.data.pool import Pool

CPU = torch.device("cpu")


def test_no_value_is_in_both_splits_however_windows_overlap():
    (early,), (late,) = split(Recording(np.arange(50_000, dtype=np.float32), 12_000), None, 2048)
    drawn = [Pool([each.signal], [0], 2048, CPU).draw(2000).inputs for each in (early, late)]
    assert drawn[0].max() < 35_000 <= drawn[1].min()
    assert len(early.signal) + len(late.signal) == 50_000


@given(st.lists(st.integers(8, 40), min_size=1, max_size=6))
def test_a_window_lies_within_one_signal_and_carries_its_class(lengths):
    signals = [np.arange(length, dtype=np.float32) + 100 * number for number, length in enumerate(lengths)]
    windows, labels = Pool(signals, range(len(signals)), 8, CPU).draw(200)
    assert (windows.diff() == 1).all()
    assert (windows[:, 0] // 100 == labels).all()


def test_a_rare_class_is_drawn_as_often_as_a_common_one():
    torch.manual_seed(0)
    pool = Pool([np.zeros(10_000, np.float32), np.ones(8, np.float32)], [0, 1], 8, CPU)
    assert pool.draw(4000).labels.float().mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("warp", [grains, modulated_noise])
@pytest.mark.parametrize("ratio", [0.5, 1.6])
def test_retiming_moves_the_impacts_and_leaves_the_resonance(warp, ratio):
    moved = retime(simulate("outer", 1800, noise=0.02).signal, ratio, warp, np.random.default_rng(0))
    hz, power = signal.welch(moved, 12_000, nperseg=256)
    assert hz[5:][power[5:].argmax()] == pytest.approx(2300, abs=100)
    hz, power = signal.welch(np.abs(signal.hilbert(moved)), 12_000, nperseg=8192)
    assert hz[power.argmax()] == pytest.approx(ORDERS["outer"] * 30 * ratio, rel=0.03)


@pytest.mark.parametrize("ratio", [1 / 8, 0.95, 1, 3, 8])
def test_a_source_of_one_window_can_be_retimed(ratio):
    one = Recording(simulate("inner", 1800).signal[:2048], 12_000)
    for copy in retiming.at_speed([(one, ratio)], 2048, np.random.default_rng(0), noisy=False):
        assert len(copy.signal) >= 2048
        assert np.isfinite(copy.signal).all()


def test_each_class_is_retimed_from_its_nearest_speed():
    source = [simulate("inner", 600, 1), simulate("inner", 1200, 1), simulate("outer", 600, 1)]
    pairs = retiming.nearest(source, 1500 / 600, 2048)
    assert [(each.label, each.rpm, ratio) for each, ratio in pairs] == [
        ("inner", 1200, 1.25),
        ("outer", 600, 2.5),
    ]


def test_uploads_past_the_budget_are_cut_to_it():
    long = Recording(np.resize(simulate("normal", 1800).signal, POINT_BUDGET // 16), 12_000)
    held = list(within_budget((long for _ in range(64)), 64, Framing(12_000, 2048)))
    assert sum(len(each.signal) for each in held) == POINT_BUDGET
    assert all(each.signal.base is None for each in held)
