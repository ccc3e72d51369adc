"""A new user's way from the shipped model to an adapted one, with real training."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from scipy.io import savemat
from typer.testing import CliRunner

from bearingdx.cli import datasets
from bearingdx.core.simulation import simulate
from bearingdx.datasets.catalogue import DATASETS, Dataset
from tests.console.tab import Tab, csv_file

pytestmark = pytest.mark.browser


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The URL of a local server with CWRU's files, simulated. Their checksums pass for the real ones."""
    checksums = {}
    for seed, row in enumerate(DATASETS["cwru"].manifests["all.csv"]):
        state = row["label"].partition("-")[0]
        signal = simulate(state, row["rpm"], 1.5, row["sample_rate_hz"], seed=seed).signal
        savemat(tmp_path / row["file"], {row["channel"]: signal[:, None]})
        checksums[row["file"]] = hashlib.sha256((tmp_path / row["file"]).read_bytes()).hexdigest()
    monkeypatch.setattr(Dataset, "checksums", lambda _: checksums)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_refusal_names_the_fetch_after_which_the_speed_alone_adapts(site, desktop, mirror):
    with Tab(desktop, site.serve()) as tab:
        page = tab.open("models/cwru", scope=None)
        tab.press("Add a condition")
        tab.answer("Add", id="slow", rpm="1200", sample_rate_hz="12000")
        tab.press("Adapt")
        expect(tab.section("Adapt").locator("code")).to_have_text("bearingdx datasets fetch cwru")

        fetched = CliRunner().invoke(
            datasets.app, ["fetch", "cwru", "--mirror", mirror], env=site.environment()
        )
        assert fetched.exit_code == 0, fetched.output
        tab.press("Adapt")
        expect(tab.section("Recent jobs")).to_be_visible(timeout=600_000)
        expect(tab.section("Adapt")).to_contain_text("Version 1 is active.")
        expect(tab.section("Report of version 1")).to_contain_text("Recordings")

        page.get_by_role("link", name="Diagnose a file").click()
        tab.choose(csv_file("inner.csv", "inner", seed=99))
        expect(tab.section("Classifier")).to_contain_text("cwru, version 1")
        expect(tab.section("Classifier").locator(".bars span").first).to_contain_text("inner")
