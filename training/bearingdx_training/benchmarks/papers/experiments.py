"""One method on one task. It is scored as it comes out, with no gate."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import Tensor, from_numpy

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.readers.source import Source
from bearingdx_training import runtime
from bearingdx_training.adaptation.proposal import Trial
from bearingdx_training.adaptation.task import task_for
from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.augment.retiming import median_rpm
from bearingdx_training.benchmarks.mixes import uploads_of
from bearingdx_training.benchmarks.papers.protocols import PaperSchedules, PaperTransfer
from bearingdx_training.benchmarks.papers.sources import Pretrained
from bearingdx_training.benchmarks.runner import Row, Run, Setting, file_name
from bearingdx_training.data.pool import Batch, Pool
from bearingdx_training.evaluation import figures
from bearingdx_training.evaluation.scoring import Scores, scored_windows
from bearingdx_training.loop import silent
from bearingdx_training.methods import method_named
from bearingdx_training.methods.mk_mmd import Matching
from bearingdx_training.methods.transfer import Alignment
from bearingdx_training.model import Model
from bearingdx_training.networks.base import Network, Output
from bearingdx_training.observation import embed, observe

_SVM_WINDOWS = 4800


@dataclass(frozen=True)
class Entry:
    """A row of a table."""

    name: str
    network: str
    method: str | None = None
    """None scores the source network as it is."""
    frozen_extractor: bool = False
    """Adapt on cached embeddings, as a model does that has only its bank."""
    clean_source: bool = False
    """The source network is trained without the target's noise."""
    svm: bool = False
    """A support vector machine classifies the network's embeddings."""


@dataclass(frozen=True)
class Experiment:
    entry: Entry
    transfer: PaperTransfer
    seed: int = 0
    schedules: PaperSchedules | None = None
    illustrated: bool = False

    @property
    def key(self) -> str:
        task, schedule = self.transfer, " paper schedule" if self.schedules else ""
        return f"{self.entry.name} {task.data_set} {task} {task.protocol} seed {self.seed}{schedule}"

    @property
    def source(self) -> Pretrained:
        task = self.transfer
        clean = Pretrained(self.entry.network, task.rig, task.source, self.seed, self.schedules)
        return clean if self.entry.clean_source else replace(clean, noise=task.noise, sigma=task.sigma)

    def measure(self, setting: Setting) -> list[Row]:
        target, model = self.transfer.target_recordings(setting.data, self.seed), self.source.load(setting)
        trial = self._adapt(model, target, setting)
        windows, labels = scored_windows(target.held_out, model.description)
        features, logits = self._observe(trial.network, windows, setting)
        scores = Scores(model.description, logits.softmax(1).numpy(), labels.numpy())
        if self.illustrated:
            self._illustrate(trial, scores, Batch(features, labels), setting)
        row: Row = {
            "method": self.entry.name,
            "data_set": self.transfer.data_set,
            "task": str(self.transfer),
            "protocol": self.transfer.protocol,
            "schedule": "paper" if self.schedules else "short",
            "seed": self.seed,
            "accuracy": scores.balanced_accuracy,
            "false_alarms": scores.false_alarms,
            "missed_faults": scores.missed_faults,
        }
        return [row]

    def charts(self, setting: Setting) -> dict[str, str]:
        """Those of an illustrated run, by their keys in `figures.CAPTIONS`."""
        return dict(json.loads(self._charts_file(setting).read_bytes()))

    def _adapt(self, model: Model, target: Source, setting: Setting) -> Trial:
        """As a job does: the method gets the uploads and their speed, and none of their labels."""
        if self.entry.method is None:
            return Trial(
                "model", "The model as it is.", model.network, self.source.checkpoint(setting).losses
            )
        method = method_named(self.entry.method)
        if self.schedules and isinstance(method, Alignment | Matching):
            method = replace(method, schedule=self.schedules.transfer)
        source = () if self.entry.frozen_extractor else self.source.recordings(setting).training
        request = AdaptationRequest(method=self.entry.method, rpm=median_rpm(target.training), seed=self.seed)
        task = task_for(model, source, uploads_of(target, "all classes", False, self.seed), request)
        with runtime.seeded(self.seed):
            return method(task, silent).picked

    def _observe(self, network: Network, windows: Tensor, setting: Setting) -> Output:
        if not self.entry.svm:
            return observe(network, windows)
        embeddings = embed(network, windows)
        margins = _svm(self.source, setting).decision_function(embeddings.numpy())
        return Output(embeddings, from_numpy(margins).float())

    def _illustrate(self, trial: Trial, scores: Scores, target: Batch, setting: Setting) -> None:
        name, recordings = self.entry.name, self.source.recordings(setting)
        windows, labels = scored_windows(recordings.held_out or recordings.training, scores.model)
        if self.source.noise:
            windows = self.source.noisy(Augmentation())(windows)
        source = Batch(self._observe(trial.network, windows, setting).features, labels)
        charts = {
            "Confusion": figures.confusion(name, scores),
            "Features": figures.features(name, source, target, scores.model.labels),
            "Losses": figures.curves(name, trial.losses),
        }
        self._charts_file(setting).write_text(json.dumps(charts), "utf-8")

    def _charts_file(self, setting: Setting) -> Path:
        return setting.cache / "runs" / f"{file_name(self.key)}.charts"


def stages(experiments: Sequence[Experiment]) -> list[list[Run]]:
    """Each source network once, and then the experiments."""
    sources = [Run(each.key, each.train) for each in dict.fromkeys(each.source for each in experiments)]
    return [sources, [Run(each.key, each.measure) for each in experiments]]


@lru_cache(maxsize=4)
def _svm(source: Pretrained, setting: Setting) -> Pipeline:
    """With a Gaussian kernel, and its penalty chosen by cross-validation on the source."""
    network, recordings = source.load(setting).network, source.recordings(setting)
    pool = Pool.of_recordings(recordings.training, recordings.labels, network.window, network.device)
    windows, labels = pool.draw(_SVM_WINDOWS)
    machine = make_pipeline(StandardScaler(), GridSearchCV(SVC(), {"C": [0.3, 3, 30]}, cv=2))
    return machine.fit(embed(network, network.recipe.augmentation(windows)).numpy(), labels.cpu().numpy())
