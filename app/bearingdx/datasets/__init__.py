"""Public bearing recordings: downloading them, and the manifests that describe them."""

from bearingdx.datasets.download import fetch

__all__ = ["fetch"]
