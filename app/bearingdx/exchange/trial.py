"""A first run of a bundle, in a child process: a few bytes of graph can ask for any time and memory."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from bearingdx.core.bundle import GRAPH_FILE
from bearingdx.core.errors import InvalidInput
from bearingdx.diagnosis.classifier import CHUNK_WINDOWS, Classifier
from bearingdx.resource_limits import limit_resources

_CPU_S = 20
_WAIT_S = 200
_MEMORY_BYTES = 2**30


def try_out(bundle: Path) -> None:
    """Refuse a graph that does not load, or that gives something else than its description promises."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, bundle],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            timeout=_WAIT_S,
        )
        if child.returncode == 0:
            return
        cause = child.stdout.decode(errors="replace").strip()
    except subprocess.TimeoutExpired:
        cause = ""
    raise InvalidInput(
        f"{GRAPH_FILE} failed its trial run: {cause or 'it crashes, or takes too much time or memory'}.",
        field="file",
    )


def _run(bundle: Path) -> None:
    classifier = Classifier(bundle, "trial")
    classes, points = len(classifier.description.classes), classifier.description.window
    for batch in (1, CHUNK_WINDOWS):
        scores = classifier.run(np.random.default_rng(0).standard_normal((batch, points), np.float32))
        for name, shape in (("probabilities", (batch, classes)), ("novelty", (batch,))):
            values = getattr(scores, name)
            if values.shape != shape or values.dtype != np.float32:
                raise ValueError(f"its {name} are {values.dtype} {values.shape}, not float32 {shape}")
            if not np.isfinite(values).all():
                raise ValueError(f"its {name} are not finite")
        if scores.probabilities.min() < 0 or not np.allclose(scores.probabilities.sum(axis=1), 1, atol=1e-3):
            raise ValueError("its probabilities do not add up to 1")


if __name__ == "__main__":
    limit_resources(_CPU_S, _MEMORY_BYTES)
    try:
        _run(Path(sys.argv[1]))
    except Exception as error:
        print(" ".join(str(error).split())[:300].rstrip("."))
        sys.exit(1)
