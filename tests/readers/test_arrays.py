"""MAT, HDF5, NPY, NPZ and Parquet: finding the signal among variables, and files made to do harm."""

import io
import struct
import tracemalloc
import zipfile
import zlib

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from tests.readers.samples import FILES, OTHER, RATE_HZ, SIGNAL, TIME_S, holds_signal, mat73, read, saved

from bearingdx.core.errors import InvalidInput, TooLarge
from bearingdx.readers import read_recordings
from bearingdx.readers.limits import NeedsRoom


def test_times_counters_and_settings_are_not_channels():
    variables = {"t": TIME_S, "n": np.arange(300), "range": [-5, 5], "X1_DE_time": SIGNAL, "X1RPM": 1797}
    recording = read(saved(savemat, variables))
    assert (recording.channel, recording.sample_rate_hz, recording.rpm) == ("X1_DE_time", RATE_HZ, 1797)


def test_a_lone_ramp_is_still_a_signal():
    assert read(saved(np.save, np.arange(500))).signal.tolist() == list(range(500))


def test_each_channel_has_its_own_rate_and_rpm():
    runs = {"a": {"x": OTHER, "fs": 1000}, "b": {"x": SIGNAL, "fs": 2000, "unit": "g"}, "info": {"rpm": 900}}
    recording = read(saved(savemat, runs), channel="b")
    assert (recording.channel, recording.sample_rate_hz, recording.rpm, recording.unit) == (
        "b.x",
        2000,
        900,
        "g",
    )
    two_records = saved(savemat, {"X098_DE_time": OTHER, "X098RPM": 1772, "X099_DE_time": SIGNAL})
    assert read(two_records, channel="X099").rpm is None


def test_a_shaft_rate_is_not_the_sample_rate():
    assert (
        read(saved(savemat, {"bearing": {"gs": SIGNAL, "rate": 25, "sr": 48_828}})).sample_rate_hz == 48_828
    )
    assert read(saved(savemat, {"bearing": {"gs": SIGNAL, "rate": 25}})).sample_rate_hz is None


def test_struct_arrays_cells_and_rows():
    logged = np.array([("force", OTHER), ("vibration", SIGNAL)], [("Name", object), ("Data", object)])
    assert holds_signal(read(saved(savemat, {"Y": logged}), channel="vibration"))
    assert holds_signal(read(saved(savemat, {"c": np.array([OTHER[:99], SIGNAL], object)}), channel="c{2}"))
    assert holds_signal(read(saved(savemat, {"m": np.stack([OTHER, SIGNAL])}), channel="m(2,:)"))
    assert holds_signal(read(saved(np.save, np.rec.fromarrays([TIME_S, SIGNAL], names="time,x"))))


def test_a_cell_in_a_v73_file():
    def fill(root):
        inner = root.create_dataset("#refs#/a", data=SIGNAL[None])
        root.create_dataset("c", data=[[inner.ref]], dtype=h5py.ref_dtype).attrs["MATLAB_class"] = "cell"

    assert read(mat73(fill)).channel == "c{1}"


def test_nothing_is_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    for save in (np.save, np.savez):
        with pytest.raises(InvalidInput, match="pickled"):
            read(saved(save, np.array([Touch()])))
    assert not (tmp_path / "ran").exists()


def test_no_other_file_is_read_through_hdf5(tmp_path):
    SIGNAL.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["x"] = SIGNAL
    layout = h5py.VirtualLayout((300,), "f8")
    layout[:] = h5py.VirtualSource(str(tmp_path / "other.h5"), "x", (300,))
    for fill, cause in [
        (lambda root: root.update(x=h5py.ExternalLink(str(tmp_path / "other.h5"), "x")), "no signal"),
        (lambda root: root.create_dataset("x", (300,), "f8", external=str(tmp_path / "raw")), "another file"),
        (lambda root: root.create_virtual_dataset("x", layout), "another file"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            read(mat73(fill))


def mat5_declaring(rows, size):
    start = struct.pack("<10I", 14, size, 6, 8, 6, 0, 5, 8, rows, 1)
    packed = zlib.compress(start + bytes(4096))
    return saved(savemat, {}) + struct.pack("<2I", 15, len(packed)) + packed


def npz_declaring(shape):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


def nested(depth):
    return {"s": nested(depth - 1)} if depth else SIGNAL


@pytest.mark.parametrize(
    "make",
    [
        lambda: mat5_declaring(2**26, 2**29),
        lambda: mat5_declaring(10, 2**31),
        lambda: saved(savemat, nested(40)),
        lambda: npz_declaring((2**26,)),
        lambda: npz_declaring((2**20, 1000)),
        lambda: mat73(lambda root: root.create_dataset("x", (1000, 2**20), "f8", compression="gzip")),
        lambda: mat73(lambda root: root.update(loop=root)),
    ],
)
def test_a_small_file_that_would_unpack_past_a_limit_is_refused_on_its_header(make):
    with pytest.raises(TooLarge):
        read(make())


def test_a_type_code_that_would_crash_scipy_is_refused():
    content = bytearray(saved(savemat, {"x": SIGNAL}))
    content[content.index(struct.pack("<2I", 9, SIGNAL.nbytes))] = 200
    with pytest.raises(InvalidInput, match="damaged"):
        read(bytes(content))


def hdf5(fill):
    file = io.BytesIO()
    with h5py.File(file, "w") as root:
        fill(root)
    return file.getvalue()


@pytest.mark.parametrize(
    "rate", [{"fs": 12_800}, {"sample_rate": "12.8 kHz"}, {"dt": 1 / 12_800}, {"dt_ms": 1 / 12.8}]
)
@pytest.mark.parametrize("owner", ["/", "run", "run/x"])
def test_hdf5_attributes_state_the_rate_unit_and_speed(owner, rate):
    def fill(root):
        root["run/x"] = SIGNAL
        root[owner].attrs.update(rate | {"units": np.bytes_("m/s2"), "rpm": "1480"})

    recording = read(hdf5(fill))
    assert (recording.sample_rate_hz, recording.unit, recording.rpm) == (RATE_HZ, "m/s2", 1480)


def test_hdf5_attributes_name_and_scale_the_lines_of_a_matrix():
    about = {"channel_names": ["NDE", "DE"], "units": np.array([b"g", b"m/s\xb2"]), "scale_factor": 0.25}
    content = hdf5(lambda root: root.create_dataset("d", data=4 * np.c_[OTHER, SIGNAL]).attrs.update(about))
    for channel in ("DE", "d[:,1]"):
        recording = read(content, channel=channel)
        assert (recording.channel, recording.unit, holds_signal(recording)) == ("d[:,1] (DE)", "m/s²", True)


def test_times_that_run_backwards_are_no_segments():
    with pytest.raises(InvalidInput, match="does not run forwards"):
        read(saved(pd.DataFrame({"x": SIGNAL}, index=STAMPS[::-1]).to_parquet))


def test_an_hdf5_table_is_read_by_its_fields():
    rows = np.rec.fromarrays([TIME_S, SIGNAL, OTHER], names="time,x,y")
    recording = read(hdf5(lambda root: root.update(log=rows)), channel="x")
    assert (recording.channel, recording.sample_rate_hz, holds_signal(recording)) == ("log.x", RATE_HZ, True)


STAMPS = pd.Timestamp("2024-03-01 23:59:59.99", tz="Europe/Berlin") + pd.to_timedelta(TIME_S, "s")


def with_attrs(frame, **attrs):
    frame.attrs = attrs
    return frame


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": SIGNAL, "quality": "good", "ok": True}, index=STAMPS),
        pd.DataFrame({"Timestamp": STAMPS.astype(str), "tag": "P-101", "value": SIGNAL}),
        pd.DataFrame({"elapsed": STAMPS - STAMPS[0], "x": SIGNAL}),
        pd.DataFrame({"x": SIGNAL, "sample_rate_hz": RATE_HZ}),
        pd.DataFrame({"time": (STAMPS - pd.Timedelta("1h")).time, "x": SIGNAL.astype(str)}),
        pd.DataFrame({"waveform": [SIGNAL], "fs": RATE_HZ}),
        with_attrs(pd.DataFrame({"x": SIGNAL}), sample_rate=RATE_HZ),
    ],
    ids=range(7),
)
def test_parquet_as_historians_and_data_frames_write_it(frame):
    recording = read(saved(frame.to_parquet))
    assert holds_signal(recording)
    assert recording.sample_rate_hz == pytest.approx(RATE_HZ, rel=1e-4)


@pytest.mark.parametrize("save", ["to_parquet", "to_csv"])
def test_several_sensors_in_one_column_do_not_pass_for_one(save):
    frame = pd.DataFrame({"time": TIME_S[:100].repeat(3), "TagName": ["x", "y", "z"] * 100, "value": SIGNAL})
    with pytest.raises(InvalidInput, match="several sensors"):
        read(saved(getattr(frame, save)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("tall", [True, False])
def test_only_the_chosen_line_of_a_large_array_is_unpacked(order, tall, monkeypatch):
    monkeypatch.setattr("bearingdx.readers.formats.npy._BLOCK_VALUES", 50_000)
    matrix = np.tile(SIGNAL, 1000)[:, None] * np.arange(1, 9)
    content = saved(np.savez, m=np.asarray(matrix if tall else matrix.T, order=order))
    tracemalloc.start()
    recording = read(content, channel="2")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(recording.signal, matrix[:, 2].astype(np.float32))
    assert peak < matrix.nbytes / 2


@pytest.mark.parametrize("kind", sorted(set(FILES) - {"tdms", "lvm"}))
def test_a_file_states_the_room_it_needs_before_it_is_unpacked(kind):
    with pytest.raises(NeedsRoom) as need:
        read_recordings(io.BytesIO(FILES[kind]()), ["0"], room_bytes=1000)
    assert holds_signal(*read_recordings(io.BytesIO(FILES[kind]()), ["0"], room_bytes=need.value.got))


@pytest.mark.parametrize("error", [MemoryError(), OSError("memory allocation failed for chunk")])
def test_a_lack_of_memory_is_not_blamed_on_the_file(error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(np, "load", fail)
    with pytest.raises(MemoryError):
        read(FILES["npz"](), channel="x")
