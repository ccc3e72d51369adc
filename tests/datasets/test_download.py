import csv
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from bearingdx.core.errors import Conflict, InvalidInput, NotFound, Unavailable
from bearingdx.datasets import download, fetch
from bearingdx.datasets.catalogue import DATASETS, Dataset
from bearingdx.readers.manifest import read_manifest


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server over an empty folder. It notes each request, and drops those in `drop` once."""
    root, asked, drop = tmp_path / "mirror", [], set()
    root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path not in drop:
                return super().do_GET()
            drop.remove(self.path)
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            return self.wfile.write(b"half")

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRIES", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(root=root, url=f"http://127.0.0.1:{server.server_port}", asked=asked, drop=drop)
        server.shutdown()


@pytest.fixture
def stand_ins(mirror, monkeypatch):
    """The mirror holds every file of every set, each with its own name as its content."""
    real = Dataset.checksums
    for dataset in DATASETS.values():
        for file in real(dataset):
            path = mirror.root / dataset.remote_path(file)
            path.parent.mkdir(exist_ok=True)
            path.write_text(file)
    monkeypatch.setattr(
        Dataset, "checksums", lambda self: {f: hashlib.sha256(f.encode()).hexdigest() for f in real(self)}
    )
    return mirror


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("cwru", {"cwru/six-classes.csv": 6, "cwru/ten-classes.csv": 10, "cwru/all.csv": 16}),
        ("hit-sm", {"hit_sm/manifest.csv": 7}),
        ("uestc", {"uestc/manifest.csv": 4}),
    ],
)
def test_a_set_arrives_with_manifests_that_list_its_files(name, classes, stand_ins, tmp_path):
    shares = []
    manifests = fetch(name, tmp_path, base_url=stand_ins.url, on_progress=lambda s, _: shares.append(s))
    assert manifests == [tmp_path / path for path in classes]
    for manifest, count in zip(manifests, classes.values(), strict=True):
        rows = read_manifest(manifest)
        assert len({row.label for row in rows}) == count
        assert all(row.path.read_text() == row.path.name for row in rows)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_the_healthy_cwru_originals_are_48_khz_and_99_is_not_98():
    healthy = [row for row in DATASETS["cwru"].manifests["all.csv"] if row["part"] == "none"]
    assert [(row["file"], row["sample_rate_hz"], row["channel"]) for row in healthy] == [
        (f"{number}.mat", 48_000, f"X{number:03}_DE_time") for number in (97, 98, 99, 100)
    ]


def test_a_broken_download_leaves_no_piece_and_a_rerun_fetches_only_the_rest(stand_ins, tmp_path):
    stand_ins.drop.add("/IR5_600.mat")
    with pytest.raises(Unavailable, match=r"IR5_600\.mat could not be fetched"):
        fetch("hit-sm", tmp_path, base_url=stand_ins.url)
    kept = {path.name for path in (tmp_path / "hit_sm").iterdir()}
    assert kept == {"IR2_1200.mat", "IR2_600.mat", "IR2_900.mat", "IR5_1200.mat"}
    stand_ins.asked.clear()
    fetch("hit-sm", str(tmp_path), base_url=stand_ins.url + "/")
    assert len(stand_ins.asked) == 21 - len(kept)


def test_a_dropped_connection_is_tried_again(stand_ins, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "RETRIES", 1)
    stand_ins.drop.add("/IR5_600.mat")
    fetch("hit-sm", tmp_path, base_url=stand_ins.url)
    assert (tmp_path / "hit_sm/IR5_600.mat").read_text() == "IR5_600.mat"


def test_a_missing_or_wrong_file_is_named_and_not_kept(mirror, tmp_path):
    with pytest.raises(Unavailable, match=r"97\.mat .*HTTP 404"):
        fetch("cwru", tmp_path, base_url=mirror.url)
    (mirror.root / "97.mat").write_text("<html>Sign in</html>")
    with pytest.raises(Unavailable, match="wrong checksum"):
        fetch("cwru", tmp_path, base_url=mirror.url)
    assert not list((tmp_path / "cwru").iterdir())


@pytest.mark.parametrize("file", ["manifest.csv", "IR2_600.mat"])
def test_a_users_own_file_is_never_overwritten(file, stand_ins, tmp_path):
    mine = tmp_path / "hit_sm" / file
    mine.parent.mkdir()
    mine.write_text("mine")
    with pytest.raises(Conflict, match=file):
        fetch("hit-sm", tmp_path, base_url=stand_ins.url)
    assert mine.read_text() == "mine"


def test_wrong_arguments_are_named(mirror, tmp_path):
    with pytest.raises(NotFound, match="cwru, hit-sm, uestc"):
        fetch("paderborn", tmp_path, base_url=mirror.url)
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="cannot be written"):
        fetch("cwru", tmp_path / "file", base_url=mirror.url)


@pytest.mark.data
@pytest.mark.parametrize("name", ["hit-sm", "uestc"])
def test_the_real_files_match_their_checksums(name, data, mirror, tmp_path):
    dataset = DATASETS[name]
    for path in (data / dataset.folder).glob("*.mat"):
        link = mirror.root / dataset.remote_path(path.name)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(path)
    (manifest,) = fetch(name, tmp_path, base_url=mirror.url)
    assert read_manifest(manifest)[-1].load().label in {"outer-8deg", "ball"}


@pytest.mark.data
@pytest.mark.parametrize("name", DATASETS)
def test_the_catalogue_agrees_with_the_reference_manifests(name, data):
    dataset = DATASETS[name]
    for file, rows in dataset.manifests.items():
        reference = list(csv.DictReader((data / dataset.folder / file).read_text().splitlines()))
        for ours, theirs in zip(rows, reference, strict=True):
            assert list(ours) == list(theirs)
            # A .npy stands in for an original, at another rate.
            columns = set(theirs) - (
                {"file", "sample_rate_hz", "channel"} if ".npy" in theirs["file"] else set()
            )
            assert {c: str(ours[c]) for c in columns} == {c: theirs[c] for c in columns}
