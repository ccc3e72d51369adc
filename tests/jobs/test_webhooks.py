import base64
import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import sqlalchemy as sa
from standardwebhooks import Webhook, WebhookVerificationError
from tests.machines import running
from tests.servers import WITHOUT_TORCH, Site, eventually
from tests.toy import add_toy

from bearingdx.jobs import queue
from bearingdx.jobs.webhooks import sign
from bearingdx.store import backups
from bearingdx.store.tables.access import Repost

MANUAL = Path(__file__).parents[2] / "docs" / "assets.md"
KEY = b"a secret that only this test knows"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


class Receiver(BaseHTTPRequestHandler):
    """Answers with each of the server's `script` in turn, and then with 204. For None it hangs."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.script.pop(0) if self.server.script else 204
        self.server.posts.append((self.headers, body))
        if status is None:
            self.rfile.read(1)
            return
        self.send_response(status)
        self.end_headers()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.script, server.posts = [], []
        server.settings = {"webhook_url": f"http://127.0.0.1:{server.server_port}/", "webhook_secret": SECRET}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def open_alert(site, client):
    add_toy(site)
    client.create_asset("Süd", model="toy", bearing="6205")
    return [client.diagnose(running(n, damage=2), asset="Süd") for n in range(3)][-1].alert


def undelivered(site):
    with site.store.read() as session:
        return queue.count_undelivered(session)


def workflow_rows(site):
    """In all of the queue's tables that have a row for a workflow."""
    tables = sa.MetaData()
    with site.store.read() as session:
        tables.reflect(session.connection(), schema="dbos" if site.database_url else None)
        of_workflows = [each for each in tables.tables.values() if "workflow_uuid" in each.c]
        return sum(session.scalar(sa.select(sa.func.count()).select_from(each)) for each in of_workflows)


def test_an_event_waits_for_a_worker_and_is_signed_and_retried_without_torch(each_site, receiver):
    receiver.script = [500]
    client = each_site.serve("--no-worker", **receiver.settings).client
    alert = open_alert(each_site, client)
    assert (undelivered(each_site), workflow_rows(each_site) > 0) == (1, True)
    each_site.worker(WITHOUT_TORCH, worker_silence_s=3, **receiver.settings)
    eventually(lambda: len(receiver.posts) == 2)
    assert client.ready().workers == 0
    client.close_alert(alert)
    eventually(lambda: len(receiver.posts) == 3)

    example = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1], example)
    for headers, body in receiver.posts:
        assert example["is_genuine"](KEY, headers, body)
        assert not example["is_genuine"](KEY, headers, body + b" ")
        assert Webhook(SECRET).verify(body, dict(headers)) == json.loads(body)
        with pytest.raises(WebhookVerificationError):
            Webhook(SECRET).verify(body + b" ", dict(headers))
    ids = [headers["webhook-id"] for headers, _ in receiver.posts]
    events = [json.loads(body) for _, body in receiver.posts]
    assert ids[0] == ids[1] != ids[2]
    assert [each["type"] for each in events] == ["alert.opened", "alert.opened", "alert.closed"]
    assert [events[0]["data"][name] for name in ("id", "asset", "part")] == [alert, "Süd", "outer"]
    eventually(lambda: workflow_rows(each_site) == 0)
    assert undelivered(each_site) == 0


def test_a_restore_posts_unclosed_alerts_again_even_if_it_knew_of_no_webhook(tmp_path, site, receiver):
    with Site(tmp_path / "old") as old:
        client = old.serve("--no-worker").client
        alert = open_alert(old, client)
        client.change_asset("Süd", machine="fan")
        client.create_asset("Nord", model="toy", bearing="6205", machine="fan")
        echo = [client.diagnose(running(n, damage=1), asset="Nord") for n in range(3)][-1].alert
        client.acknowledge(echo)
        backups.back_up(old.settings, tmp_path / "plant.backup")
    assert "Unclosed alerts: 2." in site.run("restore", tmp_path / "plant.backup").stdout
    site.worker(WITHOUT_TORCH, worker_silence_s=3, **receiver.settings)
    eventually(lambda: receiver.posts and workflow_rows(site) == 0)
    events = [Webhook(SECRET).verify(body, dict(headers)) for headers, body in receiver.posts]
    assert sorted((each["type"], each["data"]["id"], each["data"]["echo_of"]) for each in events) == [
        ("alert.acknowledged", echo, alert),
        ("alert.opened", alert, None),
    ]
    with site.store.read() as session:
        assert session.query(Repost).count() == 0


def test_a_post_whose_worker_was_killed_is_made_by_another(site, receiver):
    receiver.script = [None]
    server = site.serve(program=WITHOUT_TORCH, **receiver.settings)
    open_alert(site, server.client)
    eventually(lambda: receiver.posts)
    server.kill()
    site.worker(WITHOUT_TORCH, worker_silence_s=3, **receiver.settings)
    eventually(lambda: len(receiver.posts) == 2)
    assert receiver.posts[0][1] == receiver.posts[1][1]


@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("="), KEY.decode()])
def test_each_form_of_a_secret_signs_as_the_reference_library_does(secret):
    expected = Webhook(KEY).sign("id", datetime.fromtimestamp(1700000000, UTC), '{"asset": "Süd"}')
    assert sign(secret, "id", "1700000000", '{"asset": "Süd"}') == expected
