"""Lines that a machine already had when it was sound count only as they grow."""

from collections.abc import Iterable, Sequence
from statistics import median

from bearingdx.core.family import Family
from bearingdx.diagnosis.indicators import LEVEL_RISE_DB, ratio
from bearingdx.schemas.evidence import Evidence

_NOT_GROWN = "were already there in the recordings taken as healthy, and have not doubled."
_GROWTH = ratio(LEVEL_RISE_DB)
_SAME_ORDER = 0.015
"""Slip moves a line by this much from one load to another."""


def usual_families(sound: Sequence[Iterable[Family]]) -> tuple[Family, ...]:
    """The families that a quarter or more of the `sound` recordings have, each at its median size."""
    groups: list[list[Family]] = []
    for family in sorted((family for each in sound for family in each), key=lambda each: each.order):
        if groups and _same(groups[-1][0], family):
            groups[-1].append(family)
        else:
            groups.append([family])
    sizes = ("order", "depth", "rms")
    return tuple(
        group[0].model_copy(update={name: median(getattr(each, name) for each in group) for name in sizes})
        for group in groups
        if 4 * len(group) >= len(sound)
    )


def discount(evidence: Evidence, usual: Sequence[Family]) -> Evidence:
    """`evidence` without a finding that is no deeper and no louder than `usual`, in the same unit."""
    new = [each for each in evidence.families if not any(_explains(old, each) for old in usual)]
    if not (evidence.impacts or evidence.suspect) or not evidence.families or evidence.families[0] in new:
        return evidence
    found = next((each for each in new if each.clear), None)
    note = f"The lines at {evidence.families[0].order:.2f} x shaft speed {_NOT_GROWN}"
    return evidence.model_copy(
        update={
            "part": found and found.part,
            "score": found.score if found else 0,
            "impacts": found is not None,
            "suspect": False,
            "order": found and found.order,
            "fault_hz": found and round(found.order * evidence.rpm / 60, 3),
            "lines": (),
            "notes": (*evidence.notes, note),
        }
    )


def discounted(evidence: Evidence | None) -> tuple[str, ...]:
    """The note on lines that `discount` set aside, if it did."""
    return tuple(note for note in evidence.notes if note.endswith(_NOT_GROWN))[:1] if evidence else ()


def _same(one: Family, other: Family) -> bool:
    return abs(other.order / one.order - 1) <= _SAME_ORDER


def _explains(old: Family, new: Family) -> bool:
    return _same(old, new) and new.depth < _GROWTH * old.depth and new.rms < _GROWTH * old.rms
