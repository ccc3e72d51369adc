import json

import httpx
import numpy as np
import pytest
from tests.machines import running
from tests.servers import Site
from tests.toy import add_toy

from bearingdx.cli.main import main
from bearingdx.client import Client
from bearingdx.core.errors import BearingdxError, InvalidInput, NotFound, Unauthenticated


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Its URL, and the key that it asks for."""
    with Site(tmp_path_factory.mktemp("remote")) as site:
        add_toy(site)
        server = site.serve("--no-worker")
        yield server.url, server.client.create_key("tester", "manage").key


@pytest.fixture
def remote(service, monkeypatch, capsys):
    for name, value in {
        "BEARINGDX_URL": service[0],
        "BEARINGDX_API_KEY": service[1],
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["remote", *map(str, arguments)])
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_folder_is_uploaded_past_a_file_that_is_refused(remote, tmp_path):
    for seed, name in enumerate(["a.npy", "monday/b.npy", ".trash/c.npy"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, running(seed).signal)
    (tmp_path / "about.txt").write_text("Recorded by the day shift.")
    assert "Give --model" in remote("upload", "pump", tmp_path)[2]
    status, out, err = remote("upload", "pump", tmp_path, "--model", "toy", "--sample-rate", 12_000)
    assert (status, out.splitlines()[0]) == (1, "Uploaded 2 of 3 files.")
    assert "about.txt" in err
    assert [each["uploads"] for each in json.loads(remote("list", "--json")[1])] == [2]
    assert len(remote("list", "uploads", "pump")[1].splitlines()) == 3


@pytest.mark.parametrize("what", ["models", "conditions", "jobs", "assets", "alerts"])
def test_each_list_prints(remote, tmp_path, what):
    with Client() as client:
        client.create_asset(what, model="toy", bearing="6205")
        for seed in range(3):
            client.diagnose(running(seed, damage=2), asset=what)
    status, out, _ = remote("list", what)
    assert status == 0
    assert {"jobs": "state", "conditions": "active_version", "models": "toy"}.get(what, what) in out


def test_a_key_that_is_given_goes_before_the_variables(remote):
    assert remote("list", "--key", "wrong")[0] == 1
    with Client(key="") as client, pytest.raises(Unauthenticated):
        client.models()


@pytest.mark.parametrize("option", ["--rpm", "--sample-rate"])
@pytest.mark.parametrize("value", ["nan", "inf", "-inf"])
def test_an_option_that_is_no_number_is_named(remote, option, value):
    status, _, err = remote("upload", "new", __file__, "--model", "toy", option, value)
    assert (status, option in err) == (2, True)


@pytest.mark.parametrize("url", ["plant-server", "http://", "http://plant.example:80000"])
def test_the_client_refuses_a_bad_url(url):
    with pytest.raises(InvalidInput, match="URL cannot be used"):
        Client(url)


def test_a_proxys_sign_in_page_is_named():
    proxy = httpx.MockTransport(lambda _: httpx.Response(200, html="<h1>Sign in</h1>"))
    with (
        Client("http://plant.example", transport=proxy, trust_env=False) as client,
        pytest.raises(BearingdxError, match=r"answer from plant\.example is not"),
    ):
        client.models()


def test_a_failed_download_leaves_no_file(remote, tmp_path):
    with Client() as client, pytest.raises(NotFound):
        client.export_history("nowhere", tmp_path / "history.csv")
    assert not list(tmp_path.iterdir())
