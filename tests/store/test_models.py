from dataclasses import replace

import numpy as np
import pytest
from tests.toy import add_toy, write_toy

from bearingdx.core.errors import Conflict, InvalidInput, NotFound
from bearingdx.core.simulation import STATES, simulate
from bearingdx.store import audit
from bearingdx.store.catalog import bundles, conditions, models


def test_source_recordings_come_back_as_they_went_in(shared_site):
    add_toy(shared_site, "whole")
    with shared_site.store.read() as session:
        for state, stored in zip(STATES, models.read_source(session, "whole"), strict=True):
            assert (stored.label, stored.rpm, stored.sample_rate_hz) == (state, 1800, 12_000)
            np.testing.assert_array_equal(stored.signal, simulate(state, 1800, seconds=1).signal)


def test_a_replacement_that_fails_keeps_the_old_source(shared_site):
    add_toy(shared_site, "kept")
    good = simulate("inner", 900, seconds=1)
    with pytest.raises(InvalidInput, match="no class 'rust'"), shared_site.store.write() as session:
        models.replace_source(session, "kept", [good, replace(good, label="rust")])
    with shared_site.store.read() as session:
        assert models.count_source(session, "kept") == len(STATES)


def test_a_replacement_is_in_the_audit_record(shared_site):
    add_toy(shared_site, "told")
    with shared_site.store.write() as session:
        models.replace_source(session, "told", [simulate("inner", 900, seconds=1)])
        actions = [each.action for each in session.scalars(audit.newest_first("/models/told"))]
    assert actions == ["change", "create"]


@pytest.mark.parametrize("name", ["", "../x", "a/b", ".hidden", "-x", "=cmd()", "a\0", "a\n", "x" * 101])
def test_malformed_names_are_refused(shared_site, name):
    with pytest.raises(InvalidInput), shared_site.store.read() as session:
        models.check_name(session, name)
    with pytest.raises(NotFound), shared_site.store.read() as session:
        models.get(session, name)


def test_models_and_conditions_share_their_names(shared_site):
    add_toy(shared_site, "first")
    with shared_site.store.write() as session:
        conditions.add(session, "Pumpe-Süd", "first", None, None)
    with pytest.raises(Conflict), shared_site.store.write() as session:
        conditions.add(session, "first", "first", None, None)
    with pytest.raises(Conflict):
        add_toy(shared_site, "Pumpe-Süd")


def test_a_damaged_cached_bundle_is_fetched_again(shared_site):
    add_toy(shared_site, "damaged", seed=7)
    graph = models.bundle_folder(shared_site.store, "damaged") / "model.onnx"
    graph.write_bytes(graph.read_bytes()[:-1] + b"?")
    models.bundle_folder(shared_site.store, "damaged")
    assert graph.read_bytes() == (write_toy(shared_site.folder / "again") / "model.onnx").read_bytes()


def test_a_bundle_goes_with_its_last_user(shared_site):
    store = shared_site.store
    for name in ("twin-1", "twin-2"):
        add_toy(shared_site, name, seed=8)
    cached = models.bundle_folder(store, "twin-1")
    for name, remains in (("twin-1", True), ("twin-2", False)):
        with store.write() as session:
            models.delete(session, name)
        bundles.prune_cache(store)
        assert cached.exists() == remains
