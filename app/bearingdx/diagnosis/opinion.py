"""What the classifier's scores amount to, and whether they can be trusted."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.bundle import Calibration, Description, Part, why_rate_too_low
from bearingdx.diagnosis.classifier import Scores

MIN_PART_PROBABILITY = 0.5
ODD_BY_CHANCE = 0.02
"""The share of a healthy machine's windows that may be misread or novel."""
ODD_IN_A_STRETCH = 0.25


class Opinion(NamedTuple):
    label: str
    probabilities: dict[str, float]
    part: Part | None
    """The part with the most probability over all its classes, which need not be the label's."""
    novelty: float
    """As a share of its limit."""
    doubts: tuple[str, ...]
    """Why the classifier cannot be relied on here. Empty where it can."""
    remarks: tuple[str, ...]
    """Why `part` is not the label's, where it is not."""
    foreign: bool
    """Whether the signal, its speed or its rate lies outside what the model was made for."""


def form_opinion(scores: Scores, model: Description, sample_rate_hz: float, rpm: float | None) -> Opinion:
    windows, calibration = len(scores.novelty), model.calibration
    # One window is the hot path, where numpy's reductions would cost more than all the rest.
    if windows == 1:
        means, novelty = scores.probabilities[0].tolist(), scores.novelty.item()
    else:
        means = scores.probabilities.mean(axis=0, dtype=np.float64).tolist()
        novelty = float(np.median(scores.novelty))
    by_part: dict[Part | None, float] = {}
    for each, probability in zip(model.parts, means, strict=True):
        by_part[each] = by_part.get(each, 0.0) + probability
    part = max(by_part, key=by_part.__getitem__)
    novelty /= max(novelty_limit(calibration, windows), 1e-12)

    doubts = outside_its_range(calibration, sample_rate_hz, rpm)
    if model.reference_rpm and rpm is None:
        doubts.append("The model covers a range of speeds, and needs to know which it is. Give `rpm`.")
    foreign = bool(doubts) or novelty > 1
    if novelty > 1 and model.bearing:
        doubts.append(
            "The vibration differs from this machine's healthy recordings, but shows no damaged part. Look "
            "for unbalance, looseness or a change of load. If it is sound, upload it as normal and adapt."
        )
    elif novelty > 1:
        doubts.append(
            f"The signal is unlike the model's training data (novelty {novelty:.2f}; the limit is 1). "
            "The cause may be an unknown fault. If the machine is sound, adapt a condition to it."
        )
    elif windows > 1 and (doubt := _window_doubt(scores, model, part)):
        doubts.append(doubt)
    elif by_part[part] < MIN_PART_PROBABILITY:
        doubts.append(
            f"The classifier is undecided: its best guess, {in_words(part)}, has a probability of only "
            f"{by_part[part]:.2f}. Send a longer recording; if that is no clearer, adapt the model."
        )
    best = model.classes[means.index(max(means))]
    outvoted = best.part != part and (
        f"The likeliest single class is {best.label}, but the classes of {in_words(part)} together are "
        f"likelier, at {by_part[part]:.2f}."
    )
    probabilities, remarks = dict(zip(model.labels, means, strict=True)), (outvoted,) if outvoted else ()
    return Opinion(best.label, probabilities, part, novelty, tuple(doubts), remarks, foreign)


def novelty_limit(calibration: Calibration, windows: int) -> float:
    """The limit for the median of `windows`, which narrows as the median's scatter does."""
    spread = calibration.window_novelty - calibration.recording_novelty
    return calibration.recording_novelty + spread / math.sqrt(windows)


def in_words(part: Part | None) -> str:
    return {
        "none": "a healthy bearing",
        "inner": "an inner-race fault",
        "outer": "an outer-race fault",
        "ball": "a ball fault",
        "cage": "a cage fault",
        None: "a fault",
    }[part]


def outside_its_range(calibration: Calibration, sample_rate_hz: float, rpm: float | None) -> list[str]:
    reasons = [too_low] if (too_low := why_rate_too_low(sample_rate_hz, calibration.band_hz)) else []
    ranges = calibration.rpm_ranges
    if rpm is not None and ranges and not any(low <= rpm <= high for low, high in ranges):
        known = ", ".join(f"{low:.0f} to {high:.0f}" for low, high in ranges)
        reasons.append(
            f"The speed, {rpm:g} rpm, is outside what the model was made for ({known} rpm). "
            "Adapt the model to this speed, in a condition that has this rpm."
        )
    return reasons


def _window_doubt(scores: Scores, model: Description, part: Part | None) -> str | None:
    """Why the windows, one by one, do not bear out their mean."""
    parts = list(dict.fromkeys(model.parts))
    membership = np.array([[each == one for one in parts] for each in model.parts], np.float32)
    agrees = (scores.probabilities @ membership).argmax(axis=1) == parts.index(part)
    if agrees.mean() < model.calibration.agreement:
        return (
            f"The windows disagree: only {agrees.sum()} of {len(agrees)} point to {in_words(part)}. "
            "Record again at a steady speed and load; if they still disagree, adapt the model."
        )
    if part != "none":
        return None
    stretch = _odd_stretch(~agrees | (scores.novelty > model.calibration.window_novelty))
    if stretch is None:
        return None
    start_s, end_s = (each * model.window / model.sample_rate_hz for each in stretch)
    return (
        f"Most windows look healthy, but from {start_s:.1f} s to {end_s:.1f} s they look faulty or unlike "
        "what the model knows. Look at that stretch of the waveform, and record again."
    )


def _odd_stretch(odd: NDArray[np.bool_]) -> tuple[int, int] | None:
    """The run of windows in which odd ones are densest, as start and end, if chance cannot explain it.

    Page's CUSUM (1954), of the log likelihood ratio of the two shares. The limit grows with the
    recording, so that a long one is no likelier to trip it by chance.
    """
    steps = np.where(
        odd,
        math.log(ODD_IN_A_STRETCH / ODD_BY_CHANCE),
        math.log((1 - ODD_IN_A_STRETCH) / (1 - ODD_BY_CHANCE)),
    )
    walk = np.concatenate([[0.0], steps.cumsum()])
    rise = walk - np.minimum.accumulate(walk)
    end = int(rise.argmax())
    if rise[end] < math.log(20 * len(odd)):
        return None
    return int(walk[:end].argmin()), end
