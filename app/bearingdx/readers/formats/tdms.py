"""National Instruments' TDMS. A channel is named `group/channel`."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, BinaryIO

from nptdms import TdmsFile
from nptdms.timestamp import TdmsTimestamp
from numpy.typing import NDArray

from bearingdx.core.recording import check_length
from bearingdx.readers import names
from bearingdx.readers.columns import HEAD_POINTS, Column, Stated, Table
from bearingdx.readers.limits import MAX_CHANNELS, bad_file, check_limit
from bearingdx.readers.rates import Step, agree
from bearingdx.readers.timing import follows_on, seconds


class _WatchedFile(TdmsFile):  # type: ignore[misc]
    """Notes what each segment says of a channel's timing. npTDMS itself keeps only the last word."""

    def _read_file(self, reader: Any, *options: Any) -> None:
        self.steps: dict[str, set[float]] = defaultdict(set)
        self.starts: dict[str, dict[tuple[int, float], int]] = defaultdict(dict)
        """By channel: each start time, as whole seconds and the rest, with the first sample that had it."""
        read_segment = reader._read_segment_metadata

        def watch(*arguments: Any) -> Any:
            segment, properties = read_segment(*arguments)
            for path, listed in (properties or {}).items():
                before = reader.object_metadata.get(path)
                about = {**(before.properties if before else {}), **dict(listed)}
                if "wf_increment" in about:
                    self.steps[path].add(float(about["wf_increment"]))
                if isinstance(start := about.get("wf_start_time"), TdmsTimestamp):
                    rest_s = start.second_fractions / 2**64 + float(about.get("wf_start_offset", 0))
                    self.starts[path].setdefault((start.seconds, rest_s), before.num_values if before else 0)
            return segment, properties

        reader._read_segment_metadata = watch
        super()._read_file(reader, *options)

    def pauses(self, channel: Any, step_s: float) -> tuple[int, ...]:
        """A start time that is written once, or repeated, says nothing of the segments after the first."""
        starts = {at: start for start, at in self.starts[channel.path].items() if at < len(channel)}
        return tuple(
            then
            for (first, early), (then, late) in pairwise(starts.items())
            if not follows_on(late[0] - early[0] + (late[1] - early[1]), then - first, step_s)
        )


def read(file: BinaryIO) -> Table:
    tdms = _WatchedFile(file, read_metadata_only=True, keep_open=True)
    filled = [each for group in tdms.groups() for each in group.channels() if len(each)]
    check_limit(len(filled), MAX_CHANNELS, "channels")
    statuses = (tdms.file_status.channel_statuses or {}).values()
    if tdms.file_status.incomplete_final_segment and any(s.read_length < s.expected_length for s in statuses):
        raise bad_file("The file is cut off within its last segment. Copy it again.")

    def stated(column: Column) -> Stated:
        channel = column.source
        about, steps = channel.properties, tdms.steps[channel.path] or {0.0}
        if not agree(min(steps), max(steps)):
            raise bad_file(
                f"The sample rate of {column.name[:80]!r} changes between segments: wf_increment is "
                f"both {min(steps):g} and {max(steps):g}. Export one stretch at one rate."
            )
        tick_s = names.axis_tick_s(about.get("wf_xunit_string") or about.get("wf_xname"))
        settings = (
            item for each in (tdms, tdms[channel.group_name], channel) for item in each.properties.items()
        )
        header = names.stated_in([f"{key}: {value}" for key, value in settings if key != "wf_increment"])
        step = Step.of_increment("wf_increment", max(steps), tick_s, len(channel))
        if rate_hz := step.rate_hz():
            return Stated(step, header.rpm, pauses=tdms.pauses(channel, 1 / rate_hz))
        return Stated(header.step, header.rpm)

    columns = [_column(each) for each in filled if each.dtype.kind in "iufM"]
    return Table(columns, lambda wanted: {c: _values(c.source, len(c.source)) for c in wanted}, stated)


def _column(channel: Any) -> Column:
    is_clock = channel.dtype.kind == "M"
    unit = "s" if is_clock else channel.properties.get("unit_string") or None
    name = f"{channel.group_name}/{channel.name}"
    return Column(
        name, channel, _values(channel, HEAD_POINTS), unit, len(channel), channel.group_name, is_clock
    )


def _values(channel: Any, points: int) -> NDArray[Any]:
    check_length(points)
    return seconds(channel.read_data(0, points))
