"""Parquet, as historians and data frames export it: one column a channel."""

import json
from typing import Any, BinaryIO

import numpy as np
import pandas  # noqa: F401  # PyArrow would import it anew in each child.
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from bearingdx.core.recording import check_length
from bearingdx.readers import names
from bearingdx.readers.columns import HEAD_POINTS, Table
from bearingdx.readers.formats.arrays import setting_of, table_of
from bearingdx.readers.limits import MAX_CHANNELS, check_limit, check_unpacked
from bearingdx.readers.text import stamps, tables


def read(file: BinaryIO) -> Table:
    stored = parquet.ParquetFile(file, pre_buffer=False)
    about = stored.metadata
    check_length(about.num_rows)
    check_limit(about.num_columns, MAX_CHANNELS, "channels")
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    chunks = (group.column(number) for group in groups for number in range(about.num_columns))
    check_unpacked(sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks))
    texts = [field.name for field in stored.schema_arrow if "string" in str(field.type)]
    table = parquet.ParquetFile(file, read_dictionary=texts, pre_buffer=False).read(use_threads=False)

    settings = {key.decode(errors="replace"): value for key, value in (table.schema.metadata or {}).items()}
    settings |= json.loads(settings.get("PANDAS_ATTRS", "{}"))
    arrays: dict[str, NDArray[Any]] = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        name = "index" if field.name == "__index_level_0__" else field.name
        settings |= {f"{name}.{key.decode()}": value for key, value in (field.metadata or {}).items()}
        arrays[name] = _values(name, column)
    return table_of({key: setting_of(value) for key, value in settings.items()} | arrays)


def _values(name: str, column: Any) -> NDArray[Any]:
    """Numbers, with NaN for a missing one, or dates. Empty for a column of any other kind."""
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        check_limit(len(column), MAX_CHANNELS, "channels")  # Each row holds a waveform.
        return np.stack([_values(name, row.values) for row in column])
    if pa.types.is_dictionary(kind):
        first, distinct = str(column[:1].to_pylist()[0] if len(column) else ""), column.unique()[:HEAD_POINTS]
        names.check_one_tag(name, distinct.to_pylist())
        if len(distinct) > 1 and tables.NUMBER.fullmatch(first):  # Historians keep every value as text.
            decimal = tables.decimal_mark(map(str, distinct)) or "."
            return tables.numbers(map(str, column.to_pylist()), decimal)
        if not (":" in first and stamps.STAMP.fullmatch(first)):
            return np.empty(0)
        times_s = stamps.seconds_of_day(column.cast(pa.binary()).fill_null(b"").to_numpy())
        return np.asarray((times_s * 1e9).round(), "datetime64[ns]")
    if pa.types.is_time(kind):
        column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    values = np.asarray(column.cast(pa.float64()) if pa.types.is_decimal(kind) else column)
    return np.datetime64(0, "s") + values if values.dtype.kind == "m" else values
