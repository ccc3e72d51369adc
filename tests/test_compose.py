"""What the Compose file and the images promise can be read off their files."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_only_the_api_is_published_and_on_loopback_by_default():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports == {"api": ["${BEARINGDX_ADDRESS:-127.0.0.1}:${BEARINGDX_PORT:-8000}:8000"]}
    assert SERVICES["postgres"]["network_mode"] == "none"


def test_it_carries_no_secret():
    for service in SERVICES.values():
        for name, value in service["environment"].items():
            assert value is None or not ("PASSWORD" in name or "SECRET" in name)
    assert "//bearingdx@" in SERVICES["api"]["environment"]["BEARINGDX_DATABASE_URL"]


def test_the_workers_image_takes_the_projects_torch():
    """With another, pip would replace the CPU build by several GB of CUDA."""
    image, project = (
        re.findall(r"torch==[\d.]+", (ROOT / each).read_text())
        for each in ("docker/Dockerfile", "pyproject.toml")
    )
    assert image == project != []
