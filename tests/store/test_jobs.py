"""The races that processes cannot be made to run on cue."""

import pytest
from tests.toy import add_toy, write_toy

from bearingdx.core.adaptation import AdaptationRequest, Gate, Report
from bearingdx.core.bearing import GivenOrders, Orders
from bearingdx.core.bundle import read_description
from bearingdx.core.errors import Conflict
from bearingdx.store import bearings, jobs
from bearingdx.store.catalog import conditions

PASSED = Report.model_construct(gate=Gate(passed=True))


@pytest.fixture
def session(site):
    add_toy(site)
    with site.store.write() as session:
        yield session


@pytest.fixture
def job(session):
    return jobs.add(session, conditions.add(session, "pump", "toy", None, None), AdaptationRequest(), True)


@pytest.fixture
def result(tmp_path):
    return write_toy(tmp_path / "result", seed=1)


def test_a_worker_that_was_taken_for_dead_can_no_longer_write(session, job, result):
    old, new = jobs.take_up(session, job.id), jobs.take_up(session, job.id)
    assert not jobs.note_progress(session, old, 0.5, "training")
    assert not jobs.publish(session, old, result, PASSED)
    jobs.finish(session, old, "too late")
    assert (job.state, job.version) == ("running", None)
    assert jobs.publish(session, new, result, PASSED)


def test_a_crash_after_publishing_makes_no_second_version(session, job, result):
    attempt = jobs.take_up(session, job.id)
    for _ in range(2):
        jobs.publish(session, attempt, result, PASSED)
    with pytest.raises(Conflict):
        jobs.cancel(session, job.id)
    assert jobs.take_up(session, job.id) is None
    assert (job.state, conditions.get(session, "pump").last_version) == ("succeeded", 1)


def test_a_result_that_comes_after_a_cancel_is_dropped(session, job, result):
    attempt = jobs.take_up(session, job.id)
    jobs.cancel(session, job.id)
    jobs.publish(session, attempt, result, PASSED)
    assert (job.state, conditions.get(session, "pump").last_version) == ("cancelled", 0)


def test_orderly_stops_are_not_counted_as_crashes(session, job):
    for _ in range(jobs.MAX_CRASHES + 1):
        jobs.hand_back(session, jobs.take_up(session, job.id))
    assert job.state == "queued"


@pytest.mark.parametrize(("outer", "active"), [(3.585, 1), (2.4, None)])
def test_a_version_stops_when_the_orders_that_it_was_trained_on_are_replaced(session, result, outer, active):
    trained = GivenOrders(name="Idler", orders=Orders(outer=3.585))
    description = read_description(result).model_copy(update={"bearing": trained})
    (result / "bundle.json").write_text(description.model_dump_json())
    bearings.put(session, [trained])
    condition = conditions.add(session, "fan", None, 1500, None, "Idler")
    job = jobs.add(session, condition, AdaptationRequest(), True)
    jobs.publish(session, jobs.take_up(session, job.id), result, PASSED)
    bearings.put(session, [GivenOrders(name="IDLER", orders=Orders(outer=outer))])
    assert condition.active_version == active
