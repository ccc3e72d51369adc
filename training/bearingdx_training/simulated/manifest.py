"""`bearingdx train --bearing`: a manifest's recordings stand in for a condition's uploads."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bearingdx.core.adaptation import AdaptationRequest, OnProgress, Report, framing_without_model
from bearingdx.core.bundle import PART_CLASSES, read_description
from bearingdx.core.errors import InvalidInput
from bearingdx.core.job_folder import shortened, within_budget
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.findings import check_upload
from bearingdx.readers.limits import errors_from
from bearingdx.readers.manifest import ManifestRow
from bearingdx.readers.source import split
from bearingdx_training.adapt import train_on_simulated_faults
from bearingdx_training.evaluation.scoring import score
from bearingdx_training.model import write_description
from bearingdx_training.networks import window_for

_LABELS = {each.part: each.label for each in PART_CLASSES}


def train_from_manifest(
    rows: Sequence[ManifestRow], request: AdaptationRequest, bundle: Path, on_progress: OnProgress
) -> Report:
    """A row's part, or else its label, is its class. The usual share of each is held out, and scored."""
    window_for("envelope-spectrum", request.window)
    pieces = [_split(row, len(rows), request.window) for row in rows]
    uploads = [each for early, _ in pieces for each in early]
    report = train_on_simulated_faults(uploads, request, bundle, on_progress)
    model = read_description(bundle)
    scored = [
        each
        for _, late in pieces
        for each in late
        if each.label in model.labels and len(each.signal) >= model.framing.points_needed(each.known_rate_hz)
    ]
    held_out = list(within_budget(scored, len(scored), model.framing))
    changes = {
        "source_conditions": tuple(dict.fromkeys(row.condition for row in rows if row.condition)),
        "held_back_accuracy": score(bundle, held_out).balanced_accuracy if held_out else None,
    }
    write_description(model.model_copy(update=changes), bundle)
    return report


def _split(row: ManifestRow, count: int, window: int | None) -> tuple[list[Recording], list[Recording]]:
    recording = replace(row.load(), label=_LABELS.get(row.part, row.label.casefold()))
    framing = framing_without_model(recording.sample_rate_hz, recording.rpm, window)
    with errors_from(row.path.name):
        if recording.rpm is None:
            raise InvalidInput("Simulated faults need its speed. Give it in the column rpm.", field="rpm")
        check_upload(recording, framing)
    (recording,) = shortened([recording], count, framing)
    return split(recording, row.split, framing.points_needed(recording.known_rate_hz))
