"""The papers' suites: what they plan, how they divide and add noise, and a short run of each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from tests.training.bench import source_of

from bearingdx.core.errors import InvalidInput
from bearingdx_training.benchmarks import default, runner
from bearingdx_training.benchmarks.papers import dae_mkmmd, multiscale_jmmd
from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment, stages
from bearingdx_training.benchmarks.papers.protocols import Noisy, Overlapping, PaperSchedules, PaperTransfer
from bearingdx_training.benchmarks.papers.suite import Paper
from bearingdx_training.benchmarks.rigs import CWRU_SIX, HIT_SM, recordings_at
from bearingdx_training.benchmarks.runner import Setting
from bearingdx_training.evaluation import figures
from bearingdx_training.loop import Schedule
from bearingdx_training.networks.dense import Dbn

PAPERS = {
    "multiscale-jmmd": (multiscale_jmmd.PAPER, ["CNN", "DDC", "DAN", "JAN", "proposed"]),
    "dae-mkmmd": (dae_mkmmd.PAPER, ["ANN", "SVM", "DBN", "MTL-CNN", "FTL-CNN", "TL-CNN"]),
}
BRIEF = PaperSchedules(*[Schedule(6, 1e-3, batch=16)] * 3)


@pytest.mark.parametrize("name", PAPERS)
def test_each_run_has_a_file_of_its_own_and_a_quick_run_is_part_of_the_full_one(name, tmp_path):
    def files(**options):
        stages = PAPERS[name][0].suite().plan(Setting(tmp_path, tmp_path, **options))
        return [runner.file_name(each.key) for stage in stages for each in stage]

    full = files()
    assert len(set(full)) == len(full)
    assert set(files(quick=True)) < set(full)
    assert all(
        any(name in each for name in ("envelope", "default", "udtl", "UDTL"))
        for each in set(files(paper_schedule=True)) & set(full)
    ), "only the rows that the paper lacks may be shared between schedules"


def test_a_suite_with_no_paper_refuses_its_schedule(tmp_path):
    with pytest.raises(InvalidInput, match="no paper"):
        runner.run(default.SUITE, Setting(tmp_path, tmp_path, paper_schedule=True), 1, print)


@pytest.mark.parametrize(("sigma", "share"), [("deviation", 4 / 5), ("variance", 0.36 / 1.36)])
def test_noise_is_k_times_sigma(sigma, share):
    torch.manual_seed(0)
    tone = 0.3 * 2**0.5 * torch.sin(torch.arange(100_000.0))[None]
    noisy = Noisy(k=2, sigma=sigma)(tone)
    assert 1 - float(torch.corrcoef(torch.cat([tone, noisy]))[0, 1]) ** 2 == pytest.approx(share, abs=0.01)


def test_the_papers_protocol_shares_points_but_no_window():
    whole = source_of(["normal"])
    ramps = np.split(np.arange(10_000, dtype="f4"), [7000])
    early, late = ((replace(whole.training[0], signal=each),) for each in ramps)
    divided = Overlapping(200, 30).divide(
        replace(whole, training=early, held_out=late), np.random.default_rng(0)
    )
    uploads, tests = ({int(each.signal[0]) for each in part} for part in (divided.training, divided.held_out))
    assert (len(uploads), len(tests), uploads | tests) == (160, 40, set(range(0, 6000, 30)))
    assert min(tests) < 3000 < max(uploads)


@pytest.mark.data
@pytest.mark.parametrize(("sigma", "power"), [("deviation", 1), ("variance", 2)])
def test_the_target_gets_the_same_noise(data, sigma, power):
    noisy = PaperTransfer(CWRU_SIX, "0hp", "3hp", 2, sigma).target_recordings(data, 0)
    for each, clean in zip(noisy.held_out, recordings_at(data, CWRU_SIX, "3hp").held_out, strict=True):
        assert (each.signal - clean.signal).std() == pytest.approx(2 * clean.signal.std() ** power, rel=0.02)


@pytest.mark.data
@pytest.mark.parametrize("name", PAPERS)
def test_a_quick_run_scores_every_method_draws_its_figures_and_resumes(name, data, tmp_path, monkeypatch):
    """On a few steps, and with the paper's own rows only."""
    paper, methods = replace(PAPERS[name][0], schedules=BRIEF, references=()), PAPERS[name][1]
    monkeypatch.setattr(Dbn, "belief", BRIEF.source)
    monkeypatch.setattr("bearingdx_training.benchmarks.papers.experiments._SVM_WINDOWS", 200)
    monkeypatch.setattr(figures, "POINTS_A_SIDE", 20)
    confusion, drawn = figures.confusion, []
    monkeypatch.setattr(figures, "confusion", lambda *given: drawn.append(given[1]) or confusion(*given))
    monkeypatch.setattr("bearingdx_training.train._BANK_WINDOWS_A_CLASS", 8)
    suite, setting = paper.suite(), Setting(data, tmp_path, True, "cpu", True)
    summary = runner.run(suite, setting, 1, lambda *_: None)

    results = pd.read_csv(tmp_path / "results.csv")
    assert results.method.tolist() == methods
    assert results[["task", "seed"]].drop_duplicates().to_numpy().tolist() == [[str(paper.studied[0]), 0]]
    last = paper.experiments(setting)[-1]
    counts = drawn[-1].confusion
    assert results.accuracy.iloc[-1] == pytest.approx(
        100 * np.mean(counts.diagonal() / counts.sum(1)), abs=1e-3
    )
    assert last.measure(setting)[0]["accuracy"] == results.accuracy.iloc[-1], "a seed must repeat"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('class="plotly-graph-div"') == 1 + 3 * len(methods) + 2 * (name == "dae-mkmmd")
    assert "<script src" not in page

    monkeypatch.setattr(Experiment, "measure", lambda *_: pytest.fail("it ran again"))
    assert runner.run(suite, setting, 1, lambda *_: None) == summary


@pytest.mark.data
@pytest.mark.parametrize(
    ("network", "source", "target"), [("multiscale", "900rpm", "1200rpm"), ("udtl-cnn", "600rpm", "1200rpm")]
)
def test_jmmd_carries_a_waveform_network_to_another_speed(network, source, target, data, tmp_path):
    experiment = Experiment(Entry("jmmd", network, "jmmd"), PaperTransfer(HIT_SM, source, target))
    suite = runner.Suite(lambda _: stages([experiment]), lambda results, _: str(results.accuracy.item()))
    assert float(runner.run(suite, Setting(data, tmp_path, device="cpu"), 1, lambda *_: None)) > 95


def test_a_full_report_keeps_seeds_and_protocols_apart(tmp_path, monkeypatch):
    paper, setting = multiscale_jmmd.PAPER, Setting(tmp_path, tmp_path)
    monkeypatch.setattr(Paper, "_autoencoder", lambda *_: ())
    monkeypatch.setattr(Experiment, "charts", lambda *_: {})
    results = pd.DataFrame(
        {
            "method": each.entry.name,
            "data_set": each.transfer.data_set,
            "task": str(each.transfer),
            "protocol": each.transfer.protocol,
            "seed": each.seed,
            "accuracy": 50.0 if each.transfer.overlapping else 90.0 + each.seed,
        }
        for each in paper.experiments(setting)
    )
    lines = paper.summarise(results, setting).splitlines()
    assert f"| proposed {'| 90.00 ' * 8}| 97.57 |" in lines
    assert "| HIT-SM | proposed | 3 | 91.00 | 1.00 | 90.00 | 92.00 |" in lines
    assert "| HIT-SM | 900rpm to 1200rpm | JAN | 3 | 91.00 | 1.00 | 90.00 | 92.00 |" in lines
    assert "| frozen extractor | 90.00 | 90.00 |" in lines
    assert "| HIT-SM | 90.00 | 50.00 | 97.57 |" in lines
