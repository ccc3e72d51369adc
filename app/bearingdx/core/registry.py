"""The tables of adaptation methods and networks: the built-in ones, and those that entry points add.

They hold import paths, so the service and the commands can list and check names without importing torch.
"""

from collections import UserDict
from collections.abc import Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, NamedTuple

from bearingdx.core.errors import InvalidInput


class Entry(NamedTuple):
    path: str
    """`module:attribute`."""
    summary: str


class Registry(UserDict[str, Entry]):
    """The names to choose from. A plug-in cannot replace a built-in one: stored models depend on it."""

    def __init__(self, kind: str, built_in: Mapping[str, tuple[str, str]]) -> None:
        self.kind = kind
        self.built_in = {
            name: Entry(f"bearingdx_training.{kind}s.{path}", summary)
            for name, (path, summary) in built_in.items()
        }

    @cached_property
    def data(self) -> dict[str, Entry]:  # type: ignore[override]
        from importlib.metadata import entry_points  # Slow to import, and most commands never ask.

        return self.built_in | {
            each.name: Entry(each.value, f"From the plug-in {each.dist.name if each.dist else each.module}.")
            for each in entry_points(group=f"bearingdx.{self.kind}s")
            if each.name not in self.built_in
        }

    def check(self, name: str) -> None:
        if name not in self:
            raise InvalidInput(
                f"There is no {self.kind} {name[:60]!r}. Choose from: {', '.join(self)}. "
                "If it comes from a plug-in, install that here.",
                field=self.kind,
                got=name[:60],
                expected=list(self),
            )

    def load(self, name: str) -> Any:
        """The function or class that `name` stands for. This imports torch, so only training calls it."""
        self.check(name)
        try:
            return resolve_name(self[name].path)
        except Exception as error:
            if name in self.built_in:
                raise
            raise InvalidInput(
                f"The {self.kind} {name} ({self[name].path}) failed to load: {error!r}. "
                "Repair or reinstall its plug-in.",
                field=self.kind,
            ) from error


DEFAULT_METHOD = "auto"
METHODS = Registry(
    "method",
    {
        "auto": (
            "auto:adapt",
            "Resamples the source to the new speed, then aligns it with the uploads.",
        ),
        "jmmd": ("jmmd:adapt", "Marginal and per-class MMD (Yang, Geng and Liu)."),
        "mk-mmd": ("mk_mmd:adapt", "Parameter transfer, pseudo-labels and MK-MMD (Che and others)."),
        "mmd": ("jmmd:marginal", "Marginal MMD of five kernels."),
        "ddc": ("jmmd:ddc", "Deep domain confusion: MMD of one kernel."),
        "dan": ("jmmd:dan", "Deep adaptation network: MK-MMD on three layers."),
        "jan": ("jmmd:jan", "Joint adaptation network: MMD of features and predictions together."),
        "ftl": ("mk_mmd:features_only", "As mk-mmd, but the classifier starts afresh."),
        "mtl": ("mk_mmd:parameters_only", "As mk-mmd, but with no MK-MMD term."),
    },
)

DEFAULT_NETWORK = "envelope"
NETWORKS = Registry(
    "network",
    {
        "envelope": ("envelope:Envelope", "Band envelopes and the log power spectrum."),
        "envelope-spectrum": ("simulated:EnvelopeSpectrum", "Envelopes and their spectra: simulated faults."),
        "multiscale": ("multiscale:Multiscale", "Multi-scale residual network (Yang, Geng and Liu)."),
        "dae-cnn": ("dae_cnn:DaeCnn", "Denoising autoencoder and CNN (Che and others), on a spectrogram."),
        "dae-cnn-time": ("dae_cnn:DaeCnnTime", "The same, on the time signal."),
        "udtl-cnn": ("udtl_cnn:UdtlCnn", "A small CNN that reads single impacts, after the UDTL benchmark."),
        "cnn": ("multiscale:Cnn", "As multiscale, with one scale, no shortcuts and ReLU."),
        "multiscale-one-scale": ("multiscale:OneScale", "As multiscale, with one branch."),
        "multiscale-relu": ("multiscale:PlainRectifier", "As multiscale, with ReLU for APReLU."),
        "multiscale-time-join": ("multiscale:JoinedAlongTime", "As multiscale, with branches end to end."),
        "dae-ann": ("dense:Ann", "The autoencoder and dense layers."),
        "dae-dbn": ("dense:Dbn", "The autoencoder and a deep belief network."),
    },
)
