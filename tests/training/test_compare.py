"""The tables of methods and networks, a plug-in that is really installed, and `bearingdx compare`."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bearingdx.cli.main import main
from bearingdx.core.errors import InvalidInput
from bearingdx.core.registry import METHODS, NETWORKS
from bearingdx_training.benchmarks.papers.experiments import Experiment
from bearingdx_training.methods import method_named
from bearingdx_training.networks import name_of, network_named

PLUG_IN = """
from torch import nn

from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.loop import Schedule
from bearingdx_training.methods.transfer import Alignment
from bearingdx_training.networks.base import Network, Output, Recipe
from bearingdx_training.networks.front_ends import LogSpectrum, standardise


def coral_loss(source, labels, target, done):
    return {"coral": (source.features.T.cov() - target.features.T.cov()).square().mean()}


coral = Alignment("coral", "Tuned with Deep CORAL.", coral_loss, Schedule(5, 1e-4, batch=16))


class Dense(Network):
    recipe = Recipe(Schedule(30, 1e-2, batch=16), Augmentation())

    def __init__(self, classes, window):
        super().__init__(classes, window)
        self.spectrum = LogSpectrum()
        self.hidden = nn.Linear(self.spectrum.bands, 16)
        self.head = nn.Linear(16, classes)

    def extract(self, windows):
        return self.spectrum(standardise(windows))

    def classify(self, embeddings):
        features = self.hidden(embeddings).relu()
        return Output(features, self.head(features))
"""
ENTRY_POINTS = """
[bearingdx.methods]
coral = my_lab:coral
jmmd = my_lab:coral
broken = no_such_module:adapt
uncallable = my_lab:__name__

[bearingdx.networks]
broken = no_such_module:Network
not-a-network = my_lab:coral
dense = my_lab:Dense
"""
TONES = {"normal": 0.5, "outer": 1.5}
"""Each class is a tone in noise, in radians a point."""
QUICK = ("--network", "dense", "--jobs", "1", "--device", "cpu")


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The files that pip would leave, on the path of this process and of those that it starts."""
    folder = tmp_path / "site-packages"
    (folder / "my_lab-1.0.dist-info").mkdir(parents=True)
    (folder / "my_lab-1.0.dist-info" / "METADATA").write_text("Name: my-lab\nVersion: 1.0\n")
    (folder / "my_lab-1.0.dist-info" / "entry_points.txt").write_text(ENTRY_POINTS)
    (folder / "my_lab.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    for table in (METHODS, NETWORKS):
        monkeypatch.setattr(table, "data", type(table).data.func(table))


def write_manifest(folder, conditions, seconds=3):
    """`conditions` gives each one's tones by label."""
    rng, lines = np.random.default_rng(0), ["file,label,sample_rate_hz,condition"]
    for condition, tones in conditions.items():
        for label, tone in tones.items():
            points = np.arange(int(12_000 * seconds))
            np.save(folder / f"{len(lines)}.npy", np.sin(tone * points) + rng.standard_normal(len(points)))
            lines.append(f"{len(lines)}.npy,{label},12000,{condition}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def command(*arguments, status=0):
    with pytest.raises(SystemExit, match=str(status)):
        main(map(str, arguments))


def test_every_built_in_name_loads():
    assert all(callable(method_named(name)) for name in METHODS.built_in)
    assert len({network_named(name) for name in NETWORKS.built_in}) == len(NETWORKS.built_in)


def test_plug_ins_are_listed_without_torch(plug_in):
    script = (
        "import sys; from bearingdx.cli.main import build_app; from bearingdx.core.registry import METHODS;"
        "build_app(['compare']); print(METHODS['coral'].summary, 'torch' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True)
        == "From the plug-in my-lab. False\n"
    )


def test_a_plug_in_can_be_imported_first(plug_in):
    assert subprocess.run([sys.executable, "-c", "import my_lab"]).returncode == 0


def test_a_faulty_plug_in_is_named_and_harms_no_other(plug_in):
    for load, name, said in (
        (method_named, "broken", "no_such_module"),
        (method_named, "uncallable", "not a function"),
        (network_named, "not-a-network", "not a subclass"),
        (method_named, "missing", "jan, .*coral"),
    ):
        with pytest.raises(InvalidInput, match=said):
            load(name)
    assert name_of(network_named("dense")(2, 2048)) == "dense"
    assert method_named("jmmd").name == "jmmd"


def test_a_server_trains_adapts_and_serves_with_a_plug_in_and_a_baseline(
    plug_in, site, tmp_path, monkeypatch
):
    manifest = write_manifest(tmp_path, {"slow": TONES})
    monkeypatch.setenv("BEARINGDX_HOME", str(site.home))
    command("train", manifest, "--name", "mine", "--network", "dense")
    client = site.serve().client
    client.create_condition("fast", "mine", sample_rate_hz=12_000)
    for number in (1, 2):
        client.upload("fast", tmp_path / f"{number}.npy")
    job = client.wait(client.adapt("fast", method="coral"))
    assert (job.version, job.report.method, job.report.network) == (1, "coral", "dense")
    assert client.diagnose(tmp_path / "2.npy", condition="fast").label == "outer"
    with pytest.raises(InvalidInput, match=r"Choose from: auto, .*coral"):
        client.adapt("fast", method="Coral")
    assert client.adapt("fast", method="jan").method == "jan"


def test_compare_scores_each_method_and_no_target_label_guides_one(plug_in, tmp_path, capsys):
    """One target has its labels swapped, so a method that is blind to them gets every window wrong."""
    swapped = dict(zip(TONES, reversed(TONES.values()), strict=True))
    manifest, out = write_manifest(tmp_path, {"=a": TONES, "b|c": TONES, "b-c": swapped}), tmp_path / "out"
    command("compare", manifest, "--methods", "coral", "ddc,coral", "--source", "=a", "--out", out, *QUICK)
    results = pd.read_csv(out / "results.csv")
    assert results[["task", "method", "accuracy", "false_alarms"]].to_numpy().tolist() == [
        [task, method, accuracy, 100 - accuracy]
        for task, accuracy in (("'=a to b|c", 100), ("'=a to b-c", 0))
        for method in ("no adaptation", "coral", "ddc")
    ]
    summary = (out / "summary.md").read_text("utf-8")
    assert "| method | =a to b\\|c | =a to b-c | mean | worst |" in summary
    assert "| coral | 100.00 | 0.00 | 50.00 | 0.00 |" in summary
    assert summary in capsys.readouterr().out
    assert (out / "report.html").read_text("utf-8").count('class="plotly-graph-div"') == 1 + 3 * 3


def test_compare_reuses_runs_only_on_request_and_for_the_same_recordings(plug_in, tmp_path, monkeypatch):
    manifest, measure, runs = write_manifest(tmp_path, {"a": TONES, "b": TONES}), Experiment.measure, []
    monkeypatch.setattr(Experiment, "measure", lambda *given: runs.append(1) or measure(*given))

    def runs_made(*options):
        runs.clear()
        command(
            "compare", manifest, "--methods", "coral", "--source", "a", "--out", tmp_path, *QUICK, *options
        )
        return len(runs)

    assert [runs_made(), runs_made(), runs_made("--resume"), runs_made("--resume", "--seeds", 2)] == [
        2,
        2,
        0,
        2,
    ]
    assert "| coral | 2 | 100.00 | 0.00 |" in (tmp_path / "summary.md").read_text("utf-8")
    write_manifest(tmp_path, {"a": TONES, "b": TONES}, seconds=4)
    assert runs_made("--resume") == 2


@pytest.mark.parametrize(
    ("conditions", "seconds", "options", "said"),
    [
        ({"a": TONES}, 3, (), "needs two"),
        ({"a": TONES, "b": TONES}, 3, ("--target", "c"), "Its conditions are a, b"),
        ({"a": TONES, "b": TONES}, 3, ("--methods", "jam"), "no method 'jam'"),
        ({"a": TONES, "b": TONES | {"inner": 1}}, 3, (), "no training recording of inner"),
        ({"a": {"normal": 1}, "b": TONES}, 3, (), "fewer than two classes"),
        ({"a": TONES, "b": TONES}, 0.3, (), "no part to score"),
        ({"a": TONES, "b": TONES}, 1, (), "8 windows"),
    ],
)
def test_compare_refuses_before_it_trains(conditions, seconds, options, said, tmp_path, capsys):
    manifest = write_manifest(tmp_path, conditions, seconds)
    command("compare", manifest, "--methods", "jan", "--out", tmp_path / "out", *options, status=1)
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
