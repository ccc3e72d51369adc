"""The fields that come with a recording."""

from typing import Annotated

from pydantic import Field

from bearingdx.core.bearing import Bearing
from bearingdx.core.recording import MAX_RPM, Recording, Signal, speed_range
from bearingdx.schemas.base import NUMBER, Incoming, Rate, Speed, Text
from bearingdx.schemas.times import PastTime


class SignalFields(Incoming):
    """What holds for every channel of a file."""

    sample_rate_hz: Rate | None = None
    """Samples a second. If left out: the file's own, then the asset's, then the condition's."""
    rpm: Annotated[float, Field(ge=0, le=MAX_RPM), NUMBER] | None = None
    """The shaft's measured speed. If left out: the file's own, then the asset's, then the condition's."""
    unit: Text | None = None
    """The unit of the samples, such as `g` or `m/s2`. Velocity needs it."""

    @property
    def rpm_range(self) -> tuple[float, float] | None:
        return None


class RecordingFields(SignalFields):
    channel: Text | None = None
    """Which of a file's channels to read, by name or number."""

    def recording(self, signal: Signal) -> Recording:
        return Recording(signal, self.sample_rate_hz, self.rpm, self.channel, self.unit, None, self.rpm_range)


class EvidenceFields(RecordingFields):
    rpm_min: Speed | None = None
    """Where no `rpm` is measured: the lowest that the speed can be. It is then found in the signal."""
    rpm_max: Speed | None = None
    """With `rpm_min`: the highest that the speed can be."""
    bearing: Bearing | None = None
    """A designation such as 6205, a geometry or fault orders. In a query or form, the last two are JSON."""

    @property
    def rpm_range(self) -> tuple[float, float] | None:
        return speed_range(self.rpm_min, self.rpm_max)


class DiagnoseFields(EvidenceFields):
    condition: Text | None = None
    """Answer with this condition's active version."""
    model: Text | None = None
    """Answer with this model. With neither this nor `condition`, a shipped model answers."""
    asset: Text | None = None
    """Take defaults from this asset, compare the result with its baseline, and store it in its history."""
    measured_at: PastTime | None = None
    """With `asset`: when it was recorded, in ISO 8601 with an offset. If left out: now."""


class MachineFields(SignalFields):
    """Leave `rpm` out where the assets are on shafts of different speeds."""

    measured_at: PastTime | None = None
    """When it was recorded, in ISO 8601 with an offset. If left out: now."""
