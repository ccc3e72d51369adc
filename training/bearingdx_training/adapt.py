"""From uploads to a new version. Jobs and `bearingdx adapt` both come through `make_result`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bearingdx.core.adaptation import AdaptationRequest, OnProgress, Report
from bearingdx.core.bundle import PART_CLASSES, Description, read_description
from bearingdx.core.job_folder import JobFolder, StoredRecordings, within_budget
from bearingdx.core.recording import Recording
from bearingdx.core.registry import DEFAULT_METHOD
from bearingdx_training import runtime
from bearingdx_training.adaptation.spectra import AnotherMachine
from bearingdx_training.adaptation.task import task_for
from bearingdx_training.adaptation.version import make_version
from bearingdx_training.evaluation.scoring import score
from bearingdx_training.methods import method_named
from bearingdx_training.model import load
from bearingdx_training.simulated.source import simulated_task

_ANOTHER_MACHINE = (
    "The uploads are of another machine than the model's, so the model was not used. This version was "
    "trained on the bearing's faults, simulated over the healthy uploads."
)


def make_result(folder: JobFolder, on_progress: OnProgress) -> Report:
    """Write `folder.result`: from the model where it knows this machine, and else from simulated faults."""
    request = AdaptationRequest.model_validate_json(folder.request.read_bytes())
    serving = folder.serving if folder.serving.exists() else None
    if not folder.model.exists():
        uploads = StoredRecordings(folder.uploads)
        return train_on_simulated_faults(uploads, request, folder.result, on_progress, serving)
    model = read_description(folder.model)
    # Once uploads have proved to be another machine's, later ones must not tip the test back.
    simulated_for = (serving and read_description(serving).bearing) or model.bearing
    if not simulated_for:
        known, notes = _as_the_model_knows(folder, model)
        source = list(StoredRecordings(folder.source))
        try:
            report = adapt(folder.model, source, known, request, folder.result, on_progress, serving)
            return _noted(report, *notes)
        except AnotherMachine:
            if request.bearing is None:
                raise
    changes = {
        "bearing": request.bearing or simulated_for,
        "window": model.window,
        "sample_rate_hz": model.sample_rate_hz if model.bearing else None,
    }
    request = request.model_copy(update=changes)
    uploads = StoredRecordings(folder.uploads, _parts_by_label(model))
    report = train_on_simulated_faults(uploads, request, folder.result, on_progress, serving)
    return report if model.bearing else _noted(report, _ANOTHER_MACHINE)


def adapt(
    model_bundle: Path,
    source: Sequence[Recording],
    uploads: Sequence[Recording],
    request: AdaptationRequest,
    result: Path,
    on_progress: OnProgress,
    serving_bundle: Path | None = None,
) -> Report:
    """Write the adapted bundle to `result`, whatever the gate says of it.

    `source` and `uploads` have been through `within_budget`. The gate compares with `serving_bundle`, or
    else with the model.
    """
    on_progress(0.0, "reading the uploads")
    device = runtime.start(request.seed, request.device)
    model = load(model_bundle, device)
    serving = load(serving_bundle, device) if serving_bundle else model
    task = task_for(model, source, uploads, request, serving.description.speed_ratio, same_machine=True)
    return make_version(task, method_named(request.method), serving, result, on_progress)


def train_on_simulated_faults(
    uploads: Sequence[Recording],
    request: AdaptationRequest,
    result: Path,
    on_progress: OnProgress,
    serving_bundle: Path | None = None,
) -> Report:
    """The same with no model and no labelled fault. `uploads` are at their own rate and level."""
    task = simulated_task(uploads, request, on_progress)
    serving = load(serving_bundle, task.model.network.device) if serving_bundle else None
    if not task.model.comparable(serving):
        # Only the default method checks itself against its start, so the gate does that for the others.
        serving = None if request.method == DEFAULT_METHOD else task.model
    method = method_named(request.method)
    return make_version(
        task, method, serving, result, lambda done, stage: on_progress(0.6 + 0.4 * done, stage)
    )


def _as_the_model_knows(folder: JobFolder, model: Description) -> tuple[list[Recording], list[str]]:
    """The uploads at the model's rate and under its labels, with notes on those that name only a part.

    A label may do that where the condition has a bearing, though the model tells sizes of damage apart.
    """
    stored, known, notes = StoredRecordings(folder.uploads), [], []
    for upload in within_budget(stored, len(stored), model.framing):
        if upload.label is None or upload.label in model.labels:
            known.append(upload)
        elif labels := [label for label, part in _parts_by_label(model).items() if part == upload.label]:
            odds = score(folder.model, [replace(upload, label=labels[0])]).probabilities.mean(0)
            label = max(labels, key=lambda each: odds[model.labels.index(each)])
            known.append(replace(upload, label=label))
            notes.append(f"The label {upload.label} was read as {label}, the likeliest class of that part.")
        else:
            notes.append(
                f"Uploads labelled {upload.label} were left out, as the model has no such class. To learn "
                "from them, use a condition with a `bearing` and no `model`."
            )
    return known, list(dict.fromkeys(notes))


def _parts_by_label(model: Description) -> dict[str, str]:
    """From each of the model's labels to its part's among `PART_CLASSES`."""
    return {each.label: own.label for each in model.classes for own in PART_CLASSES if own.part == each.part}


def _noted(report: Report, *notes: str) -> Report:
    return report.model_copy(update={"notes": (*notes, *report.notes)})
