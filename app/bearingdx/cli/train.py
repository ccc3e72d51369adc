"""`bearingdx train` and `adapt`: the commands that make a model, with no server."""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bearingdx.cli import options
from bearingdx.cli.reports import print_report
from bearingdx.core import job_folder
from bearingdx.core.adaptation import AdaptationRequest, framing_without_model
from bearingdx.core.bearing import parse_bearing
from bearingdx.core.bundle import PART_CLASSES, Description, class_named, read_description
from bearingdx.core.errors import InvalidInput, TooLarge
from bearingdx.core.recording import Recording
from bearingdx.core.registry import DEFAULT_METHOD, DEFAULT_NETWORK, METHODS
from bearingdx.diagnosis.findings import check_upload
from bearingdx.progress import progress_bar
from bearingdx.readers import read_recording
from bearingdx.readers.limits import errors_from
from bearingdx.readers.manifest import read_manifest
from bearingdx.store import bearings
from bearingdx.store.catalog import models
from bearingdx.store.opening import open_store


def train(
    manifest: options.Manifest,
    name: options.Name,
    conditions: options.Conditions = None,
    network: options.Network = DEFAULT_NETWORK,
    sample_rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", min=1, max=1e7, help="The model's rate. Default: from the manifest."),
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="Points a window. Default: 2048, or 900 for dae-cnn.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Batches to train on. Default: the network's own.")
    ] = None,
    bearing: options.Bearing = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Train a model on labelled recordings, and put it in the store.

    With --bearing, healthy recordings alone will do: its faults are simulated over them.
    """
    if bearing and (network != DEFAULT_NETWORK or steps):
        raise InvalidInput(
            "Simulated faults have their own network and schedule. Leave out --network and --steps."
        )
    rows, source, report = read_manifest(manifest, conditions or ()), None, None
    with open_store() as store, tempfile.TemporaryDirectory() as folder:
        with store.read() as session:
            models.check_name(session, name)
            resolved = bearings.resolve(session, parse_bearing(bearing) if bearing else None)
        with progress_bar("reading the recordings") as on_progress:
            from bearingdx_training import train as training
            from bearingdx_training.simulated.manifest import train_from_manifest

            if resolved:
                request = AdaptationRequest(
                    seed=seed, device=device, bearing=resolved, window=window, sample_rate_hz=sample_rate
                )
                report = train_from_manifest(rows, request, Path(folder), on_progress)
            else:
                chosen = training.TrainingOptions(network, sample_rate, window, steps, seed, device)
                source = training.prepare(rows, chosen)
                training.train(source, chosen, Path(folder), on_progress)
        model, recordings = read_description(Path(folder)), source.training if source else ()
        with store.write() as session:
            models.add(session, name, Path(folder), recordings)
    if report:
        print_report(report)
    print(
        f"Trained {name}: {model.network}, {len(model.classes)} classes, "
        f"{model.window} points at {model.sample_rate_hz:g} Hz."
    )
    slowest_rpm = min((each.rpm for each in recordings if each.rpm), default=None)
    if slowest_rpm and (turns := model.window / model.sample_rate_hz * slowest_rpm / 60) < 0.6:
        print(
            f"At {slowest_rpm:g} rpm a window spans only {turns:.1f} of a turn, too little for two impacts. "
            "A lower --sample-rate or a longer --window would carry better to other speeds."
        )
    if model.held_back_accuracy is None:
        print("No recording was long enough to hold a part out, so the accuracy is not known.")
    else:
        scope = " It covers only the classes in the manifest." if report else ""
        print(f"Balanced accuracy on the held-out windows: {model.held_back_accuracy:.2f}%.{scope}")


def adapt(
    model: Annotated[
        str, typer.Argument(help="The model to start from. With --bearing, it may be left out.")
    ],
    name: options.Name,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Recordings of the new condition. A model and --rpm can do without."),
    ] = None,
    method: options.Method = DEFAULT_METHOD,
    sample_rate: options.SampleRate = None,
    rpm: options.Rpm = None,
    channel: options.Channel = None,
    label: options.Label = None,
    bearing: options.Bearing = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Adapt a model to a new condition, and put the result in the store as a model of its own.

    With --bearing and no model of this machine, it trains on faults simulated over the healthy files.
    """
    METHODS.check(method)
    has_model = not (bearing and Path(model).is_file())
    files = [*(() if has_model else [Path(model)]), *(files or ())]
    if len(files) > (most := job_folder.MAX_RECORDINGS):
        raise TooLarge(f"There are {len(files)} files; one adaptation reads at most {most}.")
    with open_store() as store, tempfile.TemporaryDirectory() as root:
        folder, start = job_folder.JobFolder(Path(root)), None
        if has_model:
            start = read_description(shutil.copytree(models.bundle_folder(store, model), folder.model))
        framing = start.framing if start else framing_without_model(sample_rate, rpm, None)
        with store.read() as session:
            models.check_name(session, name)
            resolved = bearings.resolve(session, parse_bearing(bearing) if bearing else None)
            source, count = models.read_source(session, model), models.count_source(session, model)
            job_folder.write_recordings(folder.source, job_folder.within_budget(source, count, framing))
        classes = (*(start.classes if start else ()), *(PART_CLASSES if bearing else ()))
        label = label and class_named(classes, label).label
        read = partial(read_recording, channel=channel, sample_rate_hz=sample_rate, rpm=rpm)
        uploads = (_checked(replace(read(path), label=label), path, start) for path in files)
        job_folder.write_recordings(folder.uploads, job_folder.shortened(uploads, len(files), framing))
        request = AdaptationRequest(method=method, rpm=rpm, seed=seed, device=device, bearing=resolved)
        folder.request.write_text(request.model_dump_json(), "utf-8")
        with progress_bar("starting") as on_progress:
            from bearingdx_training.adapt import make_result

            report = make_result(folder, on_progress)
        with store.write() as session:
            kept = () if report.source == "simulated" else job_folder.StoredRecordings(folder.source)
            models.add(session, name, folder.result, kept)
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    print_report(report)
    advice = f"Keep using {model} instead." if has_model else "Do not rely on it."
    print(f"Stored as the model {name}." + ("" if report.gate.passed else f" {advice}"))


def _checked(upload: Recording, path: Path, model: Description | None) -> Recording:
    with errors_from(path.name):
        if model:
            check_upload(upload, model.framing, model.calibration.band_hz)
        else:
            check_upload(upload, framing_without_model(upload.sample_rate_hz, upload.rpm, None))
    return upload
