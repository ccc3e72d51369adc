"""Moved."""

from bearingdx.cli.evaluate import compare

__all__ = ["compare"]
