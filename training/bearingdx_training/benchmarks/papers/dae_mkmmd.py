"""The experiment of Che and others: six methods from load 0 to loads 1 to 3, at two levels of noise."""

from statistics import mean
from typing import get_args

from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment
from bearingdx_training.benchmarks.papers.protocols import Overlapping, PaperSchedules, PaperTransfer, Sigma
from bearingdx_training.benchmarks.papers.suite import Paper
from bearingdx_training.benchmarks.rigs import CWRU_SIX
from bearingdx_training.loop import Schedule

_EPOCH = 4800 // 64
_CLASSIFYING = Schedule(150 * _EPOCH, 1e-2, optimiser="sgd")
_TABLE_5 = {
    "TL-CNN": ((97.4, 96.8, 97.4), (95.7, 95.2, 94.6)),
    "FTL-CNN": ((96.5, 96.4, 95.9), (94.1, 93.0, 94.7)),
    "MTL-CNN": ((95.4, 95.7, 95.8), (94.4, 94.6, 93.9)),
    "DBN": ((95.4, 94.4, 95.6), (93.1, 92.3, 92.8)),
    "SVM": ((89.6, 90.2, 88.5), (87.2, 87.6, 85.6)),
    "ANN": ((93.8, 92.6, 93.2), (92.4, 91.7, 92.0)),
}
"""At loads 1 to 3, for k=1 and for k=2."""

_TIME_SIGNAL = Entry("time signal", "dae-cnn-time", "mk-mmd")
_TASKS = tuple(
    PaperTransfer(CWRU_SIX, "0hp", load, k, sigma)
    for sigma in get_args(Sigma)
    for k in (1, 2)
    for load in CWRU_SIX.conditions[1:]
)
_WIDEST = tuple(each for each in _TASKS if each.target == "3hp")

PAPER = Paper(
    title="Denoising autoencoder and CNN with MK-MMD (Che and others)",
    credit="the Case Western Reserve University Bearing Data Center",
    own=Entry("TL-CNN", "dae-cnn", "mk-mmd"),
    baselines=(
        Entry("ANN", "dae-ann"),
        Entry("SVM", "dae-cnn", svm=True),
        Entry("DBN", "dae-dbn"),
        Entry("MTL-CNN", "dae-cnn", "mtl"),
        Entry("FTL-CNN", "dae-cnn", "ftl"),
    ),
    ablations=(
        Entry("no adaptation", "dae-cnn"),
        Entry("frozen encoder", "dae-cnn", "mk-mmd", frozen_extractor=True),
        Entry("clean source", "dae-cnn", "mk-mmd", clean_source=True),
        _TIME_SIGNAL,
    ),
    tasks=_TASKS,
    studied=_WIDEST[:2],
    overlapping=Overlapping(1000),
    schedules=PaperSchedules(_CLASSIFYING, _CLASSIFYING, denoising=Schedule(50 * _EPOCH, 1e-3)),
    published=lambda data_set: {name: mean(each["k=2" in data_set]) for name, each in _TABLE_5.items()},
    further=tuple(Experiment(_TIME_SIGNAL, each) for each in _WIDEST),
)
SUITE = PAPER.suite()
