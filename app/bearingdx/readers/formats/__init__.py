"""The table of formats. A file is known by its content, since names are often missing or meaningless."""

import re
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import BinaryIO

from bearingdx.readers.columns import Table
from bearingdx.readers.limits import MAX_FILE_BYTES, bad_file, check_limit


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes
    """A pattern for a file's first bytes."""
    function: str
    """Lists a file's columns. Its module, with its libraries, is imported only when such a file comes."""
    isolated: bool = True
    """Read in a child process: damage can crash or hang its library, or that would hold up other threads."""

    @property
    def reader(self) -> str:
        return f"bearingdx.readers.{self.function}"

    def read(self, file: BinaryIO) -> Table:
        table: Table = resolve_name(self.reader)(file)
        return table


_UFF = rb"\s* {4}-1 *[\r\n]++ {2,5}[1-9]\d{1,3}(b| *[\r\n]++(?! *[-+.\deE]+ *[\r\n]+ *[-+.\d]))"
FORMATS = (
    Format("NPY", rb"\x93NUMPY", "formats.npy:read", isolated=False),
    Format("NPZ", rb"PK(\x03\x04|\x05\x06)", "formats.npy:read_zip", isolated=False),
    Format("WAV", rb"(RIFF|RIFX|RF64)....WAVE", "formats.wav:read", isolated=False),
    Format("TDMS", rb"TDSm", "formats.tdms:read"),
    Format("Parquet", rb"PAR1\x15", "formats.parquet:read"),
    Format("HDF5 or MAT 7.3", rb"(.{512})?\x89HDF\r\n", "formats.hdf5:read"),
    Format("MAT 5", rb".{124}(\x00\x01IM|\x01\x00MI)|MATLAB 5\.0 MAT", "formats.mat:read_level_5"),
    Format(
        "MAT 4", rb"[\x00-\x34]\0\0\0.{8}[\0\1]\0\0\0|\0\0[\3\4].{9}\0\0\0[\0\1]", "formats.mat:read_level_4"
    ),
    Format("LVM", rb"(\xef\xbb\xbf)?LabVIEW Measurement", "formats.lvm:read"),
    Format("UFF", rb"(\xef\xbb\xbf)?" + _UFF, "formats.uff:read"),
    Format("delimited text", rb"", "text.delimited:read", isolated=False),
)

_ARCHIVES = {
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9]1AY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "7-Zip": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "tar": rb"(?s).{256}\0ustar",
}


def format_of(file: BinaryIO) -> Format:
    """Leaves the file at its start."""
    check_limit(file.seek(0, 2), MAX_FILE_BYTES, "bytes")
    file.seek(0)
    if not (head := file.read(1024)):
        raise bad_file("The file is empty.")
    file.seek(0)
    for name in (name for name, signature in _ARCHIVES.items() if re.match(signature, head)):
        raise bad_file(f"The file is packed with {name}. Unpack it, and send what it holds.")
    return next(known for known in FORMATS if re.match(known.signature, head, re.DOTALL))
