from bearingdx.store.tables.catalog import Job

__all__ = ["Job"]
