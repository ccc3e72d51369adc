"""The label-free test for another machine, on the public rigs."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.core.job_folder import within_budget
from bearingdx.core.recording import Recording
from bearingdx.core.registry import METHODS
from bearingdx.readers.manifest import read_manifest
from bearingdx.readers.source import load_source
from bearingdx.resources import SHIPPED_MODELS
from bearingdx_training.adapt import adapt
from bearingdx_training.adaptation.spectra import AnotherMachine, check_same_machine
from bearingdx_training.adaptation.uploads import gather
from bearingdx_training.benchmarks.rigs import CWRU_TEN, Transfer
from bearingdx_training.model import load
from bearingdx_training.shipped import SHIPPED

pytestmark = pytest.mark.data

CPU = torch.device("cpu")


def held(recordings, model):
    return list(within_budget(recordings, len(recordings), model.description.framing))


def check(model, recordings):
    check_same_machine(model, gather(held(recordings, model), model.description))


@pytest.fixture(scope="module")
def ims(data):
    """Bearing 1 while it was healthy."""
    files = sorted((data / "ims").rglob("2004.*"))[:6]
    return [Recording(np.loadtxt(each, "f4", usecols=0), 20_000, 2000) for each in files]


@pytest.fixture(scope="module")
def cwru(data):
    return load_source(read_manifest(data / SHIPPED["cwru"].dataset), 2048, 12_000).training


@pytest.mark.parametrize("label", [None, "normal"])
@pytest.mark.parametrize("with_source", [False, True])
def test_no_method_adapts_the_shipped_model_to_ims(ims, cwru, label, with_source, tmp_path):
    bundle, source = SHIPPED_MODELS / "cwru", cwru if with_source else []
    uploads = held([replace(each, label=label) for each in ims], load(bundle, CPU))
    for method in METHODS.built_in:
        with pytest.raises(AnotherMachine):
            adapt(bundle, source, uploads, AdaptationRequest(method=method), tmp_path, lambda *_: None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("rig", ["hit_sm", "uestc", "adi", "gearbox"])
def test_a_shipped_model_refuses_the_other_rigs_in_good_health(name, rig, data):
    model = load(SHIPPED_MODELS / name, CPU)
    rows = [each for each in read_manifest(data / rig / "manifest.csv") if each.part == "none"]
    for condition in {each.condition for each in rows}:
        with pytest.raises(AnotherMachine):
            check(model, [each.load() for each in rows if each.condition == condition])


@pytest.mark.parametrize("noise", [0, 1, 2])
def test_the_shipped_model_accepts_each_class_of_its_own_rig_under_noise(noise, data):
    model = load(SHIPPED_MODELS / "cwru", CPU)
    for each in Transfer(CWRU_TEN, "0hp", "3hp", noise).target_recordings(data, 0).held_out:
        check(model, [each])
