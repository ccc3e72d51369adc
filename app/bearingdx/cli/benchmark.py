"""Moved."""

from bearingdx.cli.evaluate import benchmark

__all__ = ["benchmark"]
