"""A user's own model against their own labelled recordings, with the benchmarks' scores and figures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bearingdx.core.bundle import read_description
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.readers.manifest import ManifestRow
from bearingdx.readers.source import load_source
from bearingdx_training import runtime
from bearingdx_training.data.pool import Batch, Pool
from bearingdx_training.evaluation import figures
from bearingdx_training.evaluation.page import Section, write_page
from bearingdx_training.evaluation.scoring import Scores, score
from bearingdx_training.model import load
from bearingdx_training.observation import classify, observe


@dataclass(frozen=True)
class Scorecard:
    scored: str
    """Which part of the recordings, in words."""
    overall: Scores
    conditions: dict[str, Scores]

    def as_json(self) -> str:
        conditions = {name: each.summary() for name, each in self.conditions.items()}
        return json.dumps(
            self.overall.summary() | {"scored": self.scored, "conditions": conditions}, indent=2
        )

    def table(self) -> pd.DataFrame:
        rows = [each.summary() for each in (*self.conditions.values(), self.overall)]
        table = pd.DataFrame(rows, pd.Index([*self.conditions, "all"], name="condition")).drop(
            columns="recall"
        )
        table = table.astype({"false_alarms": float, "missed_faults": float})
        return table.rename(columns=lambda name: name.replace("_", " "))


def evaluate(
    bundle: Path, name: str, rows: Sequence[ManifestRow], whole: bool, page: Path | None
) -> Scorecard:
    """Score only what `train` would have held out, unless `whole`. Write the figures to `page`, if given."""
    model = read_description(bundle)
    by_condition: dict[str | None, list[ManifestRow]] = {}
    for row in rows:
        # A model of simulated faults knows parts, whatever sizes the manifest's labels tell apart.
        by_part = model.bearing and row.part in model.parts
        label = model.labels[model.parts.index(row.part) if by_part else model.class_index(row.label)]
        known = replace(row, label=label, split="test" if whole else row.split)
        by_condition.setdefault(row.condition, []).append(known)
    parts, recordings = {}, list[Recording]()
    for condition, chosen in by_condition.items():
        if held_out := load_source(chosen, model.window, model.sample_rate_hz).held_out:
            parts[condition] = score(bundle, held_out)
            recordings += held_out
    if not recordings:
        raise InvalidInput(
            "There is nothing to score: each row has split train, or its last 30% is shorter than a window. "
            "If the model was not trained on these recordings, score them with --whole.",
            field="manifest",
        )
    probabilities = np.concatenate([each.probabilities for each in parts.values()])
    part = "The whole" if whole else "The held-out part (split test, or else the last 30%)"
    card = Scorecard(
        f"{part} of {len(recordings)} of the manifest's {len(rows)} recordings.",
        Scores(model, probabilities, np.concatenate([each.labels for each in parts.values()])),
        {condition: each for condition, each in parts.items() if condition},
    )
    if page:
        write_page(
            page, f"Evaluation of {name}", card.scored, _sections(card, _feature_map(bundle, recordings))
        )
    return card


def _feature_map(bundle: Path, recordings: Sequence[Recording]) -> str:
    model = load(bundle, runtime.start(0, "cpu"))
    network, labels, framing = model.network, model.description.labels, model.description.framing
    slowed = [replace(each, signal=framing.slowed(each.signal, each.rpm)) for each in recordings]
    drawn = Pool.of_recordings(slowed, labels, framing.window, network.device).draw(figures.POINTS_A_SIDE)
    source = Batch(classify(network, model.bank.embeddings).features, model.bank.labels)
    return figures.features("", source, Batch(observe(network, drawn.inputs).features, drawn.labels), labels)


def _sections(card: Scorecard, feature_map: str) -> list[Section]:
    recalls = {name: each.recall for name, each in (card.conditions or {"all": card.overall}).items()}
    bars = figures.bars_and_radar(pd.DataFrame(recalls).T, "recall (%)")
    return [
        Section("Scores", "Balanced accuracy per window. Shares are in per cent.", card.table()),
        Section("Each class", "Recall: the share of its windows classified correctly.", charts=bars),
        Section("Confusion", figures.CAPTIONS["Confusion"], charts=[figures.confusion("", card.overall)]),
        Section("Features", figures.CAPTIONS["Features"], charts=[feature_map]),
    ]
