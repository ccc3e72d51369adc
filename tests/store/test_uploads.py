import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from tests.toy import add_toy, write_toy

from bearingdx.core import job_folder
from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.core.errors import TooLarge
from bearingdx.core.recording import Recording
from bearingdx.core.simulation import simulate
from bearingdx.jobs.folder import fill
from bearingdx.services.upload import checked, hold
from bearingdx.store import jobs
from bearingdx.store.catalog import conditions, models, uploads

NO_LIMIT = 2**40


@pytest.fixture(scope="module")
def store(shared_site):
    add_toy(shared_site)
    return shared_site.store


def numbered(number, label=None, seconds=0.2):
    recording = simulate("normal", 1200, seconds, seed=number)
    recording.signal[0] = number / 100
    return replace(recording, label=label)


def test_of_too_many_the_labelled_and_an_even_spread_are_chosen(store):
    with store.write() as session:
        condition = conditions.add(session, "many", "toy", None, None)
        for number in range(23):
            hold(session, "many", numbered(number, "normal" if number >= 20 else None), NO_LIMIT)

        def chosen(most):
            ids = uploads.choose(session, condition, most)
            return [round(100 * float(each.signal[0])) for each in uploads.read(session, condition, ids)]

        assert chosen(7) == [20, 21, 22, 4, 9, 14, 19]
        assert [len(chosen(most)) for most in range(1, 26)] == [*range(1, 24), 23, 23]


def test_labelled_faults_leave_room_for_health_and_the_unlabelled(store):
    with store.write() as session:
        condition = conditions.add(session, "crowded", "toy", None, None)
        for number, label in enumerate(["outer"] * 9 + ["normal"] * 3 + [None]):
            hold(session, "crowded", numbered(number, label), NO_LIMIT)
        held = uploads.read(session, condition, uploads.choose(session, condition, 8))
        assert [each.label for each in held] == ["outer"] * 5 + ["normal"] * 2 + [None]


def test_the_byte_limit_counts_what_is_held_now(store):
    limit = 2 * numbered(0).signal.nbytes
    with store.write() as session:
        conditions.add(session, "full", "toy", None, None)
        first, _, again = (hold(session, "full", numbered(number), limit).upload for number in (1, 2, 1))
        assert again.id == first.id
        with pytest.raises(TooLarge, match="Delete some"):
            hold(session, "full", numbered(3), limit)
        uploads.delete(session, conditions.get(session, "full", lock=True), first.id)
        hold(session, "full", numbered(3), limit)
        assert conditions.get(session, "full").upload_count == 2


def test_a_jobs_folder_is_written_within_budget_and_one_upload_at_a_time(store, tmp_path, monkeypatch):
    monkeypatch.setattr(job_folder, "POINT_BUDGET", 40 * 4096)
    with store.write() as session:
        condition = conditions.add(session, "long", "toy", None, None)
        for number in range(40):
            hold(session, "long", numbered(number, seconds=8), NO_LIMIT)
        job = jobs.add(session, condition, AdaptationRequest(), activate=True)
    folder = job_folder.JobFolder(tmp_path)
    tracemalloc.start()
    fill(folder, store, job.id)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < condition.upload_bytes / 3
    assert np.shape([each.signal for each in job_folder.StoredRecordings(folder.uploads)]) == (40, 4096)


def test_a_healthy_class_of_any_name_keeps_its_places(store, tmp_path):
    bundle = write_toy(tmp_path / "toy")
    description = bundle / "bundle.json"
    description.write_text(description.read_text().replace('"normal"', '"OK"'))
    with store.write() as session:
        models.add(session, "renamed", bundle)
        condition = conditions.add(session, "ok", "renamed", None, None)
        for number, label in enumerate(["healthy"] * 2 + ["outer"] * 12):
            hold(session, "ok", numbered(number, label), NO_LIMIT)
        held = uploads.read(session, condition, uploads.choose(session, condition, 4))
        assert [each.label for each in held] == ["outer"] * 3 + ["OK"]


def test_an_upload_takes_a_correction_that_was_made_while_it_was_checked(store):
    bare = Recording(numbered(0, seconds=1).signal)
    with store.write() as session:
        draft = checked(conditions.add(session, "raced", "toy", 1200, 24_000), bare, None)
    with store.write() as session:
        condition = conditions.get(session, "raced", lock=True)
        conditions.change(session, condition, {"rpm": 900, "sample_rate_hz": 12_000})
        upload = uploads.add(session, condition, draft, NO_LIMIT).upload
    assert (upload.rpm, upload.sample_rate_hz, upload.windows) == (900, 12_000, 5)
