"""Universal File Format: the time records among its data sets 58 and 58b.

A record is a line with its type, eleven lines of header in fixed columns, and its values. pyuff is not used:
it makes a Python object of each value, takes only a path, and passes over a last record that ends oddly.
"""

import re
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.recording import check_length
from bearingdx.readers import names
from bearingdx.readers.columns import Column, Stated, Table
from bearingdx.readers.limits import MAX_CHANNELS, bad_file, check_limit, check_unpacked
from bearingdx.readers.rates import Step
from bearingdx.readers.text.tables import decoded

_GENERAL, _TIME_RESPONSE = 0, 1
_SINGLE, _DOUBLE = 2, 4
_AXES = {17: "time", 18: "frequency", 19: "rpm", 20: "order"}
_DELIMITER = re.compile(rb"    -1 *(?:\r\n|\r|\n|[\0\x1a]*\Z)")
_HEADER = re.compile(rb"(?:[^\r\n]*+(?:\r\n|\r|\n)){12}")


class _Record:
    def __init__(self, data_set: bytes) -> None:
        if not (header := _HEADER.match(data_set)):
            raise EOFError
        lines = re.split(r"\r\n|\r|\n", decoded(header[0]))
        self.content, self.start, self.name = data_set, header.end(), lines[1].strip() or "NONE"
        self.binary = lines[0][6:7].lower() == "b"
        self.byte_order = "<" if lines[0][7:13].strip() == "1" else ">"
        self.function, self.axis_type = int(lines[6][:5]), int(lines[8][:10])
        self.precision, self.points, self.even = (int(lines[7][at : at + 10]) for at in (0, 10, 20))
        self.increment = float(lines[7][43:56].strip() or 0)
        labels = (lines[8][25:46], lines[8][46:67], lines[9][46:67])
        self.axis, self.axis_unit, self.unit = (each.strip().removeprefix("NONE") for each in labels)

    def is_waveform(self) -> bool:
        in_time = self.function == _TIME_RESPONSE or (self.function == _GENERAL and self.axis_type in (0, 17))
        return in_time and self.precision in (_SINGLE, _DOUBLE)


def read(file: BinaryIO) -> Table:
    check_unpacked(file.seek(0, 2))
    file.seek(0)
    *data_sets, rest = _DELIMITER.split(file.read())
    if rest.strip(b" \t\r\n\0\x1a"):
        raise EOFError
    data_sets = [each for each in data_sets if re.match(rb" {4}58[bB \r\n]", each)]
    check_limit(len(data_sets), MAX_CHANNELS, "channels")
    records, columns = list(map(_Record, data_sets)), []
    for number, record in enumerate(filter(_Record.is_waveform, records)):
        if not record.even:
            tick = record.axis_unit or "s"
            columns.append(Column("abscissa", record, unit=tick, group=str(number), is_clock=True))
        columns.append(Column(record.name, record, unit=record.unit, group=str(number)))
    if records and not columns:
        raise bad_file(
            f"The file holds a spectrum or another derived function ({records[0].name!r}, function type "
            f"{records[0].function}), not a time waveform. Export the time waveform."
        )
    return Table(columns, lambda wanted: {column: _values(column) for column in wanted}, _stated)


def _values(column: Column) -> NDArray[Any]:
    """Where the abscissa is uneven, each value comes after its time."""
    record: _Record = column.source
    check_length(record.points)
    is_double = record.precision == _DOUBLE
    if record.binary:
        time = value = f"{record.byte_order}f{8 if is_double else 4}"
    else:
        time, value = "S13", "S20" if is_double else "S13"
    sample = np.dtype([("value", value)] if record.even else [("time", time), ("value", value)])
    field = "time" if column.is_clock else "value"
    if record.binary:
        count = (len(record.content) - record.start) // sample.itemsize
        values = np.frombuffer(record.content, sample, count, record.start)[field]
    else:  # A line has as many as fit in 80 characters, or fewer.
        values = np.array(record.content.splitlines()[12:], f"S{80 - 80 % sample.itemsize}").view(sample)[
            field
        ]
        values = values[values != b""]
    if len(values) < record.points:
        raise ValueError(f"it states {record.points:,} samples but holds {len(values):,}")
    return values[: record.points].astype(np.float64)


def _stated(column: Column) -> Stated:
    record: _Record = column.source
    tick_s = names.axis_tick_s(record.axis_unit or _AXES.get(record.axis_type) or record.axis)
    return Stated(
        Step.of_increment("abscissa", record.increment, tick_s, record.points) if record.even else None
    )
