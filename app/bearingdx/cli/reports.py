"""Diagnoses and adaptation reports, for a person at a terminal. Users' text is never read as markup."""

import re

import typer

from bearingdx.core.adaptation import Report
from bearingdx.schemas.diagnosis import Diagnosis
from bearingdx.schemas.monitoring import Measurement

_COLOURS = {"healthy": "green", "fault": "red", "uncertain": "yellow"}


def print_diagnosis(diagnosis: Diagnosis) -> None:
    status = diagnosis.status + (f": {diagnosis.part}" if diagnosis.part not in (None, "none") else "")
    typer.secho(status, fg=_COLOURS.get(diagnosis.status, "magenta"), bold=True)
    stored = diagnosis if isinstance(diagnosis, Measurement) else None
    for reason in diagnosis.reasons:
        # A stored measurement's reasons name its asset's settings, which no option changes.
        print(f"  {reason if stored else _with_options(reason)}")
    levels, evidence, applies = diagnosis.indicators, diagnosis.evidence, diagnosis.model_applies
    assumed = " (assumed)" if diagnosis.sample_rate_assumed else ""
    searched = evidence if evidence and evidence.searched else None
    rpm = evidence.rpm if evidence and evidence.rpm_confirmed else diagnosis.rpm
    _table(
        {
            "measured at": stored and stored.measured_at.isoformat(),
            "severity": stored and stored.severity,
            "decided by": (applies or diagnosis.basis != "classifier") and diagnosis.basis,
            "best class": applies
            and diagnosis.label
            and f"{diagnosis.label} ({diagnosis.confidence:.1%} over {diagnosis.windows} windows)",
            "evidence": searched
            and f"{searched.part or ('impacts' if searched.impacts else 'none')} "
            f"(score {searched.score:.0f}, threshold {searched.threshold:.0f})",
            "lines": evidence and ", ".join(f"{each.frequency_hz:.1f} Hz" for each in evidence.lines[:8]),
            "model": applies and diagnosis.model.name,
            "version": diagnosis.model.version,
            "channel": diagnosis.channel,
            "sample rate": f"{diagnosis.sample_rate_hz:g} Hz{assumed}",
            "speed": rpm and f"{rpm:.5g} rpm",
            "RMS, peak": f"{levels.rms:.3g}, {levels.peak:.3g} {levels.unit or ''}".strip(),
            "crest, kurtosis": levels.kurtosis and f"{levels.crest_factor:.2f}, {levels.kurtosis:.2f}",
            "velocity RMS": levels.velocity_rms_mm_s and f"{levels.velocity_rms_mm_s:.2f} mm/s",
            "velocity zone": stored and stored.zone,
        }
    )


def _with_options(reason: str) -> str:
    return re.sub(r"`(\w+)`", lambda name: f"--{name[1]}".replace("_", "-"), reason)


def print_report(report: Report) -> None:
    speed, gap = report.speed, report.discrepancy
    own_speed = f"{speed.rpm:g} rpm" if report.source == "simulated" else "unknown"
    typer.secho(f"Candidate chosen: {report.picked}", bold=True)
    print(f"  {report.reason}")
    _table(
        {
            "source": report.source,
            "speed": f"{speed.ratio:.3f} times the source's ({speed.origin})" if speed.ratio else own_speed,
            "noise": report.noise_level and f"{report.noise_level:g} times the signal",
            "uploads hold": ", ".join(f"{label} {share:.0%}" for label, share in report.class_mix.items()),
            "unrecognised": report.unrecognised_share and f"{report.unrecognised_share:.0%}",
            "classes not seen": ", ".join(report.unseen_classes),
            "JMMD": gap and f"{gap.before:.3f} before, {gap.after:.3f} after",
        }
    )
    for note in report.notes:
        print(f"  {note}")
    if not report.gate.passed:
        typer.secho("The new version looks worse than the one in use:", fg="red", bold=True)
    for reason in report.gate.reasons:
        print(f"  {reason}")


def _table(rows: dict[str, object]) -> None:
    for name, value in rows.items():
        if value:
            print(f"  {name:<16} {value}")
