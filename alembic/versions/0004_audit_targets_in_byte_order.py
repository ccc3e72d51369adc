"""The audit's targets in the order of their bytes, so that the index finds the paths below one."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.alter_column("audit", "target", type_=sa.String(collation="C"))
