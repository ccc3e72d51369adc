import numpy as np
import pytest
from tests.diagnosis.signals import RATE_HZ, impacts, noise, tones

from bearingdx.core.recording import Recording
from bearingdx.diagnosis.evidence import find_evidence
from bearingdx.diagnosis.known_lines import discount, usual_families

HZ = 1480 / 60


def evidence(seed, neighbour, outer=0):
    """A neighbouring machine's impacts, at 7.3 x, and the bearing's own."""
    signal = noise(2, seed) + tones(2, [HZ, 2 * HZ]) + neighbour * impacts(2, 7.3 * HZ, slip=0.004, seed=seed)
    signal += outer * impacts(2, 3.585 * HZ, slip=0.004, ring_hz=9000)
    return find_evidence(Recording(np.float32(signal), RATE_HZ, 1480), "6205")


@pytest.fixture(scope="module")
def usual():
    return usual_families([evidence(seed, 1).families for seed in range(4)])


def test_usual_lines_are_no_finding_until_they_double(usual):
    assert [each.order for each in usual] == [pytest.approx(7.3, rel=0.003)]
    assert evidence(9, 1.3).impacts
    same = discount(evidence(9, 1.3), usual)
    assert (same.impacts, same.order, same.lines) == (False, None, ())
    assert "7.30 x shaft speed were already there" in same.notes[-1]
    assert discount(evidence(9, 2.6), usual) == evidence(9, 2.6)


def test_new_damage_is_found_beside_usual_lines(usual):
    found = discount(evidence(9, 1, outer=0.6), usual)
    assert (found.impacts, found.part, found.order) == (True, "outer", pytest.approx(3.585, rel=0.003))


def test_a_line_that_came_once_is_not_usual():
    assert usual_families([evidence(0, 1).families, *[()] * 7]) == ()
