import os
from pathlib import Path

from bearingdx.serving.metric_files import FOLDER_VARIABLE, reserve_room, shared_folder


def test_a_start_clears_only_the_folders_that_dead_services_left(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv(FOLDER_VARIABLE, "")
    dead = tmp_path / "bearingdx-metrics-a1b2c3d4/counter_17.db"
    kept = [tmp_path / "bearingdx-metrics-exported" / name for name in ("counter_17.db", "dashboard.json")]
    kept.append(tmp_path / "elsewhere/counter_17.db")
    for file in (dead, *kept):
        file.parent.mkdir(exist_ok=True)
        file.touch()
    (tmp_path / "bearingdx-metrics-link").symlink_to(tmp_path / "elsewhere")
    with shared_folder():
        reserve_room()
        living = os.environ[FOLDER_VARIABLE]
        with shared_folder():
            assert Path(living).exists()
    assert not dead.parent.exists()
    assert [file for file in kept if not file.exists()] == []
