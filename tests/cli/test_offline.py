"""`train`, `adapt`, `diagnose` and `datasets`, as real commands with no server."""

import json

import numpy as np
import pytest
from tests.servers import Site
from typer.testing import CliRunner

from bearingdx import datasets
from bearingdx.cli.main import COMMANDS, build_app
from bearingdx.core.simulation import STATES, simulate
from bearingdx.store.catalog import models


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("plant")) as site:
        lines = ["file,label,part,condition,sample_rate_hz,rpm"]
        for rpm in (1800, 1750):
            for state in STATES:
                np.save(site.folder / f"{state}-{rpm}.npy", simulate(state, rpm).signal)
                lines.append(f"{state}-{rpm}.npy,{state},{state.replace('normal', 'none')},{rpm},12000,{rpm}")
        (site.folder / "manifest.csv").write_text("\n".join(lines))
        site.trained = site.run(
            "train", site.folder / "manifest.csv", "--name", "fan", "--condition", 1800, "--steps", 120
        )
        yield site


def test_train_stores_the_model_with_only_the_training_part_of_its_source(plant):
    assert "held-out windows" in plant.trained.stdout
    with plant.store.read() as session:
        source = list(models.read_source(session, "fan"))
    assert [(each.label, each.rpm, len(each.signal)) for each in source] == [
        (each, 1800, 33_600) for each in STATES
    ]


def test_adapt_makes_a_model_that_diagnose_uses(plant):
    files = [plant.folder / f"{state}-1750.npy" for state in STATES]
    options = ("--sample-rate", 12_000, "--rpm", 1750)
    report = json.loads(
        plant.run("adapt", "fan", *files, "--name", "fan-2", "--method", "mk-mmd", *options, "--json").stdout
    )
    assert (report["method"], report["source"], report["uploads"]) == ("mk-mmd", "recordings", 4)
    said = plant.run("diagnose", files[1], "--model", "fan-2", "--bearing", "6205", *options).stdout
    assert said.startswith("fault: inner")
    assert "fan-2" in said


def test_diagnose_takes_a_missing_rate_and_rpm_from_the_condition(plant):
    plant.serve("--no-worker").client.create_condition("night", "fan", rpm=1750, sample_rate_hz=12_000)
    said = json.loads(
        plant.run("diagnose", plant.folder / "ball-1750.npy", "--condition", "night", "--json").stdout
    )
    assert (said["label"], said["rpm"], said["sample_rate_hz"]) == ("ball", 1750, 12_000)


def test_a_missing_rate_is_asked_for_by_its_option(plant):
    assert "Give --sample-rate" in plant.run("diagnose", plant.folder / "ball-1750.npy", check=False).stderr


def test_diagnose_searches_a_range_of_speeds_and_keeps_quiet_about_a_model_nobody_asked_for(site):
    np.save(file := site.folder / "pump.npy", simulate("outer", 1130).signal)
    bare = site.run("diagnose", file, "--sample-rate", 12_000).stdout
    assert bare.startswith("uncertain")
    assert not list(site.home.glob("*.sqlite"))
    assert "Give --rpm, or --rpm-min and --rpm-max" in bare
    options = ("--sample-rate", 12_000, "--bearing", 6205, "--rpm-min", 750, "--rpm-max", 1500)
    ranged = site.run("diagnose", file, *options).stdout
    assert ranged.startswith("fault: outer")
    assert not any(words in bare + ranged for words in ("best class", "cwru", "dapt"))


def test_diagnose_gives_the_velocity_once_it_is_told_the_unit(site):
    np.save(file := site.folder / "tone.npy", np.sin(2 * np.pi * 100 * np.arange(24_000) / 12_000))
    said = json.loads(site.run("diagnose", file, "--sample-rate", 12_000, "--unit", "m/s2", "--json").stdout)
    assert said["indicators"]["velocity_rms_mm_s"] == pytest.approx(1000 / (200 * np.pi * 2**0.5), rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "manifest.csv", "--name", "fan"), "fan"),
        (
            ("train", "manifest.csv", "--name", "x", "--network", "dae-cnn", "--window", 2048),
            "takes 900 points",
        ),
        (("train", "manifest.csv", "--name", "x", "--device", "cuda:9"), "no device 'cuda:9'"),
        (
            ("adapt", "fan", "inner-1750.npy", "--name", "x"),
            "inner-1750.npy: The signal has 48000 points and no",
        ),
        (("adapt", "fan", "inner-1750.npy", "--name", "x", "--sample-rate", 4000), "rate is too low"),
        (("datasets", "attach", "cwru", "manifest.csv"), "no condition '0hp'"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(plant, arguments, message):
    arguments = [plant.folder / each if str(each).endswith((".csv", ".npy")) else each for each in arguments]
    done = plant.run(*arguments, check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    with plant.store.read() as session:
        assert "x" not in [each.name for each in models.list_all(session)]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_listed_and_has_its_help(name):
    assert name in CliRunner().invoke(build_app(), ["--help"]).output
    shown = CliRunner().invoke(build_app([name]), [name, "--help"])
    assert (shown.exit_code, f"{name} [OPTIONS]" in shown.output) == (0, True)


@pytest.mark.data
@pytest.mark.parametrize(("file", "rate_hz"), [("105.mat", 12_000), ("109.mat", 48_000)])
def test_one_fault_at_two_rates_is_one_part(site, data, file, rate_hz):
    done = site.run("diagnose", data / "cwru" / file, "--channel", "DE", "--sample-rate", rate_hz, "--json")
    said = json.loads(done.stdout)
    assert (said["status"], said["part"], said["model"]["name"]) == ("fault", "inner", "cwru")


@pytest.mark.data
def test_fetching_cwru_gives_each_shipped_model_its_source(site, data, monkeypatch):
    manifests = [data / "cwru" / name for name in ("six-classes.csv", "ten-classes.csv", "all.csv")]
    monkeypatch.setattr(datasets, "fetch", lambda *_, **__: manifests)  # the download has its own tests
    monkeypatch.setenv("BEARINGDX_HOME", str(site.home))
    monkeypatch.delenv("BEARINGDX_DATABASE_URL", raising=False)
    build_app(["datasets"])(["datasets", "fetch", "cwru"], standalone_mode=False)
    with site.store.read() as session:
        counts = {each.name: models.count_source(session, each.name) for each in models.list_all(session)}
    assert counts == {"cwru": 40, "cwru-dae-cnn": 24, "cwru-multiscale": 40}
