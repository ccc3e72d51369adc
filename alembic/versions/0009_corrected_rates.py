"""What lets a condition's speed and rate be corrected with no upload stored twice, or changed wrongly."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("conditions", sa.Column("earlier_rates_hz", sa.JSON(), nullable=False, server_default="[]"))
    # 0.1.0 did not note where an upload's values came from. One that is not its condition's is its own.
    for flag, value in (("has_own_rpm", "rpm"), ("has_own_rate", "sample_rate_hz")):
        same = f"SELECT 1 FROM conditions c WHERE c.id = uploads.condition_id AND c.{value} = uploads.{value}"
        op.execute(f"UPDATE uploads SET {flag} = TRUE WHERE {value} IS NOT NULL AND NOT EXISTS ({same})")
