import json
import re
import time

import httpx
import numpy as np
import pytest
from tests.machines import running
from tests.servers import Site
from tests.toy import add_toy

from bearingdx.cli.main import main
from bearingdx.client import Client
from bearingdx.core.errors import BearingdxError, InvalidInput, NotFound, Unauthenticated, Unavailable


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Its URL, and the key that it asks for."""
    with Site(tmp_path_factory.mktemp("remote")) as site:
        add_toy(site)
        server = site.serve("--no-worker")
        yield server.url, site.run("keys", "create", "tester", "--scope", "manage").stdout.strip()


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


def test_the_client_manages_keys_and_moves_a_model(remote, tmp_path):
    with Client() as client:
        with Client(key=client.create_key("gateway").key) as gateway:
            assert gateway.whoami().scope == "use"
        client.revoke_key("gateway")
        keys = client.keys()
        assert [each.name for each in keys if each.revoked_at] == ["gateway"]
        client.export_model("cwru", tmp_path / "model.zip")
        assert client.import_model(tmp_path / "model.zip", "copy.1").name == "copy.1"
        client.delete_model("copy.1")
        with pytest.raises(BearingdxError):
            client.delete_asset("..")
        assert "copy.1" not in [each.name for each in client.models()]


def test_a_failed_download_leaves_no_file(remote, tmp_path):
    with Client() as client, pytest.raises(NotFound):
        client.export_history("nowhere", tmp_path / "history.csv")
    assert not list(tmp_path.iterdir())


def test_a_plant_comes_in_by_its_register_and_its_folders(remote, tmp_path, monkeypatch):
    register, folder = tmp_path / "register.csv", tmp_path / "fan"
    register.write_text(
        "id;machine;channel;rpm;bearing;sample_rate_hz;Owner\n"
        "fan x;fan;x;1500;6205;12000;Ann\nfan y;fan;y;1500;6205;12000;Ann\nspare;;y;1500;6205;12000;\n"
    )
    assert remote("import", register)[:2] == (
        0,
        "Created: 3. Updated: 0. Unchanged: 0.\nIgnored columns: 'Owner'.\n",
    )

    def save(name, seed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        x, y = (running(seed, rpm=1500, seconds=1.5, damage=damage).signal for damage in (1, 3))
        np.savez(folder / name, x=x, y=y)

    for seed, name in enumerate(
        ["z/2024-03-01_0800", "a/20240302T080000", "a/03Mar2024 08-00", "04-03-2024"]
    ):
        save(name, seed)
    (folder / "2024-03-05_0800.npz").write_text("Switched off.")
    (folder / "Thumbs.db").write_text("")
    status, out, err = remote("load", folder, "--machine", "fan", "--zone", "Europe/Berlin")
    assert (status, out.splitlines()[0]) == (1, "Stored 3 of 5 files. Already there: 0. Refused: 2.")
    assert re.search(
        r"04-03-2024\.npz.*the day or the month.*\n(.*\n)*.*2024-03-05_0800\.npz.*no signal", err
    )

    save("2024-02-29_0800", 9)
    monkeypatch.setenv("TZ", "CET-1")
    time.tzset()
    try:
        assert "Stored 1 of 6 files. Already there: 3." in remote("load", folder, "--machine", "fan")[1]
    finally:
        monkeypatch.delenv("TZ")
        time.tzset()
    history = json.loads(remote("list", "history", "fan y", "--json")[1])
    assert [each["measured_at"][5:16] for each in history] == [
        "03-03T07:00",
        "03-02T07:00",
        "03-01T07:00",
        "02-29T07:00",
    ]
    assert remote("load", folder, "--asset", "spare", "--pattern", "a/*")[1].startswith("Stored 2 of 2")
    assert "no asset 'absent'" in remote("load", folder, "--asset", "absent")[2]

    [task] = [each for each in json.loads(remote("worklist", "--json")[1]) if each["machine"] == "fan"]
    assert (task["asset"], task["part"], task["echoes"]) == ("fan y", "outer", ["fan x"])
    assert re.search(r"fan +fault +\w+ +fan y +outer", remote("list", "machines")[1])
    latest = history[0]["measured_at"]
    for command in [
        ("worklist",),
        ("show", "fan y"),
        ("diagnose", folder / "04-03-2024.npz", "--machine", "fan"),
        ("export", "recording", tmp_path / "kept.npz", "--asset", "fan y", "--measured-at", latest),
        ("export", "history", tmp_path / "history.csv", "--asset", "fan y"),
        ("export", "register", register),
        ("import", register),
        ("delete", "fan y", latest),
        ("acknowledge", task["alert"], "--note", "Ordered"),
        ("close", task["alert"], "--found", "outer"),
        ("relearn", "fan y"),
    ]:
        assert remote(*command)[0] == 0, command
    with Client() as client:
        assert (client.alert(task["alert"]).note, client.alert(task["alert"]).found) == ("Ordered", "outer")
        assert (client.asset("fan y").measurements, client.asset("fan y").baselines) == (4, ())
        assert len(client.waterfall("fan y").measured_at) == 4
    assert len(np.load(tmp_path / "kept.npz")["signal"]) == 18_000


def test_a_status_comes_with_its_date_and_what_was_not_checked(remote):
    with Client() as client:
        client.create_asset("no speed", machine="bare", unit="g", sample_rate_hz=12_000)
        client.create_asset("never", machine="bare")
        for day in range(1, 10):
            client.diagnose(running(day).signal, asset="no speed", measured_at=f"2024-03-0{day}T08:00:00Z")
    listed = remote("list", "assets", "bare")[1]
    assert re.search(r"no speed +healthy +- +impacts +2024-03-09T08:00", listed)
    assert re.search(r"never +- +- +- +- +0", listed)
    shown = remote("show", "no speed")[1]
    assert re.search(r"measured at +2024-03-09T08:00", shown)
    assert "--rpm" not in shown


def test_a_machines_refused_file_names_the_asset_to_correct(remote, tmp_path):
    np.savez(tmp_path / "both.npz", x=running(0).signal, y=running(1).signal)
    with Client() as client:
        client.create_asset("with rate", machine="mixed", channel="x", sample_rate_hz=12_000)
        client.create_asset("without", machine="mixed", channel="y")
    err = remote("diagnose", tmp_path / "both.npz", "--machine", "mixed")[2]
    assert re.search(r"For the asset 'without': .* no sample rate", err)


def test_a_folder_is_not_stored_again_under_another_zone(remote, tmp_path):
    with Client() as client:
        client.create_asset("zoned", sample_rate_hz=12_000)
        for hour in range(3):
            np.save(tmp_path / f"2024-03-01_1{hour}00", running(hour).signal)
        assert remote("load", tmp_path, "--asset", "zoned", "--zone", "UTC")[0] == 0
        for zone in ("Europe/Berlin", "America/New_York", "+05:30"):
            status, _, err = remote("load", tmp_path, "--asset", "zoned", "--zone", zone)
            assert (status, "as measured at 2024-03-01T10:00:00+00:00" in err) == (1, True)
        assert client.asset("zoned").measurements == 3


def test_a_resumed_load_sends_only_its_first_and_last_stored_files_again(remote, tmp_path, monkeypatch):
    with Client() as client:
        client.create_asset("resumed", sample_rate_hz=12_000)
    for day in range(1, 6):
        np.save(tmp_path / f"2024-03-0{day}", running(day).signal)
    assert remote("load", tmp_path, "--asset", "resumed", "--pattern", "*0[1-4].npy")[0] == 0
    send, sent = Client.diagnose, []

    def watched(client, file, **fields):
        sent.append(file.stem[-1])
        return send(client, file, **fields)

    monkeypatch.setattr(Client, "diagnose", watched)
    assert remote("load", tmp_path, "--asset", "resumed")[1].startswith(
        "Stored 1 of 5 files. Already there: 4."
    )
    assert sorted(sent) == ["1", "4", "5"]


def test_a_load_waits_for_a_busy_service_and_then_says_how_to_resume(remote, tmp_path, monkeypatch):
    with Client() as client:
        client.create_asset("busy", sample_rate_hz=12_000)
    for day in (1, 2):
        np.save(tmp_path / f"2024-03-0{day}", running(day).signal)
    send, busy = Client.diagnose, iter([True, False, True, True])

    def sometimes(*arguments, **fields):
        if next(busy, False):
            raise Unavailable("The database is not available.")
        return send(*arguments, **fields)

    monkeypatch.setattr(Client, "diagnose", sometimes)
    monkeypatch.setattr("bearingdx.cli.remote.history._WAITS_S", (0,))
    status, _, err = remote("load", tmp_path, "--asset", "busy")
    assert (status, "again to resume" in err) == (1, True)
    assert remote("load", tmp_path, "--asset", "busy")[1].startswith("Stored 1 of 2 files. Already there: 1.")
    for day in (1, 2):
        np.save(tmp_path / f"2024-03-0{day}", running(day + 2).signal)
    status, out, err = remote("load", tmp_path, "--asset", "busy")
    assert (status, "Already there: 0. Refused: 2." in out, "another recording" in err) == (1, True, True)
