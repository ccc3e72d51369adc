"""The public data sets: where each is, and the manifests that describe it. docs/datasets.md credits them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

Row = dict[str, str | int]
"""A manifest's row, by column."""


@dataclass(frozen=True)
class Dataset:
    """`remote_path` gives a file's place under `base_url`. `manifests` are keyed by their file names."""

    folder: str
    base_url: str
    manifests: dict[str, list[Row]]
    remote_path: Callable[[str], str] = str

    def checksums(self) -> dict[str, str]:
        """Every file to download, with its SHA-256."""
        registry = files("bearingdx.datasets").joinpath(f"{self.folder}.sha256").read_text("ascii")
        return dict(line.split() for line in registry.splitlines())


_CWRU_BEARINGS = {
    "normal": ((97, 98, 99, 100), (1796, 1772, 1750, 1725), ""),
    "ball-007": ((118, 119, 120, 121), (1796, 1772, 1748, 1722), "NNNY"),
    "ball-014": ((185, 186, 187, 188), (1796, 1772, 1749, 1724), "PPPP"),
    "ball-021": ((222, 223, 224, 225), (1796, 1774, 1754, 1729), "YYNN"),
    "ball-028": ((3005, 3006, 3007, 3008), (1797, 1772, 1750, 1730), "YYYY"),
    "inner-007": ((105, 106, 107, 108), (1797, 1772, 1748, 1721), "YYYY"),
    "inner-014": ((169, 170, 171, 172), (1796, 1774, 1752, 1728), "YYYY"),
    "inner-021": ((209, 210, 211, 212), (1797, 1774, 1752, 1728), "YYYY"),
    "inner-028": ((3001, 3002, 3003, 3004), (1797, 1772, 1750, 1730), "NNNN"),
    "outer-007-12h": ((156, 158, 159, 160), (1797, 1773, 1750, 1724), "YYYY"),
    "outer-007-3h": ((144, 145, 146, 147), (1797, 1774, 1751, 1725), "YYYY"),
    "outer-007-6h": ((130, 131, 132, 133), (1796, 1773, 1750, 1725), "YYYY"),
    "outer-014-6h": ((197, 198, 199, 200), (1796, 1772, 1749, 1723), "YPPN"),
    "outer-021-12h": ((258, 259, 260, 261), (1796, 1771, 1746, 1718), "YYYY"),
    "outer-021-3h": ((246, 247, 248, 249), (1796, 1771, 1747, 1719), "YYYY"),
    "outer-021-6h": ((234, 235, 236, 237), (1796, 1771, 1748, 1721), "YYYY"),
}
"""Each bearing's record numbers, speeds and grades at 0 to 3 hp.

The grades are Smith and Randall's (2015): diagnosable by classical methods (Y), partly (P), or not (N).
"""
_VARIABLE_NUMBERS = {3001: 56, 3002: 57, 3003: 58, 3004: 59, 3005: 48, 3006: 49, 3007: 50, 3008: 51}
"""Files whose variables carry another number than their own."""

_SIX = {"normal", "ball-007", "inner-007", "outer-007-12h", "outer-007-3h", "outer-007-6h"}
_TEN = {"normal"} | {
    label for mils in ("007", "014", "021") for label in (f"ball-{mils}", f"inner-{mils}", f"outer-{mils}-6h")
}


def _row(file: str, label: str, condition: str, sample_rate_hz: int, rpm: int, channel: str = "") -> Row:
    """Every label here is `normal` or starts with its part."""
    part = "none" if label == "normal" else label.partition("-")[0]
    columns = ("file", "label", "part", "condition", "sample_rate_hz", "rpm", "channel")
    return dict(zip(columns, (file, label, part, condition, sample_rate_hz, rpm, channel), strict=True))


def _cwru() -> Dataset:
    """The Case Western Reserve University Bearing Data Center: the drive-end bearing at four motor loads."""
    rows, graded = [], []
    for hp in range(4):
        for label, (numbers, speeds, grades) in _CWRU_BEARINGS.items():
            # No file states its rate. The channel is named in full because 99.mat also holds those of 98.
            rate_hz = 48_000 if label == "normal" else 12_000
            channel = f"X{_VARIABLE_NUMBERS.get(numbers[hp], numbers[hp]):03d}_DE_time"
            rows.append(_row(f"{numbers[hp]}.mat", label, f"{hp}hp", rate_hz, speeds[hp], channel))
            graded.append(rows[-1] | {"grade": grades[hp : hp + 1]})
    six, ten = ([row for row in rows if row["label"] in labels] for labels in (_SIX, _TEN))
    manifests = {"six-classes.csv": six, "ten-classes.csv": ten, "all.csv": graded}
    return Dataset("cwru", "https://engineering.case.edu/sites/default/files", manifests)


def _hit_sm() -> Dataset:
    """Harbin Institute of Technology: the SpectraQuest rig at three speeds."""
    labels = {"Normal": "normal"}
    for code, part in (("IR", "inner"), ("OR", "outer")):
        labels |= {f"{code}{degrees}": f"{part}-{degrees}deg" for degrees in (2, 5, 8)}
    rows = [
        _row(f"{code}_{rpm}.mat", label, f"{rpm}rpm", 51_200, rpm)
        for rpm in (600, 900, 1200)
        for code, label in labels.items()
    ]
    url = "https://raw.githubusercontent.com/hitwzc/Bearing-datasets/main/SpectraQuest%20MFS%20dataset"
    return Dataset("hit_sm", url, {"manifest.csv": rows})


def _uestc() -> Dataset:
    """Four speeds. Each run is in five files; its first trains and its last tests."""
    rows = [
        _row(f"{code}_{rpm}_{piece}.mat", label, f"{rpm}rpm", 20_000, rpm, "Data") | {"split": split}
        for rpm in (800, 1000, 1200, 1400)
        for code, label in {"N": "normal", "I": "inner", "O": "outer", "B": "ball"}.items()
        for piece, split in ((1, "train"), (5, "test"))
    ]
    commit = "2091a655c31b075f0388b96bb7e81f4e3099b027"
    url = f"https://raw.githubusercontent.com/ChangLiu2024/UESTC-Bearing-Dataset/{commit}/Data"
    return Dataset("uestc", url, {"manifest.csv": rows}, lambda file: f"{file.rpartition('_')[0]}/{file}")


DATASETS = {"cwru": _cwru(), "hit-sm": _hit_sm(), "uestc": _uestc()}
