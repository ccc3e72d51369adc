"""Which uploads are healthy, before there is a network to ask: by label, evidence and level."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from bearingdx.core.adaptation import (
    MIN_UPLOAD_WINDOWS,
    AdaptationRequest,
    check_simulable,
    framing_without_model,
)
from bearingdx.core.bearing import variants_of
from bearingdx.core.errors import InvalidInput
from bearingdx.core.family import Family
from bearingdx.core.job_folder import POINT_BUDGET, shortened
from bearingdx.core.recording import Recording, Signal
from bearingdx.core.windows import MAX_SPEED_RANGE, Framing, side_by_side
from bearingdx.diagnosis.evidence import find_evidence, pool_evidence
from bearingdx.diagnosis.indicators import LEVEL_RISE_DB
from bearingdx.diagnosis.known_lines import discount, usual_families
from bearingdx.diagnosis.units import size_mm_s2
from bearingdx.schemas.evidence import Evidence
from bearingdx.signal.speed import SAME_SPEED, same_speed
from bearingdx.signal.welch import welch
from bearingdx_training.networks.front_ends import BAND_SHARE
from bearingdx_training.observation import log_spectra_of
from bearingdx_training.simulated.detector import CHANGED_DB, distances_db, shapes_db

SPEED_ERROR = 0.012
"""The spread of the simulated speeds about an upload's."""

_DB_A_DOUBLING_OF_SPEED = 18.0
"""The most that speed alone adds: flow noise grows with the sixth power of it."""
_NO_QUIETER_DB = 3.0
_LEVEL_BANDS = 7
_POOLED = 16


@dataclass(eq=False)
class Screened:
    """One upload, and what is known of it. `screen` fills it in, step by step."""

    recorded: Signal
    """At the model's rate."""
    rpm: float
    label: str | None
    """The user's. One that is none of `PART_CLASSES` marks some other fault."""
    evidence: Evidence | None
    levels_db: Tensor
    """(bands,), from a sixteenth of the rate up. Below that are the shaft's own tones."""
    level_db: float
    """Of those bands together."""
    shape_db: Tensor
    signal: Signal
    """`recorded`, slowed by `slowing` to the reference speed."""
    all_orders: bool
    """Whether the bearing came with the orders of both races and of its balls."""
    slowing: float = 1.0
    healthy: bool = False
    pooled: Evidence | None = None
    """Where it is too short to search alone: what it shows with others. That names no part for it."""

    @property
    def searched(self) -> bool:
        return any(each and each.searched for each in (self.evidence, self.pooled))

    @property
    def impacts(self) -> bool:
        """Of this bearing. At a confirmed speed, those that fit none of its parts have another source."""
        found = self.pooled or self.evidence
        if found is None or not found.impacts:
            return False
        fits = found.part is not None or max(found.scores.values(), default=0) >= found.threshold
        return fits or not (found.rpm_confirmed and self.all_orders)

    @property
    def found_rpm(self) -> float:
        """The speed that the signal's own lines show, where the stated one is a few per cent off."""
        found = self.evidence.rpm if self.evidence and self.evidence.rpm_confirmed else self.rpm
        return found if SPEED_ERROR < abs(found / self.rpm - 1) <= SAME_SPEED else self.rpm


@dataclass(frozen=True)
class Screening:
    uploads: Sequence[Screened]
    framing: Framing
    usual_families: tuple[Family, ...]
    notes: tuple[str, ...]

    @property
    def healthy(self) -> list[Screened]:
        return [each for each in self.uploads if each.healthy]


def screen(recordings: Sequence[Recording], request: AdaptationRequest) -> Screening:
    """`recordings` are at their own rate and level. Refuses them where too little of them is healthy."""
    uploads, framing, left_out = _usable(recordings, request)
    normal = [each for each in uploads if each.label == "normal"]
    doubtful = sum(each.impacts for each in normal)
    usual = usual_families([each.evidence.families for each in normal if each.evidence])
    for each in uploads:
        each.evidence = each.evidence and discount(each.evidence, usual)
    references = [each for each in uploads if each.label == "normal" or not (each.label or each.impacts)]
    for each in uploads:
        each.healthy = _is_healthy(each, references)
    _search_together(uploads, request, framing, usual)
    if problem := _shortage(uploads, framing):
        remedy = "Upload recordings of this machine with a sound bearing, or label the sound ones normal."
        raise InvalidInput(" ".join([problem, "No version was made.", remedy, *left_out]), field="uploads")

    slowest, fastest = min(each.rpm for each in uploads), max(each.rpm for each in uploads)
    if not same_speed(fastest, slowest):
        framing = replace(framing, reference_rpm=slowest)
        share = max(framing.window, POINT_BUDGET // len(uploads))
        for each in uploads:
            each.signal, each.slowing = framing.slowed(each.recorded, each.rpm)[:share], each.rpm / slowest
    return Screening(uploads, framing, usual, (*_notes(uploads, doubtful, len(recordings)), *left_out))


def _usable(
    recordings: Sequence[Recording], request: AdaptationRequest
) -> tuple[list[Screened], Framing, list[str]]:
    """Those that one version can learn from, its framing, and a note if any is left out."""
    # The median, so that one upload from a slow logger does not cost the version its upper band.
    usual_hz = statistics.median_high([each.known_rate_hz for each in recordings] or [0])
    framing = framing_without_model(request.sample_rate_hz or usual_hz, request.rpm, request.window)
    framing = replace(framing, sample_rate_hz=request.sample_rate_hz or framing.sample_rate_hz)
    windows = [
        framing.count(each) if len(each.signal) >= framing.points_needed(each.known_rate_hz) else 0
        for each in recordings
    ]
    check_simulable(request, framing, sum(windows))
    least_hz = BAND_SHARE * min(usual_hz, framing.sample_rate_hz)
    measured = [
        _measure(each, request, framing)
        for each, count in zip(shortened(recordings, len(recordings), framing), windows, strict=True)
        if count and each.known_rate_hz >= least_hz
    ]
    least_rpm = max((each.rpm for each in measured), default=0) / MAX_SPEED_RANGE
    uploads = [each for each in measured if each.rpm >= least_rpm]
    note = (
        f"{len(recordings) - len(uploads)} of {len(recordings)} uploads were left out, as this version needs "
        f"at least {least_hz:.0f} Hz, {framing.window / framing.sample_rate_hz:.2f} s and "
        f"{least_rpm:.0f} rpm. Record them again, or give them a condition of their own."
    )
    return uploads, framing, [note] if len(uploads) < len(recordings) else []


def _measure(recording: Recording, request: AdaptationRequest, framing: Framing) -> Screened:
    rpm, signal = recording.rpm or request.rpm, framing.resample(recording)
    assert rpm
    assert request.bearing
    # `resample` scales the signal to a peak of 1. With no unit, a recording is taken to be in g.
    peak = (float(recording.signal.max()) - float(recording.signal.min())) / 2
    scale = peak * (size_mm_s2(recording.unit) or size_mm_s2("g") or 1)
    power = welch(signal, 128)[8:57].reshape(_LEVEL_BANDS, -1).astype(np.float64).sum(1) * scale**2
    orders = [each.orders for each in variants_of(request.bearing)]
    return Screened(
        recorded=signal,
        rpm=rpm,
        label=recording.label,
        evidence=find_evidence(replace(recording, rpm=rpm), request.bearing),
        levels_db=torch.from_numpy(10 * np.log10(power + 1e-300)),
        level_db=10 * math.log10(power.sum() + 1e-300),
        shape_db=shapes_db(log_spectra_of(torch.from_numpy(side_by_side(signal, framing.window)))).mean(0),
        signal=signal,
        all_orders=all(each.inner and each.outer and each.ball for each in orders),
    )


def _is_healthy(upload: Screened, references: Sequence[Screened]) -> bool:
    """By its label; else if it has no impacts, and is like those labelled normal or like the quietest.

    Damage with no lines, as a ball's often is, still makes a machine louder. `references` are the uploads
    that may be healthy.
    """
    if upload.label or upload.impacts:
        return upload.label == "normal"
    alike = [each for each in references if same_speed(each.rpm, upload.rpm)]
    if not (chosen := [each for each in alike if each.label]):
        chosen = [min(alike, key=lambda each: each.level_db)]
        for other in (each for each in references if not same_speed(each.rpm, chosen[0].rpm)):
            doublings = max(0, math.log2(chosen[0].rpm / other.rpm))
            if chosen[0].level_db > other.level_db + LEVEL_RISE_DB + _DB_A_DOUBLING_OF_SPEED * doublings:
                return False
    rises_db = upload.levels_db - torch.stack([each.levels_db for each in chosen])
    changes_db = distances_db(upload.shape_db[None], torch.stack([each.shape_db for each in chosen]))[0]
    return bool(((rises_db.amax(1) < LEVEL_RISE_DB) | (changes_db < CHANGED_DB)).any())


def _search_together(
    uploads: Sequence[Screened], request: AdaptationRequest, framing: Framing, usual: Sequence[Family]
) -> None:
    """Those that passed for healthy only by being too short to search are searched in runs of one speed."""
    short = [each for each in uploads if each.healthy and not (each.label or each.searched)]
    for rpm in {each.rpm for each in short}:
        alike = np.array([each for each in short if each.rpm == rpm], object)
        for run in np.array_split(alike, max(1, len(alike) // _POOLED)):
            captures = [Recording(each.recorded, framing.sample_rate_hz, rpm) for each in run]
            found = pool_evidence(sorted(captures, key=lambda each: -len(each.signal)), request.bearing)
            for each in run:
                each.pooled = found and discount(found, usual)
                each.healthy = not each.impacts


def _shortage(uploads: Sequence[Screened], framing: Framing) -> str | None:
    """Why the healthy uploads are no background to learn from."""
    healthy, damaged = [each for each in uploads if each.healthy], [each for each in uploads if each.impacts]
    if uploads and not healthy:
        return f"All {len(uploads)} uploads show bearing damage or are labelled as damaged."
    if len(damaged) > 2 * len(healthy) and not any(each.label for each in healthy):
        rise_db = min((each.levels_db - own.levels_db).max().item() for own in healthy for each in damaged)
        if rise_db < _NO_QUIETER_DB:
            return (
                f"{len(damaged)} of {len(uploads)} uploads show bearing damage, and the rest are no quieter."
            )
    windows, needed = sum(len(each.signal) // framing.window for each in healthy), MIN_UPLOAD_WINDOWS // 2
    if windows < needed:
        return f"Only {windows} windows of the uploads are healthy, and training needs {needed}."
    return None


def _notes(uploads: Sequence[Screened], doubtful: int, sent: int) -> list[str]:
    """`doubtful` counts those labelled normal that had impacts before their own lines were discounted."""
    healthy = [each for each in uploads if each.healthy]
    unlabelled = [each for each in uploads if not each.label]
    damaged = sum(each.impacts for each in unlabelled)
    louder = sum(not (each.impacts or each.healthy) for each in unlabelled)
    unsearched = sum(each.healthy and not each.searched for each in unlabelled)
    few = len(healthy) * (2 * len(healthy) < len(uploads) and not any(each.label for each in healthy))
    counts = {
        "show bearing damage in the envelope spectrum, and were kept out of the healthy background.": damaged,
        "are much louder than the quietest, and were kept out of the healthy background. If they are sound, "
        "label them normal and adapt again.": louder,
        "were taken as healthy only because they are the quietest. Damage with no lines could pass so, too. "
        "Label the ones that are known to be sound.": few,
        "are too short to look for damage in, and were taken as healthy. Unless they are known to be sound, "
        "upload longer recordings.": unsearched,
        "are labelled normal, but have impacts like a damaged bearing's. Those now count only as they grow. "
        "If the bearing is not known to be sound, clear their labels and adapt again.": doubtful,
    }
    return [f"{count} of {sent} uploads {text}" for text, count in counts.items() if count]
