"""The networks, one a file. `bearingdx.core.registry` lists them."""

import sys
from typing import TYPE_CHECKING

from bearingdx.core.errors import InvalidInput
from bearingdx.core.registry import NETWORKS

if TYPE_CHECKING:
    from bearingdx_training.networks.base import Network


def network_named(name: str) -> type["Network"]:
    # Imported late: `base` needs the augmentations, which need this package's front ends.
    from bearingdx_training.networks.base import Network

    kind = NETWORKS.load(name)
    if not (isinstance(kind, type) and issubclass(kind, Network)):
        raise InvalidInput(
            f"The plug-in network {name} is not a subclass of {Network.__module__}.Network.", field="network"
        )
    return kind


def window_for(name: str, window: int | None) -> int:
    """The network's own, unless one is given. Refuses one that it cannot take."""
    kind = network_named(name)
    least, most = kind.window_limits
    if window is not None and not least <= window <= most:
        allowed = f"{least}" if least == most else f"{least} to {most}"
        raise InvalidInput(
            f"The {name} network takes {allowed} points a window, not {window}.", field="window"
        )
    return window or kind.default_window


def name_of(network: "Network") -> str:
    """Only loaded modules are searched, so a broken plug-in cannot stop a job that does not use it."""
    return next(
        name
        for name, entry in NETWORKS.items()
        if entry.path.partition(":")[0] in sys.modules and type(network) is NETWORKS.load(name)
    )
