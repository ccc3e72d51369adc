import json
import re
import shutil
import socket
import subprocess
from itertools import groupby

import httpx
import pytest

from bearingdx.client import Client
from bearingdx.demo.background import BackgroundService


@pytest.mark.skipif(not shutil.which("curl"), reason="it runs the demo's curl line")
def test_the_demo_fills_a_work_list_adapts_to_a_new_speed_and_its_curl_line_works(site):
    try:
        said = site.run("demo", "--port", "0").stdout
        before, after = map(int, re.search(r"(\d) before and (\d) now, of 4", said).groups())
        assert before < after == 4, said
        curl = re.search(r"curl .*", said)[0]
        answer = json.loads(subprocess.check_output(f"{curl} --silent --noproxy '*'", shell=True))
        with Client(re.search(r"console is at (\S+)", said)[1], trust_env=False) as client:
            tasks = [
                (each.asset, each.part or each.kind, each.severity, each.echoes) for each in client.worklist()
            ]
            severities = [each.severity for each in client.history("P-101 DE")][::-1]
            others = [client.asset(name).status for name in ("F-201 DE", "C-301 DE")]
        assert tasks == [
            ("P-101 DE", "outer", "danger", ["P-101 NDE", "P-101 Motor"]),
            ("F-201 NDE", "sensor", None, []),
        ], said
        assert [severity for severity, _ in groupby(severities)] == [None, "watch", "warning", "danger"], said
        assert others == ["healthy", "stopped"], said
        assert (answer["status"], answer["part"], answer["model"]["version"]) == ("fault", "inner", 1)
    finally:
        stopped = site.run("demo", "--stop").stdout
    assert "has stopped" in stopped


def test_its_service_avoids_a_taken_port_and_replaces_an_earlier_one(tmp_path):
    service = BackgroundService(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        try:
            first = service.start(taken.getsockname()[1])
            assert service.start(int(first.rpartition(":")[2])) == first
            assert httpx.get(f"{first}/health/ready", trust_env=False, timeout=60).json()["workers"] == 1
        finally:
            assert service.stop()
    assert not service.stop()
