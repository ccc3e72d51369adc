"""A model on disk: three files, never changed once written, none of them a pickle.

`model.onnx` takes `windows`, float32 (batch, points), and gives `probabilities` (batch, classes) and
`novelty` (batch,): how far each window lies from the class that it was given, as the model knows that class.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from bearingdx.core.bearing import Bearing
from bearingdx.core.errors import InvalidInput
from bearingdx.core.family import Family
from bearingdx.core.frozen import Frozen
from bearingdx.core.windows import Framing

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
DESCRIPTION_FILE = "bundle.json"
BUNDLE_FILES = (DESCRIPTION_FILE, GRAPH_FILE, WEIGHTS_FILE)

DEFAULT_MODEL = "cwru"
DEFAULT_900_POINT_MODEL = "cwru-dae-cnn"

Part = Literal["none", "inner", "outer", "ball", "cage"]


class FaultClass(Frozen):
    label: str
    part: Part | None
    """`none` for the healthy class; null for a fault whose part the manifest did not give."""


PART_CLASSES = (
    FaultClass(label="normal", part="none"),
    FaultClass(label="inner", part="inner"),
    FaultClass(label="outer", part="outer"),
    FaultClass(label="ball", part="ball"),
)
"""The classes of a model that was trained on simulated faults."""


def class_named(classes: Sequence[FaultClass], label: str) -> FaultClass:
    """The class that a user's label names, in any letter case.

    `normal` and `healthy` name health. A part names its class, where only one class has that part.
    """
    wanted = label.strip().casefold()
    of_the_part = [each for each in classes if each.part == wanted]
    matches = [
        *(each for each in classes if each.label == label),
        *(each for each in classes if each.label.casefold() == wanted),
        *(each for each in classes if each.part == "none" and wanted in ("normal", "healthy")),
        *(of_the_part if len(of_the_part) == 1 else ()),
    ]
    if not matches:
        labels = [each.label for each in of_the_part or classes]
        found = "Several classes have the part" if of_the_part else "There is no class"
        raise InvalidInput(
            f"{found} {label!r}. Choose from: {', '.join(labels)}.",
            field="label",
            got=label,
            expected=labels,
        )
    return matches[0]


def healthy_class(classes: Sequence[FaultClass]) -> int | None:
    """Its index. A model of faults alone has none."""
    return next((index for index, each in enumerate(classes) if each.part == "none"), None)


class Calibration(Frozen):
    """Where a model's knowledge ends, as measured when it was trained or adapted."""

    window_novelty: float
    """A single window with a higher `novelty` is unlike what the model knows."""
    recording_novelty: float
    """The same, for the median over many windows."""
    agreement: float
    """The least share of a recording's windows that must name the same part."""
    band_hz: float
    """The model relies on content up to this frequency."""
    rpm_ranges: tuple[tuple[float, float], ...] = ()
    """The speeds that it was made for, each as lowest and highest. Empty where they are unknown."""


def why_rate_too_low(sample_rate_hz: float, band_hz: float) -> str | None:
    """None where the rate carries all of a `Calibration.band_hz`."""
    if sample_rate_hz >= 2 * band_hz:
        return None
    return (
        f"The sample rate is too low: {sample_rate_hz:g} Hz carries nothing above {sample_rate_hz / 2:g} Hz, "
        f"and the model relies on content up to {band_hz:.0f} Hz. Record at {math.ceil(2 * band_hz)} Hz or "
        "more, train a model at this rate, or use a condition with a `bearing` and no `model`."
    )


class Description(Frozen):
    """The content of `bundle.json`."""

    format_version: Literal[1] = 1
    network: str
    sample_rate_hz: float = Field(gt=0)
    window: int = Field(gt=0)
    classes: tuple[FaultClass, ...] = Field(min_length=2)
    calibration: Calibration
    seed: int
    method: str | None = None
    """The method that adapted it; null for a source model."""
    speed_ratio: float | None = None
    """For an adapted model, its condition's speed over the source's, where that was known."""
    source_conditions: tuple[str, ...] = ()
    held_back_accuracy: float | None = None
    """Balanced accuracy a window, in per cent, on the held-out part of the source. Null once adapted."""
    dataset: str | None = None
    """For a shipped model, its public manifest as `<data set>/<file>`, such as `cwru/ten-classes.csv`."""
    bearing: Bearing | None = None
    """For a model that was trained on simulated faults, the bearing whose faults they were."""
    usual_families: tuple[Family, ...] = ()
    """The envelope lines that its machine has when sound. They count as evidence only as they grow."""
    reference_rpm: float | None = Field(default=None, gt=0)
    """For a model of a range of speeds, the speed that its windows are slowed to. See `Framing`."""

    @cached_property
    def framing(self) -> Framing:
        return Framing(self.sample_rate_hz, self.window, self.reference_rpm)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(each.label for each in self.classes)

    @cached_property
    def parts(self) -> tuple[Part | None, ...]:
        return tuple(each.part for each in self.classes)

    def class_index(self, label: str) -> int:
        return self.classes.index(class_named(self.classes, label))


def parse_description(text: str | bytes) -> Description:
    try:
        return Description.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        hint = " A newer bearingdx may have written it." if field == "format_version" else ""
        raise InvalidInput(
            f"{DESCRIPTION_FILE} cannot be read: {field or 'content'}: {first['msg']}.{hint}", field=field
        ) from error


def read_description(bundle: Path) -> Description:
    return parse_description((bundle / DESCRIPTION_FILE).read_bytes())


def default_model(points: int) -> str:
    """The shipped model that answers for a signal of this length, where none is named."""
    return DEFAULT_900_POINT_MODEL if points == 900 else DEFAULT_MODEL
