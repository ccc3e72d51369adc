"""The training child of a job: `python -m bearingdx_training.job FOLDER`. See `bearingdx.core.job_folder`."""

import os
import sys
import threading
from pathlib import Path

from bearingdx.core.errors import BearingdxError
from bearingdx.core.job_folder import REFUSED, JobFolder, Progress


def run(folder: JobFolder) -> int:
    # Imported here, so that the watch on the worker is already kept through torch's slow start.
    from bearingdx_training.adapt import make_result

    last = Progress(done=0, stage="")

    def on_progress(done: float, stage: str) -> None:
        nonlocal last
        if stage != last.stage or done - last.done >= 0.01:
            last = Progress(done=done, stage=stage)
            print(last.model_dump_json(), flush=True)

    try:
        report = make_result(folder, on_progress)
    except BearingdxError as error:
        folder.error.write_text(str(error), "utf-8")
        return REFUSED
    folder.report.write_text(report.model_dump_json(), "utf-8")
    return 0


def _end_with_the_worker(pipe: int) -> None:
    while os.read(pipe, 1024):
        pass
    os._exit(1)


if __name__ == "__main__":
    # On Windows, a library that looks at standard input as it loads would wait for ever behind our read.
    from_worker = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_end_with_the_worker, args=[from_worker], daemon=True).start()
    sys.exit(run(JobFolder(Path(sys.argv[1]))))
