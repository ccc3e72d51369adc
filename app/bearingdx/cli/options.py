"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from bearingdx.core.registry import METHODS, NETWORKS

File = Annotated[Path, typer.Argument(help="A recording, in any format that the service reads.")]
SampleRate = Annotated[
    float | None,
    typer.Option("--sample-rate", metavar="HZ", min=0, max=1e7, help="The rate, where the file has none."),
]
Rpm = Annotated[float | None, typer.Option(min=0, max=1e6, help="The shaft's speed.")]
RpmMin = Annotated[float | None, typer.Option(min=1, max=1e6, help="In place of --rpm: the lowest speed.")]
RpmMax = Annotated[float | None, typer.Option(min=1, max=1e6, help="With --rpm-min: the highest speed.")]
Channel = Annotated[str | None, typer.Option(help="The channel's name or number, in a file of several.")]
Unit = Annotated[str | None, typer.Option(help="The unit of the samples, such as g or m/s2.")]
Bearing = Annotated[
    str | None, typer.Option(help="A catalogue name such as 6205, or a geometry or fault orders as JSON.")
]
Label = Annotated[str | None, typer.Option(help="The class of all the files, where it is known.")]
Method = Annotated[str, typer.Option(help=f"How to adapt: {', '.join(METHODS.built_in)}, or a plug-in's.")]
Network = Annotated[str, typer.Option(help=f"{', '.join(NETWORKS.built_in)}, or a plug-in's.")]
Name = Annotated[str, typer.Option(help="The new model's name.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same weights.")]
Device = Annotated[str, typer.Option(help="cpu, cuda or cuda:N. The default takes CUDA where there is one.")]
Conditions = Annotated[
    list[str] | None, typer.Option("--condition", help="Use only this condition's rows. May be repeated.")
]
Manifest = Annotated[Path, typer.Argument(help="A CSV that lists labelled recordings.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: one a core.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for a program to read.")]


def naming_options(error: Exception) -> str:
    """An error about a file, for a command that gives its rate by `SampleRate`."""
    return str(error).replace("sample_rate_hz", "--sample-rate")
