"""Fetching a data set. A file that is already there and sound is not fetched again, so a rerun resumes."""

from pathlib import Path

import pandas as pd
import pooch
import requests

from bearingdx.core.adaptation import OnProgress
from bearingdx.core.errors import Conflict, InvalidInput, NotFound, Unavailable
from bearingdx.datasets.catalogue import DATASETS, Dataset

RETRIES = 3


def fetch(
    name: str, folder: Path | str, *, base_url: str | None = None, on_progress: OnProgress = lambda *_: None
) -> list[Path]:
    """Download a set into its own folder under `folder`, and return the manifests, written last.

    `base_url` names a mirror with the same layout as the original.
    """
    if name not in DATASETS:
        message = f"There is no data set {name!r}. Choose from {', '.join(DATASETS)}."
        raise NotFound(message, field="name", got=name, expected=list(DATASETS))
    if base_url and not base_url.startswith(("http://", "https://")):
        raise InvalidInput("The mirror's URL must start with http:// or https://.", field="base_url")
    dataset = DATASETS[name]
    target = Path(folder, dataset.folder)
    manifests = {
        target / file: pd.DataFrame(rows).to_csv(index=False, lineterminator="\n").encode()
        for file, rows in dataset.manifests.items()
    }
    try:
        target.mkdir(parents=True, exist_ok=True)
        for path, text in manifests.items():
            if path.exists() and path.read_bytes() != text:
                raise _in_the_way(path)
        _download(dataset, target, base_url or dataset.base_url, on_progress)
        for path, text in manifests.items():
            path.write_bytes(text)
    except OSError as error:
        raise InvalidInput(f"{target} cannot be written: {error.strerror}.", field="folder") from error
    return list(manifests)


def _download(dataset: Dataset, target: Path, base_url: str, on_progress: OnProgress) -> None:
    pooch.get_logger().setLevel("WARNING")
    checksums = dataset.checksums()
    urls = {file: f"{base_url.rstrip('/')}/{dataset.remote_path(file)}" for file in checksums}
    store = pooch.Pooch(target, "", checksums, urls, retry_if_failed=RETRIES, allow_updates=False)
    for done, file in enumerate(checksums):
        on_progress(done / len(checksums), file)
        present = (target / file).exists()
        try:
            store.fetch(file, downloader=pooch.HTTPDownloader(chunk_size=2**16))
        except requests.RequestException as error:
            cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
            raise _stopped(f"{urls[file]} could not be fetched ({cause}).") from error
        except ValueError as error:
            if present:
                raise _in_the_way(target / file) from error
            raise _stopped(f"{urls[file]} came with the wrong checksum, and was not kept.") from error
    on_progress(1.0, "done")


def _in_the_way(path: Path) -> Conflict:
    return Conflict(
        f"{path} differs from the data set's, and was left alone. Move it, or use another folder."
    )


def _stopped(cause: str) -> Unavailable:
    return Unavailable(f"{cause} Check the address, and run this again. The files fetched so far are kept.")
