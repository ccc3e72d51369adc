"""The experiment of Yang, Geng and Liu: five methods on six tasks between three conditions."""

from itertools import permutations

from bearingdx_training.benchmarks.papers.experiments import Entry
from bearingdx_training.benchmarks.papers.protocols import Overlapping, PaperSchedules, PaperTransfer
from bearingdx_training.benchmarks.papers.suite import DEFAULT, Paper
from bearingdx_training.benchmarks.rigs import CWRU_TEN, HIT_SM
from bearingdx_training.loop import Schedule

_HUNDRED_EPOCHS = Schedule(100 * 4900 // 128, 1e-4, batch=128, optimiser="sgd")
_CONDITIONS = {CWRU_TEN: ("0hp", "2hp", "3hp"), HIT_SM: HIT_SM.conditions}
_PROPOSED = Entry("proposed", "multiscale", "jmmd")
_UDTL = Entry("UDTL CNN, JMMD", "udtl-cnn", "jmmd")

PAPER = Paper(
    title="Multi-scale residual network with JMMD (Yang, Geng and Liu)",
    credit="the Case Western Reserve University Bearing Data Center, and HIT-SM (Wang and others, 2022)",
    own=_PROPOSED,
    baselines=(
        Entry("CNN", "cnn"),
        Entry("DDC", "cnn", "ddc"),
        Entry("DAN", "cnn", "dan"),
        Entry("JAN", "cnn", "jan"),
    ),
    references=(Entry("UDTL CNN", "udtl-cnn"), _UDTL, DEFAULT),
    repeated=(_PROPOSED, _UDTL),
    ablations=(
        Entry("no adaptation", "multiscale"),
        Entry("one scale", "multiscale-one-scale", "jmmd"),
        Entry("ReLU", "multiscale-relu", "jmmd"),
        Entry("marginal MMD only", "multiscale", "mmd"),
        Entry("frozen extractor", "multiscale", "jmmd", frozen_extractor=True),
        Entry("joined along time", "multiscale-time-join", "jmmd"),
    ),
    tasks=tuple(
        PaperTransfer(rig, *pair) for rig, names in _CONDITIONS.items() for pair in permutations(names, 2)
    ),
    # The paper draws its figures for the tasks C to A and B to C.
    studied=(PaperTransfer(CWRU_TEN, "3hp", "0hp"), PaperTransfer(HIT_SM, "900rpm", "1200rpm")),
    overlapping=Overlapping(700, step=30),
    schedules=PaperSchedules(_HUNDRED_EPOCHS, _HUNDRED_EPOCHS),
    published=lambda data_set: {"CNN": 79.65, "DDC": 91.02, "DAN": 93.39, "JAN": 96.24, "proposed": 97.57},
)
SUITE = PAPER.suite()
