"""`bearingdx evaluate`, `compare` and `benchmark`: the commands that measure accuracy."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Literal

import typer

from bearingdx.cli.options import Conditions, Device, Jobs, Json, Manifest
from bearingdx.core.errors import InvalidInput
from bearingdx.core.registry import DEFAULT_NETWORK, METHODS
from bearingdx.progress import progress_bar

SUITES = {
    "default": "bearingdx_training.benchmarks.default:SUITE",
    "simulated": "bearingdx_training.benchmarks.simulated:SUITE",
    "evidence": "bearingdx_training.benchmarks.evidence:SUITE",
    "trust": "bearingdx_training.benchmarks.trust:SUITE",
    "multiscale-jmmd": "bearingdx_training.benchmarks.papers.multiscale_jmmd:SUITE",
    "dae-mkmmd": "bearingdx_training.benchmarks.papers.dae_mkmmd:SUITE",
}


def evaluate(
    model: Annotated[str, typer.Argument(help="A model, or a condition to score its active version.")],
    manifest: Manifest,
    conditions: Conditions = None,
    whole: Annotated[
        bool,
        typer.Option(
            "--whole",
            help="Score all of each recording, if the model never saw it. Default: the held-out part.",
        ),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A folder for scores.json and report.html, which has the figures.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled recordings."""
    from bearingdx.readers.manifest import read_manifest
    from bearingdx.store import routes
    from bearingdx.store.catalog import bundles, models
    from bearingdx.store.opening import open_store

    rows = read_manifest(manifest, conditions or ())
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with open_store() as store:
        with store.read() as session:
            known = routes.read_all(session)
        if model not in known:
            raise models.not_found(model, known)
        bundle = bundles.local_folder(store, known[model].bundle_digest)
        from bearingdx_training.evaluation import scorecard

        card = scorecard.evaluate(bundle, model, rows, whole, out and out / "report.html")
    if out:
        (out / "scores.json").write_text(card.as_json(), "utf-8")
    if as_json:
        print(card.as_json())
        return
    table = card.table().reset_index().to_string(index=False, na_rep="", float_format="{:.2f}".format)
    print(f"{card.scored}\n\n{table}\n")
    for label, share in card.overall.recall.items():
        print(f"  {share:6.2f}%  {label}")
    print(f"\nBalanced accuracy per window: {card.overall.balanced_accuracy:.2f}%.")
    print(f"The figures are in {out / 'report.html'}." if out else "Give --out for the figures.")


def compare(
    manifest: Manifest,
    methods: Annotated[
        list[str],
        typer.Option(
            "--methods",
            "--method",
            help=f"Any of {', '.join(METHODS.built_in)}, or a plug-in's, separated by commas or spaces.",
        ),
    ],
    more_methods: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    networks: Annotated[
        list[str] | None,
        typer.Option("--network", help=f"As for train. May be repeated. Default: {DEFAULT_NETWORK}."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", help="A condition to train on. May be repeated. Default: each."),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", help="A condition to adapt to. May be repeated. Default: each other."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="How many times to repeat each run.")] = 1,
    sample_rate: Annotated[
        float | None, typer.Option(metavar="HZ", min=1, max=1e7, help="As for train.")
    ] = None,
    window: Annotated[int | None, typer.Option(help="As for train.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("comparison"),
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the runs that an earlier call finished on this data.")
    ] = False,
    jobs: Jobs = None,
    device: Device = "auto",
) -> None:
    """Compare adaptation methods between the conditions of your own labelled recordings."""
    methods, networks = _names([*methods, *(more_methods or ())]), _names(networks or [DEFAULT_NETWORK])
    with progress_bar("reading the recordings") as on_progress:
        from bearingdx_training.benchmarks.compare import Comparison
        from bearingdx_training.train import TrainingOptions

        trained = [TrainingOptions(each, sample_rate, window, device=device) for each in networks]
        comparison = Comparison(manifest, methods, trained, sources or (), targets or (), seeds)
        summary = comparison.run(out, resume, jobs, on_progress)
    print(summary)
    print(f"The report is {out / 'report.html'}, and every run is in {out / 'results.csv'}.")


def benchmark(
    suite: Annotated[str, typer.Argument(help=f"One of: {', '.join(SUITES)}.")],
    data: Annotated[Path, typer.Option(help="The folder of public data sets.")],
    out: Annotated[Path, typer.Option(help="Where results go. A run that stopped resumes from there.")],
    quick: Annotated[bool, typer.Option("--quick", help="One task of each kind, and one seed.")] = False,
    jobs: Jobs = None,
    schedule: Annotated[
        Literal["short", "paper"],
        typer.Option(help="For a paper's suite: a short schedule, or the paper's own long one."),
    ] = "short",
    device: Device = "auto",
) -> None:
    """Measure accuracy on public recordings."""
    if suite not in SUITES:
        raise InvalidInput(f"There is no suite {suite!r}. Choose from: {', '.join(SUITES)}.")
    if not data.is_dir():
        raise InvalidInput(f"There is no folder {data}. Run: bearingdx datasets fetch NAME --to {data}")
    with progress_bar("starting") as on_progress:
        from bearingdx_training.benchmarks.runner import Setting, run

        setting = Setting(data, out, quick, device, paper_schedule=schedule == "paper")
        summary = run(resolve_name(SUITES[suite]), setting, jobs, on_progress)
    print(summary)
    print(f"Every run is in {out / 'results.csv'}.")


def _names(values: list[str]) -> list[str]:
    """Each once. An empty name is kept where there is no other, so that it is refused."""
    return list(dict.fromkeys(" ".join(values).replace(",", " ").split() or [""]))
