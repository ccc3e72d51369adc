"""A typed client of the REST service. It raises the errors that the service raised."""

from bearingdx.client.assets import AssetCalls
from bearingdx.client.conditions import ConditionCalls
from bearingdx.client.operations import OperationCalls


class Client(AssetCalls, ConditionCalls, OperationCalls):
    """Keeps its connections open: use it in a `with` block, or call `close`."""
