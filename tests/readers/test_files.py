"""What holds for every format."""

import contextlib
import csv
import gzip
import io
import tempfile
import zipfile

import numpy as np
import pytest
from tests.readers.samples import FILES, OTHER, RATE_HZ, SIGNAL, holds_signal, read, saved

from bearingdx.core.errors import InvalidInput, TooLarge
from bearingdx.readers import read_recording, read_recordings
from bearingdx.readers.formats import format_of


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_signal_and_its_rate_whatever_the_file_is_called(kind, tmp_path):
    path = tmp_path / "2004.02.12.10.32.39"
    path.write_bytes(FILES[kind]())
    recording = read_recording(path, channel="0", rpm=1500)
    assert holds_signal(recording)
    assert (recording.sample_rate_hz, recording.rpm) == (RATE_HZ, 1500)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", FILES)
def test_two_channels_are_listed_and_never_picked_by_position(kind):
    with pytest.raises(InvalidInput, match=r"^up\.bin: The file has 2 channels.* 0 = .* 1 = ") as refusal:
        read(FILES[kind](), name="up.bin")
    assert refusal.value.field == "channel"


@pytest.mark.parametrize("kind", ["csv", "wav", "mat7"])
def test_a_declared_rate_may_be_half_a_percent_from_the_files(kind):
    assert read(FILES[kind](), channel="0", sample_rate_hz=RATE_HZ * 1.0049).sample_rate_hz == RATE_HZ
    with pytest.raises(InvalidInput, match="own rate is 12800 Hz"):
        read(FILES[kind](), channel="0", sample_rate_hz=RATE_HZ * 0.9949)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_refused_and_nothing_else(kind):
    content, rng = FILES[kind](), np.random.default_rng(0)
    for _ in range(20 if format_of(io.BytesIO(content)).isolated else 60):
        damaged = np.frombuffer(content, np.uint8).copy()
        near_ends = rng.integers(-400, 400, 3)
        damaged[near_ends] = rng.choice([0, 1, 14, 127, 255, *rng.integers(256, size=3)], 3)
        for variant in (damaged.tobytes(), content[: rng.integers(len(content))]):
            with contextlib.suppress(InvalidInput, TooLarge):
                assert np.isfinite(read(variant, channel="0").signal).all()


@pytest.mark.parametrize("kind", sorted(set(FILES) - {"csv", "lvm"}))
def test_a_file_that_is_cut_off_does_not_pass(kind):
    content = FILES[kind]()
    with pytest.raises(InvalidInput):
        read(content[: len(content) * 3 // 4], channel="1")


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, "1\n2\n")
    return file.getvalue()


@pytest.mark.parametrize("kind", FILES)
def test_several_channels_come_from_one_read_and_a_missing_one_spoils_no_other(kind):
    second, missing, first = read_recordings(
        io.BytesIO(FILES[kind]()), ["2" if kind == "npy" else "1", "q", "0"]
    )
    assert holds_signal(first)
    assert second.signal.tolist() == OTHER.astype(np.float32).tolist()
    assert (type(missing), missing.field) == (InvalidInput, "channel")


@pytest.mark.parametrize("size", [0, 800, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_whose_recorder_never_wrote_its_size_is_read_whole(size):
    content = bytearray(FILES["wav"]())
    at = content.index(b"data") + 4
    content[4:8], content[at : at + 4] = (size or 36).to_bytes(4, "little"), size.to_bytes(4, "little")
    assert holds_signal(read(bytes(content), channel="0"))


def test_an_unfinished_rf64_is_read_whole_and_a_chunk_after_the_samples_is_not():
    content = bytearray(FILES["rf64"]())
    content[20:44] = bytes(24)
    assert holds_signal(read(bytes(content), channel="0"))
    assert holds_signal(
        read(FILES["wav"]() + b"JUNK" + (2000).to_bytes(4, "little") + b"x" * 2000, channel="0")
    )


def test_what_is_no_recording_says_why(tmp_path):
    for content, cause in [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "neither text"),
        (b"Hi\n", "no signal"),
        (gzip.compress(FILES["csv"]()), "packed with gzip. Unpack it"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Excel.* Save the sheet as CSV"),
        (zipped("[Content_Types].xml"), "Excel.* Save the sheet as CSV"),
        (b"\t\4\6\0\0\0\x10\0" + bytes(600), "Excel.* Save the sheet as CSV"),
        (b"a.csv".ljust(257, b"\0") + b"ustar", "packed with tar"),
        (str(SIGNAL.tolist()).replace(", ", "\n "), "is JSON"),
        (zipped("a.csv"), "zip archive. Unpack it"),
        (b"<?xml version='1.0'?>\n<a>\n1\n2\n</a>", "XML"),
        (str(SIGNAL.tolist()), "is JSON"),
        (str(SIGNAL.tolist()).replace(", ", ",\n  ").encode("utf-16"), "is JSON"),
        (f'{{"fs": 12800, "x": {SIGNAL.tolist()}}}', "is JSON"),
        (str(np.c_[SIGNAL, OTHER].tolist()), "is JSON"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            read(content)
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InvalidInput, match="no file at"):
            read_recording(path)


@pytest.mark.parametrize("kind", FILES)
def test_an_upload_is_read_from_its_start_and_left_open(kind):
    with tempfile.SpooledTemporaryFile(max_size=4096) as file:
        file.write(FILES[kind]())
        assert holds_signal(read_recording(file, channel="0"))
        assert not file.closed


def test_a_rate_that_nobody_knows_stays_unknown():
    assert read(saved(np.save, SIGNAL)).sample_rate_hz is None


@pytest.mark.data
def test_exports_read_as_their_reference_libraries_read_them(data):
    refused = {"ax3test.wav": "cut off", "sample_dataset58_psd.uff": "spectrum"}
    rates_hz = {
        "picoscope_4ch_eng.csv": 1e3 / 0.0250048,
        "picoscope_8ch_ger_comma_decimal.csv": 1 / 1.111e-5,
        "phyphox_raw_data.csv": 1 / 0.00992656,
    }
    for expected in csv.DictReader((data / "formats/expected.csv").read_text().splitlines()):
        path = data / "formats" / expected["file"]
        if path.name in refused:
            with pytest.raises(InvalidInput, match=refused[path.name]):
                read_recording(path, channel="0")
            continue
        recording = read_recording(path, channel="0")
        rate_hz = float(expected["sample_rate_hz"] or 0) or rates_hz.get(path.name)
        assert len(recording.signal) == int(expected["samples"])
        assert recording.sample_rate_hz == (rate_hz and pytest.approx(rate_hz, rel=3e-4))
        if not expected["first_channel"].endswith("'Time'"):
            assert recording.channel == expected["first_channel"].replace("'", "").lstrip("/")
            assert recording.signal[0] == pytest.approx(float(expected["first_value"]))
            assert np.sqrt(np.mean(recording.signal**2)) == pytest.approx(float(expected["rms"]), rel=1e-5)


@pytest.mark.data
def test_public_recordings(data):
    misnamed = read_recording(data / "cwru/174.mat", channel="DE")
    assert (misnamed.channel, misnamed.rpm, misnamed.sample_rate_hz) == ("X173_DE_time", 1796, None)
    assert read_recording(data / "uestc/N_800_1.mat").sample_rate_hz == 20_000
    snapshot = data / "ims/2004.02.12.10.32.39"
    np.testing.assert_allclose(read_recording(snapshot, channel="3").signal, np.loadtxt(snapshot)[:, 3], 1e-6)


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "fields", "right"),
    [
        ("spectrum_1hz_bins.csv", {"sample_rate_hz": 12_000}, "holds a spectrum"),
        ("spectrum_healthy.csv", {}, "holds a spectrum"),
        ("seq_skips_inner.csv", {"sample_rate_hz": 12_000}, "'seq' skips .* at sample 220"),
        ("ticks_named_ms.csv", {"sample_rate_hz": 12_000}, ("x", 6144, 12_000, None)),
        ("rigol_DS2072A-9.csv", {"sample_rate_hz": 12_000}, "2 MHz, from .*increment of 5e-07"),
        ("rigol_DS2072A-9.csv", {}, ("CH2", 14_000, 2e6, "Volt")),
        ("rigol_DS2072A-4.csv", {"channel": "CH1"}, ("CH1", 1400, 10_000, "Volt")),
        ("rigol_DS1102E-B.csv", {}, "50 MHz, from its time column"),
        ("femto_3_2_00001.csv", {"sample_rate_hz": 25_600, "channel": "1"}, ("1", 2560, 25_600, None)),
        ("micros_wrap16.csv", {}, ("ax", 6144, 12_000, None)),
        ("hust_blocks.xls", {"channel": "1"}, r"'X \(segment 1\)', 'X \(segment 2\)'"),
        ("hust_one_block.xls", {"channel": "X"}, ("X", 6144, 12_000, None)),
        ("ns_heading_seconds_declared.csv", {"sample_rate_hz": 12_000}, "as ns, but seconds would fit"),
        ("tdms_step_one.tdms", {"sample_rate_hz": 12_000}, ("G/Acc", 6144, 12_000, None)),
        ("wav_size_zero.wav", {}, ("0", 6144, 12_000, None)),
        ("h5_compound.h5", {}, ("log.accel", 6144, 12_000, None)),
        ("endaq.csv", {"channel": "X"}, ("X (100g)", 6144, 12_000, "g")),
        ("rec.xls", {}, "Excel"),
    ],
)
def test_loggers_exports(name, fields, right, data):
    if isinstance(right, str):
        with pytest.raises(InvalidInput, match=right):
            read_recording(data / "exports" / name, **fields)
    else:
        got = read_recording(data / "exports" / name, **fields)
        assert (got.channel, len(got.signal), got.sample_rate_hz, got.unit) == right
