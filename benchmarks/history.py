"""Filling a home's SQLite database with more history than there is time to send."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bearingdx.store.history.blocks import BLOCK, PLOTTED

_EARLIER = "datetime({}, -n || ' minutes') || '.000000'"
_BLOCKS = f"""
    INSERT INTO trend_blocks (asset_id, first_at, measured_at, measurements, status, severity,
        {", ".join(PLOTTED)})
    SELECT asset_id, min(measured_at), max(measured_at), count(*), min(status), max(severity),
        {", ".join(f"max({name})" for name in PLOTTED)}
    FROM (
        SELECT *, row_number() OVER (ORDER BY measured_at) AS place FROM measurements WHERE asset_id = :asset
    )
    GROUP BY (place - 1) / {BLOCK}
"""


def multiply(home: Path, asset: str, rows: int) -> None:
    """Copy an asset's one measurement a minute apart, and its row and the audit's first in proportion."""
    with closing(sqlite3.connect(home / "bearingdx.sqlite", timeout=60)) as database, database:
        database.execute("PRAGMA cache_size = -500000")

        def copy(table: str, where: str, count: int, **changed: str) -> None:
            columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
            database.execute(
                "WITH RECURSIVE "
                f"copies(n) AS (SELECT {count - 1} UNION ALL SELECT n - 1 FROM copies WHERE n > 1), "
                f"original AS MATERIALIZED (SELECT * FROM {table} WHERE {where} LIMIT 1) "
                f"INSERT INTO {table} SELECT {values} FROM original, copies",
                {"asset": asset} if ":asset" in where else {},
            )

        when = _EARLIER.format("measured_at")
        stamp = "strftime('%Y-%m-%dT%H:%M:%SZ', measured_at, -n || ' minutes')"
        copy("measurements", "asset_id = :asset", rows, measured_at=when, rms="rms * (1 + n % 97 / 1e3)")
        answer = f"json_set(answer_json, '$.measured_at', {stamp})"
        copy("answers", "asset_id = :asset", rows, measured_at=when, answer_json=answer, reading_json="NULL")
        database.execute(_BLOCKS, {"asset": asset})
        others = {"id": "id || '-' || n", "machine": "'machine ' || (n / 4)", "measurement_count": "0"}
        copy("assets", "id = :asset", rows // 100, **others)
        copy("asset_states", "asset_id = :asset", rows // 100, asset_id="asset_id || '-' || n")
        copy("audit", "true", rows, id="NULL", target="target || '-' || n")
        # So that the service's next block begins after these.
        database.execute("UPDATE asset_states SET state_json = json_set(state_json, '$.block_length', 0)")
        database.execute("UPDATE assets SET measurement_count = ? WHERE id = ?", (rows, asset))
