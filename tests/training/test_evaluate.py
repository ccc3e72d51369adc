"""`bearingdx evaluate`, on recordings whose right scores follow from how they were made."""

import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from bearingdx.cli.main import main
from bearingdx.core.errors import InvalidInput
from bearingdx.core.simulation import simulate
from bearingdx.readers.manifest import read_manifest
from bearingdx.store.catalog import models
from bearingdx_training.evaluation.scorecard import evaluate

MARKUP = "<b>fast</b></script>"


@pytest.fixture
def manifest(tmp_path):
    """Two recordings that the model gets right, and under `wrong`, a fault that is labelled healthy."""
    rows = [("normal", "Healthy", MARKUP), ("outer", "outer", MARKUP), ("inner", "Healthy", "wrong")]
    lines = ["file,label,sample_rate_hz,condition"]
    for state, label, condition in rows:
        np.save(tmp_path / f"{state}.npy", simulate(state, 1800, seed=5).signal[:40_960])
        lines.append(f"{state}.npy,{label},12000,{condition}")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    return tmp_path / "manifest.csv"


def test_the_command_scores_the_held_out_part(bench, site, manifest, tmp_path, monkeypatch, capsys):
    with site.store.write() as session:
        models.add(session, "mine", bench.model, [])
    monkeypatch.setenv("BEARINGDX_HOME", str(site.home))
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", "mine", str(manifest), "--out", str(tmp_path / "out")])
    card = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert card["windows"] == 3 * ((12_288 - 2048) // 512 + 1)
    assert card["recall"] == pytest.approx({"normal": 50, "outer": 100}, abs=5)
    assert card["accuracy"] == pytest.approx(75, abs=5)
    assert (card["conditions"]["wrong"]["false_alarms"], card["conditions"]["wrong"]["missed_faults"]) == (
        100,
        None,
    )
    assert f"{card['accuracy']:.2f}%" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="1"):
        main(["evaluate", "yours", str(manifest)])
    assert "mine" in capsys.readouterr().err


def test_short_recordings_are_scored_only_whole(bench, manifest):
    for each in manifest.parent.glob("*.npy"):
        np.save(each, np.load(each)[:2048])
    with pytest.raises(InvalidInput, match="--whole"):
        evaluate(bench.model, "mine", read_manifest(manifest), False, None)
    assert evaluate(bench.model, "mine", read_manifest(manifest), True, None).overall.labels.size == 3


def test_a_label_that_the_model_lacks_is_refused(bench, manifest):
    manifest.write_text(manifest.read_text().replace(",outer,", ",cage,"))
    with pytest.raises(InvalidInput, match="no class 'cage'"):
        evaluate(bench.model, "mine", read_manifest(manifest), False, None)


@pytest.mark.browser
def test_the_page_draws_with_no_network_and_text_stays_text(bench, manifest, tmp_path):
    evaluate(bench.model, MARKUP, read_manifest(manifest), False, tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        page.locator(".scatterlayer .point").first.wait_for()
        assert page.locator(".js-plotly-plot").count() == 3
        assert page.locator("h1").inner_text() == f"Evaluation of {MARKUP}"
        assert page.locator("td").first.inner_text() == MARKUP
        assert page.locator(".legendtext").first.text_content() == MARKUP
    assert not problems
