import hashlib
import socket
import ssl
import stat
import subprocess

import httpx
import pytest
from tests.servers import Site, eventually, free_port, installed
from tests.toy import add_toy

from bearingdx.api.access import scope_needed
from bearingdx.core.simulation import simulate
from bearingdx.store import keys

WINDOW = {"signal": simulate("normal", 1200).signal[:2048].tolist()}
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "LOCALHOST."}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        (LINK, 403),
        ({"X-Forwarded-For": "192.0.2.7"}, 401),
        ({"Forwarded": "for=192.0.2.7"}, 401),
        ({"Via": "1.1 proxy"}, 401),
    ],
)
def test_with_no_keys_only_this_hosts_own_callers_are_let_in(server, headers, status):
    assert server.http.get("/models", headers=headers).status_code == status
    assert server.http.post("/diagnose?model=toy", json=WINDOW, headers=headers).status_code == status


def test_through_nginx_with_only_proxy_pass_a_key_is_needed(server, site):
    port, temporary = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (site.folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{each}_temp_path .; " for each in temporary)
        + f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server.url}; }} }} }}"
    )
    command = [installed("nginx"), "-p", site.folder, "-c", "nginx.conf", "-e", "stderr"]
    site.callback(site.enter_context(subprocess.Popen(command)).terminate)
    retrying = httpx.HTTPTransport(retries=8)
    http = site.enter_context(
        httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=retrying, timeout=60)
    )
    assert http.get("/health/live").status_code == 200
    for refused in (http.delete("/assets/fan"), http.post("/keys", json={"name": "x", "scope": "manage"})):
        assert (refused.status_code, "through a proxy" in refused.json()["detail"]) == (401, True)


def test_only_the_command_line_makes_the_first_key(server):
    refused = server.http.post("/keys", json={"name": "mine", "scope": "manage"})
    assert (refused.status_code, "bearingdx keys create" in refused.json()["detail"]) == (403, True)
    assert server.http.get("/whoami").json() == {"name": None, "scope": "manage"}


def test_another_site_may_link_to_a_page_but_not_frame_it(server):
    assert server.http.get("/docs", headers=LINK).status_code == 200
    assert server.http.get("/docs", headers=LINK | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


@pytest.mark.parametrize(
    ("call", "needed"),
    [
        ("GET /", None),
        ("GET /health/ready", None),
        ("GET /metrics", "use"),
        ("GET /conditions/keys", "use"),
        ("GET /models/export", "use"),
        ("POST /analyse", "use"),
        ("GET /assets/fan/measurements/2025-03-01T13:30:00Z/plots", "use"),
        ("POST /conditions/pump/uploads", "use"),
        ("POST /machines/pump/measurements", "use"),
        ("POST /assets/pump/adapt", "manage"),
        ("POST /keys/gateway/resume", "manage"),
        ("DELETE /conditions/pump/uploads", "manage"),
        ("POST /conditions/uploads/rollback", "manage"),
        ("POST /console", "manage"),
        ("HEAD /audit", "manage"),
        ("GET /keys\n", "manage"),
        ("GET /models/toy/export\n", "manage"),
    ],
)
def test_each_call_has_its_scope(call, needed):
    assert scope_needed(*call.split(" ")) == needed


def test_once_a_key_exists_loopback_needs_one_and_revoking_it_opens_nothing(site):
    server = site.serve("--no-worker")
    key = site.run("keys", "create", "gateway").stdout.strip()
    assert server.http.get("/models").status_code == 401
    assert server.http.get("/models", headers=bearer(key)).status_code == 200
    site.run("keys", "revoke", "gateway")
    eventually(lambda: server.http.get("/models", headers=bearer(key)).status_code == 401)
    assert server.http.get("/models").status_code == 401
    assert keys.add_first(site.store) is None
    with site.store.read() as session:
        assert list(keys.read_all(session)) == [hashlib.sha256(key.encode()).digest()]


@pytest.fixture(scope="module")
def exposed(tmp_path_factory):
    """On every address, with TLS. Its `key` is the first one."""
    with Site(tmp_path_factory.mktemp("exposed")) as site:
        add_toy(site)
        cert, tls_key = site.folder / "cert.pem", site.folder / "key.pem"
        make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*make.split(), "-out", cert, "-keyout", tls_key], check=True, capture_output=True)
        settings = {"tls_cert": cert, "tls_key": tls_key, "allowed_hosts": "dx.example, *.plant.example"}
        server = site.start_server("--no-worker", "--host", "0.0.0.0", log_level="DEBUG", **settings)
        server.connect(site, verify=ssl.create_default_context(cafile=cert))
        server.site, server.key = site, (site.home / "api-key").read_text().strip()
        server.keys_at_start = site.run("keys", "list").stdout
        yield server


def test_the_first_key_is_in_a_private_file_and_nowhere_else(exposed):
    assert exposed.http.get(f"/keys?key={exposed.key}", headers=bearer(exposed.key)).status_code == 200
    home = exposed.site.home
    assert stat.S_IMODE((home / "api-key").stat().st_mode) == 0o600
    assert str(home / "api-key") in exposed.log.read_text()
    assert [row.split()[:2] for row in exposed.keys_at_start.splitlines()[1:]] == [["first", "manage"]]
    files = [each for each in exposed.site.folder.rglob("*") if each.is_file()]
    assert [each.name for each in files if exposed.key.encode() in each.read_bytes()] == ["api-key"]


def test_it_speaks_only_tls(exposed):
    assert exposed.url.startswith("https://")
    with pytest.raises(httpx.TransportError):
        httpx.get(exposed.url.replace("https", "http"), trust_env=False)


def test_a_handshake_that_never_starts_is_dropped(exposed):
    with socket.create_connection(("127.0.0.1", httpx.URL(exposed.url).port), timeout=45) as connection:
        assert connection.recv(1) == b""


def test_every_call_but_the_probes_needs_a_key_and_few_take_one_that_only_uses(exposed):
    made = exposed.http.post("/keys", json={"name": "gateway"}, headers=bearer(exposed.key)).json()
    keyless, written, hidden = set(), set(), set()
    for path, operations in exposed.http.get("/openapi.json").json()["paths"].items():
        for method in operations:
            without, wrong, using = (
                exposed.http.request(method, path, headers=headers).status_code
                for headers in ({}, bearer(made["key"][:-1]), bearer(made["key"]))
            )
            if (without, wrong) != (401, 401):
                keyless.add(path)
            if (using == 403) == (method == "get"):
                (hidden if method == "get" else written).add(path)
    assert {path.removeprefix("/v2") for path in keyless} == {"/health/live", "/health/ready"}
    assert {path for path in written if not path.endswith(("/analyse", "/infer"))} == {
        "/diagnose",
        "/conditions/{condition}/uploads",
        "/machines/{machine}/measurements",
    }
    identity = exposed.http.get("/whoami", headers=bearer(made["key"])).json()
    assert identity == {"name": "gateway", "scope": "use"}
    assert hidden == {"/keys", "/audit", "/models/{model}/export"}
    assert exposed.http.post("/diagnose?model=toy", json=WINDOW, headers=bearer(made["key"])).is_success
    assert exposed.http.get("/keys%0A", headers=bearer(made["key"])).status_code == 403

    assert (
        exposed.http.post("/keys", json={"name": "gateway"}, headers=bearer(exposed.key)).status_code == 409
    )
    assert exposed.http.delete("/keys/gateway", headers=bearer(exposed.key)).status_code == 204
    refused = exposed.http.get("/models", headers=bearer(made["key"]))
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert "revoked" in refused.json()["detail"]
    newest = exposed.http.get("/audit", headers=bearer(exposed.key)).json()["items"][0]
    assert (newest["actor"], newest["action"], newest["target"]) == ("key first", "revoke", "/keys/gateway")


@pytest.mark.parametrize(
    ("host", "status"),
    [("DX.example:443", 200), ("a.plant.example", 200), ("notplant.example", 403), ("192.0.2.7", 403)],
)
def test_allowed_hosts_hold_for_all_but_the_probes(exposed, host, status):
    assert exposed.http.get("/models", headers={"Host": host, **bearer(exposed.key)}).status_code == status
    assert exposed.http.get("/health/live", headers={"Host": host}).status_code == 200


def test_a_certificate_that_cannot_be_used_stops_the_start(site):
    done = site.run("serve", "--port", "0", check=False, tls_cert=site.folder / "none.pem")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "BEARINGDX_TLS_CERT" in done.stderr
