"""Moved."""

from bearingdx.cli.train import adapt

__all__ = ["adapt"]
