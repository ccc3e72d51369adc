"""What an adaptation is asked to do, what it needs before it can start, and what it reports."""

import math
from collections.abc import Callable
from typing import Literal

from bearingdx.core.bearing import Bearing
from bearingdx.core.bundle import Description
from bearingdx.core.errors import InvalidInput
from bearingdx.core.frozen import Frozen
from bearingdx.core.registry import DEFAULT_METHOD, METHODS
from bearingdx.core.windows import Framing

OnProgress = Callable[[float, str], None]
"""Called with the share of the work done, 0 to 1, and the stage in a few words."""

MIN_UPLOAD_WINDOWS = 16
"""Fewer windows than this say too little about a distribution to align it."""
MAX_SPEED_RATIO = 8
WINDOW_LIMITS = (512, 16_384)

_RATE_HZ = 12_000
_WINDOW = 2048


class AdaptationRequest(Frozen):
    method: str = DEFAULT_METHOD
    rpm: float | None = None
    """The condition's speed. Without it, the uploads' own is used, and without that it is searched for."""
    seed: int = 0
    device: str = "auto"
    bearing: Bearing | None = None
    """With it and `rpm`, faults can be simulated over the uploads, so that no model is needed."""
    window: int | None = None
    sample_rate_hz: float | None = None
    """The result's window and rate, where there is no model to set them. See `framing_without_model`."""


def framing_without_model(sample_rate_hz: float | None, rpm: float | None, window: int | None) -> Framing:
    """For training on simulated faults: 2048 points at up to 12 kHz, doubled until they span a shaft turn."""
    rate_hz = min(sample_rate_hz or _RATE_HZ, _RATE_HZ)
    points = window or _WINDOW
    while not window and rpm and points < min(60 * rate_hz / rpm, WINDOW_LIMITS[1]):
        points *= 2
    return Framing(rate_hz, points)


def how_to_get_source(model: Description) -> str:
    """The next step for a user whose model has no source recordings."""
    if model.dataset:
        return f"Run `bearingdx datasets fetch {model.dataset.partition('/')[0]}` to get them."
    return "Add them with `bearingdx datasets attach MODEL MANIFEST`."


def check_simulable(request: AdaptationRequest, framing: Framing, upload_windows: int) -> None:
    """Refuse, before any work, to train on simulated faults with too little to go on."""
    METHODS.check(request.method)
    if not request.rpm:
        raise InvalidInput("Faults cannot be simulated without the shaft's speed. Give `rpm`.", field="rpm")
    if upload_windows < MIN_UPLOAD_WINDOWS:
        raise _too_few(upload_windows, framing)


def check_adaptable(
    request: AdaptationRequest, model: Description, upload_windows: int, has_source: bool
) -> None:
    """Refuse, before any work, an adaptation that has too little to go on."""
    METHODS.check(request.method)
    ranges = model.calibration.rpm_ranges
    if (
        request.rpm
        and ranges
        and not ranges[0][0] / MAX_SPEED_RATIO <= request.rpm <= ranges[-1][1] * MAX_SPEED_RATIO
    ):
        known = f"{ranges[0][0]:.0f} to {ranges[-1][1]:.0f} rpm"
        raise InvalidInput(
            f"{request.rpm:g} rpm is more than {MAX_SPEED_RATIO} times away from the model's {known}, which "
            "no adaptation can bridge. Check that it is in rpm, or use a `bearing` and no `model`.",
            field="rpm",
            got=request.rpm,
            expected=f"within a factor of {MAX_SPEED_RATIO} of {known}",
        )
    can_retime = request.method == "auto" and bool(request.rpm) and bool(ranges)
    if upload_windows >= MIN_UPLOAD_WINDOWS or (can_retime and has_source):
        return
    remedy = f" With the model's source recordings, the rpm alone would do. {how_to_get_source(model)}"
    raise _too_few(upload_windows, model.framing, remedy if can_retime else "")


def _too_few(windows: int, framing: Framing, remedy: str = "") -> InvalidInput:
    tenths = math.ceil(10 * (MIN_UPLOAD_WINDOWS - windows) * framing.window / framing.sample_rate_hz)
    return InvalidInput(
        f"Too few uploads: they hold {windows} windows, and adapting needs {MIN_UPLOAD_WINDOWS}. "
        f"Upload {MIN_UPLOAD_WINDOWS - windows} more, or a recording of at least {tenths / 10:g} s.{remedy}",
        field="uploads",
        got=f"{windows} windows",
        expected=f"{MIN_UPLOAD_WINDOWS} windows",
    )


class Candidate(Frozen):
    """One model that the job weighed, with its label-free checks."""

    name: str
    summary: str
    checks: dict[str, float]
    objections: tuple[str, ...] = ()
    losses: dict[str, tuple[float, ...]]
    """Each term of the training loss, as means over equal runs of steps."""


class Gate(Frozen):
    passed: bool
    """False where the result looks worse than what is serving. It is then kept, but not activated."""
    reasons: tuple[str, ...] = ()


class Speed(Frozen):
    rpm: float | None
    ratio: float | None
    """The condition's speed over the source's."""
    origin: Literal["given", "searched", "inherited", "unknown"]
    """`inherited` is from the version that was serving, where the uploads did not tell it."""


class Discrepancy(Frozen):
    """JMMD between the source's and the uploads' features, over the classes found in the uploads."""

    before: float
    after: float


class FeaturePoint(Frozen):
    """One window's features on their first two principal axes. An upload's label is the model's guess."""

    x: float
    y: float
    domain: Literal["source", "target"]
    label: str


class Report(Frozen):
    """What an adaptation did. It has no accuracy, because uploads have no labels to measure one by."""

    method: str
    network: str
    source: Literal["recordings", "embedding-bank", "simulated"]
    speed: Speed
    uploads: int
    labelled_uploads: int
    noise_level: float | None
    """White noise that the uploads have beyond the source's, in standard deviations of the signal."""
    candidates: tuple[Candidate, ...]
    picked: str
    reason: str
    gate: Gate
    class_mix: dict[str, float]
    """The estimated share of each class among the uploads' windows."""
    unrecognised_share: float
    """The share that is unlike any class. It was left out of training."""
    unseen_classes: tuple[str, ...]
    discrepancy: Discrepancy | None
    features_before: tuple[FeaturePoint, ...] = ()
    features_after: tuple[FeaturePoint, ...] = ()
    notes: tuple[str, ...] = ()
