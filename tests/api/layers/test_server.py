import itertools
import platform
import re
from pathlib import Path

import pytest
from tests.servers import WITHOUT_TORCH, Site
from tests.toy import add_toy

from bearingdx.core.simulation import simulate

WINDOW = simulate("normal", 1200).signal[:2048]


def test_a_port_that_is_taken_is_named(server, site):
    done = site.run("serve", "--port", server.url.rpartition(":")[2], check=False)
    assert done.returncode == 1
    assert "Address already in use. Give another" in done.stderr


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("two")) as site:
        add_toy(site)
        server = site.serve("--workers", "2")
        yield server
        assert server.stop() == 0


def test_several_processes_share_a_port_and_their_metrics(two_processes):
    server = two_processes
    for _ in range(10):
        server.http.post(
            "/diagnose?model=toy", json={"signal": WINDOW.tolist()}, headers={"Connection": "close"}
        )
    assert 'bearingdx_diagnoses_total{model="toy",status="healthy"} 10.0' in server.http.get("/metrics").text
    assert server.client.ready().workers == 1


def test_the_files_of_shared_metrics_have_their_room_on_disk_before_they_need_it(two_processes):
    two_processes.client.diagnose(WINDOW)
    files = list(two_processes.log.parent.glob("bearingdx-metrics-*/*"))
    assert {each.name.partition("_")[0] for each in files if each.read_bytes().strip(b"\0")} == {
        "counter",
        "histogram",
    }
    assert all(each.stat().st_blocks * 512 >= each.stat().st_size for each in files)


def heaps_of_threads(pid):
    """glibc maps 64 MiB for each, at a multiple of that, and opens only the part that is in use."""
    maps = re.findall(r"^(\w+)-(\w+) (\S+)", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    return sum(
        (used[2], rest[2]) == ("rw-p", "---p") and int(used[0], 16) % 2**26 == int(rest[1], 16) % 2**26 == 0
        for used, rest in itertools.pairwise(maps)
    )


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the heaps are glibc's")
def test_threads_share_their_processes_heap(two_processes):
    two_processes.client.diagnose(simulate("normal", 1200))
    assert set(map(heaps_of_threads, [two_processes.pid, *two_processes.children()])) == {0}


def test_it_serves_without_torch_and_says_that_it_cannot_adapt(site):
    add_toy(site)
    server = site.serve(program=WITHOUT_TORCH)
    server.client.create_condition("pump", "toy", rpm=1200)
    assert server.client.diagnose(WINDOW, condition="pump").status == "healthy"
    response = server.http.post("/conditions/pump/adapt")
    assert response.status_code == 503
    assert "`train` extra" in response.json()["detail"]
    assert server.stop() == 0
