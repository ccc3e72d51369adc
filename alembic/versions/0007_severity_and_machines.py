"""Severity, machines and kept recordings.

An asset's baselines, latest status and alert move into its state. Its stored answers stay as they are.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

TIME = sa.DateTime(timezone=True)
BLOCK = 64
UNMEASURED_RANK = 690_005
SENSOR_FAULT, STOPPED = 1, 4
LEVELS = ("rms", "kurtosis", "velocity_rms_mm_s", "departure", "evidence", "rpm")
MM_S2 = {"g": 9806.65, "gs": 9806.65, "g's": 9806.65, "gn": 9806.65, "mg": 9.80665} | {
    length + per_second_squared: size
    for length, size in {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "ft": 304.8}.items()
    for per_second_squared in ("/s2", "/s²", "/sec2", "/sec²", "/s/s", "s-2", "s⁻²")
}


def upgrade() -> None:
    add_columns()
    add_tables()
    connection, tables = op.get_bind(), sa.MetaData()
    tables.reflect(connection, only=["assets", "alerts", "answers", "asset_states", "checkpoints"])
    for asset in connection.execute(tables.tables["assets"].select()).all():
        move_state(connection, tables.tables, asset)
    op.execute(sa.text("UPDATE alerts SET severity = 'watch'"))
    worst = ", ".join(f"max({name})" for name in LEVELS)
    op.execute(
        f"INSERT INTO trend_blocks (asset_id, measured_at, first_at, measurements, status, severity, "
        f"{', '.join(LEVELS)}) "
        f"SELECT asset_id, max(measured_at), min(measured_at), count(*), min(status), 0, {worst} FROM ("
        f"SELECT *, (row_number() OVER (PARTITION BY asset_id ORDER BY measured_at) - 1) / {BLOCK} AS block "
        "FROM measurements) AS numbered GROUP BY asset_id, block"
    )
    op.drop_index("ix_measurements_asset_id_running_measured_at", "measurements")
    for name in ("running", "doubted"):
        op.drop_column("measurements", name)
    for name in ("latest", "prompt", "baselines", "baselines_after", "alerts_after"):
        op.drop_column("assets", name)


def flag(name: str, value: bool = False) -> sa.Column:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.true() if value else sa.false())


def add_columns() -> None:
    texts = ("machine", "machine_class", "status", "severity", "part", "reason", "trend", "silence")
    added = {
        "assets": [
            *(sa.Column(name, sa.String) for name in texts),
            *(sa.Column(name, sa.Double) for name in ("rpm_min", "rpm_max", "growth_db_per_day")),
            *(
                sa.Column(name, TIME)
                for name in ("since", "measured_at", "due_at", "silent_at", "stale_from")
            ),
            *map(flag, ("deleted", "alerted", "acknowledged")),
            sa.Column("kept_bytes", sa.BigInteger, nullable=False, server_default="0"),
        ],
        "measurements": [
            sa.Column("severity", sa.Integer, nullable=False, server_default="0"),
            flag("taught"),
        ],
        "answers": [sa.Column("reading_json", sa.String)],
        "alerts": [
            sa.Column("kind", sa.String, nullable=False, server_default="damage"),
            sa.Column("severity", sa.String),
            sa.Column("echo_of", sa.String),
            flag("posted", True),
        ],
    }
    op.execute("ALTER TABLE measurements RENAME COLUMN severity TO status")
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    stale, unclosed = sa.text("stale_from IS NOT NULL"), sa.text("closed_at IS NULL")
    op.create_index("ix_assets_machine", "assets", ["machine"])
    op.create_index(
        "ix_assets_stale_from", "assets", ["stale_from"], sqlite_where=stale, postgresql_where=stale
    )
    op.drop_index("uq_alerts_unclosed", "alerts")
    op.create_index(
        "uq_alerts_unclosed",
        "alerts",
        ["asset", "kind"],
        unique=True,
        sqlite_where=unclosed,
        postgresql_where=unclosed,
    )
    op.drop_index("ix_measurements_asset_id_digest", "measurements")
    op.create_index(
        "ix_measurements_asset_id_digest_measured_at", "measurements", ["asset_id", "digest", "measured_at"]
    )


def add_tables() -> None:
    def create(table: str, owner: dict[str, str], *, timed: bool = True, **required: object) -> None:
        key = {"asset_id": sa.String} | ({"measured_at": TIME} if timed else {})
        op.create_table(
            table,
            *(sa.Column(name, kind, nullable=name in LEVELS[1:]) for name, kind in (key | required).items()),
            sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{table}")),
            sa.ForeignKeyConstraint(
                [*owner], [*owner.values()], op.f(f"fk_{table}_asset_id"), ondelete="CASCADE"
            ),
        )

    asset, numbers = (
        {"asset_id": "assets.id"},
        dict.fromkeys(("measurements", "status", "severity"), sa.Integer),
    )
    measurement = {name: f"measurements.{name}" for name in ("asset_id", "measured_at")}
    create("asset_states", asset, timed=False, state_json=sa.String, marks_json=sa.String)
    create("checkpoints", asset, state_json=sa.String)
    create("trend_blocks", asset, first_at=TIME, **numbers, **dict.fromkeys(LEVELS, sa.Double))
    create("recordings", measurement, size_bytes=sa.Integer, signal=sa.LargeBinary)
    if op.get_bind().dialect.name == "postgresql":
        # Noise does not compress, and every measurement would pay for the attempt.
        op.execute("ALTER TABLE recordings ALTER COLUMN signal SET STORAGE EXTERNAL")


def move_state(connection: sa.Connection, tables: dict[str, sa.Table], asset: sa.Row) -> None:
    """The service works the summary in the asset's row out from the state, as it is left stale."""
    assets, state, marks, summary = tables["assets"], {}, [], {"rank": UNMEASURED_RANK}
    if asset.latest:
        at = datetime.fromisoformat(asset.latest["measured_at"]).astimezone(UTC)
        state, marks = state_and_marks(connection, tables, asset, at)
        checkpoint = {"asset_id": asset.id, "measured_at": at, "state_json": as_json(state)}
        connection.execute(tables["checkpoints"].insert(), checkpoint)
        summary |= {"status": asset.latest["status"], "stale_from": at + timedelta(microseconds=1)}
    row = {"asset_id": asset.id, "state_json": as_json(state), "marks_json": as_json(marks)}
    connection.execute(tables["asset_states"].insert(), row)
    connection.execute(assets.update().where(assets.c.id == asset.id), summary)


def state_and_marks(
    connection: sa.Connection, tables: dict[str, sa.Table], asset: sa.Row, at: datetime
) -> tuple[dict, list]:
    alerts, measurements = tables["alerts"], tables["measurements"]
    newest = measurements.select().where(measurements.c.asset_id == asset.id)
    newest = newest.order_by(measurements.c.measured_at.desc()).limit(17)
    last = connection.execute(newest).all()[::-1]
    running = connection.execute(newest.where(measurements.c.running).limit(10)).all()[::-1]
    alert = connection.execute(
        alerts.select().where(alerts.c.asset == asset.id, alerts.c.closed_at.is_(None))
    ).first()
    episodes = {}
    if alert:
        kept = ("opened_at", "last_seen_at", "reasons", "condition", "part")
        episodes["damage"] = {"alert": alert.id, "severity": 1} | {
            name: getattr(alert, name) for name in kept
        }
    state = {
        "baselines": [baseline(each) for each in asset.baselines],
        "episodes": episodes,
        "latest": asset.latest,
        "prompt": asset.prompt,
        "received_at": last[-1].received_at if last else at,
        "gaps_s": [(b.measured_at - a.measured_at).total_seconds() for a, b in pairwise(last)],
        "reset_at": asset.baselines_after,
        "recent": [
            [each.abnormal and is_new, each.doubted, each.part if is_new else None]
            for each in running
            for is_new in [asset.alerts_after is None or each.measured_at > asset.alerts_after]
        ],
        "sensor_faults": [each.status == SENSOR_FAULT for each in last if each.status != STOPPED][-5:],
        **in_one_unit(connection, tables, asset),
    }
    marks = [{"at": at, "action": "carry", "carried": state}]
    if asset.baselines_after:
        marks.insert(0, {"at": asset.baselines_after, "action": "reset"})
    if asset.alerts_after:
        closed = sa.select(alerts.c.id).where(alerts.c.asset == asset.id, alerts.c.closed_at.is_not(None))
        closed_id = connection.scalar(closed.order_by(alerts.c.closed_at.desc()).limit(1))
        marks.insert(0, {"at": asset.alerts_after, "action": "close", "alert": closed_id or ""})
    return state, marks


def baseline(old: dict) -> dict:
    def renamed(levels: dict[str, float]) -> dict[str, float]:
        names = {"overall level": "rms", "kurtosis": "kurtosis"}
        return {names.get(name) or name.split()[2]: level for name, level in levels.items()}

    learnt, counts = [renamed(each) for each in old["learnt"]], {}
    for step in (round(4 * each["rms"]) for each in learnt):
        counts[step] = counts.get(step, 0) + 1
    return old | {
        "learnt": learnt,
        "held": [renamed(each) for each in old["held"]],
        "course": {"counts": counts},
    }


def in_one_unit(connection: sa.Connection, tables: dict[str, sa.Table], asset: sa.Row) -> dict:
    """The trend's levels are now all in the first unit that the asset's measurements gave."""
    answers, measurements = tables["answers"], tables["measurements"]
    document = answers.c.answer_json
    document = (
        sa.type_coerce(document, sa.JSON)
        if connection.dialect.name == "sqlite"
        else sa.cast(document, sa.JSON)
    )
    # Postgres reads no field of a document that holds a NUL.
    readable = ~answers.c.answer_json.contains("\\u0000", autoescape=True)
    unit = sa.case((readable, document[("indicators", "unit")].as_string())).label("unit")
    rows = sa.select(answers.c.measured_at, unit).where(answers.c.asset_id == asset.id).subquery()
    in_order = sa.select(rows.c.unit).where(rows.c.unit != "").group_by(rows.c.unit)
    first, *others = connection.scalars(in_order.order_by(sa.func.min(rows.c.measured_at))).all() or [None]
    has_other_units = False
    for other in others:
        plain = [re.sub(r"[ ^*·.()\[\]]", "", each.casefold()) for each in (other, first)]
        if all(each in MM_S2 for each in plain):
            times = sa.select(rows.c.measured_at).where(rows.c.unit == other)
            which = measurements.c.asset_id == asset.id, measurements.c.measured_at.in_(times)
            factor = MM_S2[plain[0]] / MM_S2[plain[1]]
            connection.execute(measurements.update().where(*which).values(rms=measurements.c.rms * factor))
        else:
            has_other_units |= plain[0] != plain[1]
    return {"unit": first, "last_unit": asset.latest["unit"] or first, "has_other_units": has_other_units}


def as_json(value: object) -> str:
    """SQLite gives times without their offset, which is UTC's."""
    return json.dumps(
        value, default=lambda time: time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()
    )
