"""TDMS, UFF and LVM."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import nptdms
import numpy as np
import psutil
import pytest
from tests.readers.samples import RATE_HZ, SIGNAL, TIME_S, holds_signal, lvm, read, tdms, uff

from bearingdx.core.errors import InvalidInput, Unavailable
from bearingdx.readers import isolation
from bearingdx.readers.formats import format_of


def test_tdms_takes_the_rate_from_a_time_channel():
    stamps = np.datetime64("2024-03-01") + (TIME_S * 1e6).round().astype("timedelta64[us]")
    assert read(tdms({"wf_increment": 1.0}, Stamp=stamps), channel="x").sample_rate_hz == RATE_HZ


def test_lvm_lines_may_end_in_spaces():
    assert holds_signal(read(lvm().replace(b"\n", b"  \r\n"), channel="x"))


@pytest.mark.parametrize("binary", [0, 1])
@pytest.mark.parametrize("end", [b"", b" " * 74, b"  \r\n", b"\r\n\x1a"])
def test_uff_keeps_its_last_record_however_its_last_line_ends(binary, end):
    with pytest.raises(InvalidInput, match="has 2 channels"):
        read(uff(binary).rstrip() + end)


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_that_is_cut_off_does_not_pass_for_a_file_of_one_channel(binary):
    with pytest.raises(InvalidInput, match="ends too soon"):
        read(uff(binary)[:-200])


def test_uff_that_an_editor_saved_is_not_taken_for_a_table():
    for content in (b"\xef\xbb\xbf" + uff(), uff().replace(b"\n", b"\r")):
        assert holds_signal(read(content, channel="x"))


def test_a_spectrum_is_refused():
    for content in (uff(func_type=9), tdms({"wf_increment": 0.5, "wf_xunit_string": "Hz"})):
        with pytest.raises(InvalidInput, match="spectrum"):
            read(content, channel="x")


def test_a_child_that_does_not_end_is_stopped(monkeypatch):
    monkeypatch.setattr(isolation, "_WAIT_PER_CPU_S", 1e-6)
    with pytest.raises(InvalidInput, match="does not end"):
        read(tdms() * 300, channel="x")
    monkeypatch.undo()
    assert holds_signal(read(tdms(), channel="x"))


def test_reads_at_once_get_their_own_answers_even_after_the_launchers_were_killed():
    def rate_of(rate_hz):
        return read(tdms({"wf_increment": 1 / rate_hz}), channel="x").sample_rate_hz

    rate_of(1000)
    for launcher in isolation._idle:
        launcher.kill()
        launcher.wait()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(rate_of, range(1000, 1012))) == list(range(1000, 1012))


def test_lvm_segments_are_joined_only_where_no_time_lies_between():
    recording = read(lvm(starts=(0, 100, 200)), channel="x")
    assert holds_signal(recording)
    assert recording.unit == "g"
    with pytest.raises(InvalidInput, match=r"x \(segment 1\).*x \(segment 2\)"):
        read(lvm(starts=(0, 100, 900)), channel="x")
    assert len(read(lvm(starts=(0, 100, 900)), channel="x (segment 1)").signal) == 200


@pytest.mark.parametrize("block", [1, 50, 1000])
def test_lvm_reads_the_same_wherever_its_blocks_end(block, monkeypatch):
    monkeypatch.setattr("bearingdx.readers.text.tables.BLOCK_CHARACTERS", block)
    content = lvm(starts=(0, 100, 200)).replace(b"\n\t0.1", b"\n\t\t\n\n\t0.1").replace(b".", b",")
    content = content.replace(b"X_Columns", b"Decimal_Separator\t,\nX_Columns")
    file = io.BytesIO(content.rstrip())
    table = format_of(file).read(file)  # In this process, where the block is set.
    assert table.load({table.columns[0]: True})[table.columns[0]].tolist() == SIGNAL.tolist()


def test_a_rounded_lvm_step_gives_way_to_a_rate_that_rounds_to_it():
    assert read(lvm(step="0.000020"), channel="x", sample_rate_hz=51_200).sample_rate_hz == 51_200
    with pytest.raises(InvalidInput, match="own rate is 50000"):
        read(lvm(step="2.000000E-5"), channel="x", sample_rate_hz=51_200)


@pytest.mark.parametrize("content", [tdms({"wf_increment": 1.0}), lvm(step="1.000000")], ids=["tdms", "lvm"])
def test_labviews_step_of_one_is_no_rate(content):
    assert read(content, channel="x").sample_rate_hz is None
    assert read(content, channel="x", sample_rate_hz=12_000).sample_rate_hz == 12_000


def test_tdms_segments_of_different_rates_are_not_joined():
    file = io.BytesIO()
    with nptdms.TdmsWriter(file) as writer:
        for rate_hz in (12_000, 48_000):
            steps = {"x": 1 / rate_hz, "y": 1 / 1000}
            writer.write_segment(
                [nptdms.ChannelObject("g", n, SIGNAL, {"wf_increment": steps[n]}) for n in steps]
            )
    with pytest.raises(InvalidInput, match="changes between segments"):
        read(file.getvalue(), channel="x")
    assert read(file.getvalue(), channel="y").sample_rate_hz == 1000


@pytest.mark.parametrize(("axis", "cause"), [("rev", "'rev', not time"), ("Hz", "spectrum")])
def test_an_axis_that_is_not_time_is_not_read_as_seconds(axis, cause):
    named = uff(abscissa_axis_lab=axis, abscissa_axis_units_lab="NONE", abscissa_spec_data_type=0)
    for content in (
        uff(abscissa_axis_units_lab=axis),
        named,
        tdms({"wf_increment": 0.01, "wf_xunit_string": axis}),
    ):
        with pytest.raises(InvalidInput, match=cause):
            read(content, channel="x")


@pytest.mark.parametrize("binary", [0, 1])
def test_a_uff_unit_may_be_in_latin_1(binary):
    content = uff(binary, ordinate_axis_units_lab="m/sQ").replace(b"m/sQ", "m/s²".encode("latin-1"))
    recording = read(content, channel="x")
    assert (recording.unit, holds_signal(recording)) == ("m/s²", True)


def test_without_fork_one_process_reads_on_and_is_replaced_after_a_damaged_file(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.fork\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(isolation, "_idle", [])
    assert holds_signal(read(uff(), channel="x"))
    [first] = isolation._idle
    assert holds_signal(read(tdms(), channel="x"))
    assert isolation._idle == [first]
    with pytest.raises(InvalidInput, match="ends too soon"):
        read(uff()[:-200])
    assert (isolation._idle, first.poll() is None) == ([], False)


def test_a_child_that_the_system_kills_is_no_damaged_file():
    assert holds_signal(read(tdms(), channel="x"))
    [child] = psutil.Process(isolation._idle[-1].pid).children()
    child.kill()
    child.wait()
    with pytest.raises(Unavailable, match="out of memory"):
        read(tdms(), channel="x")
    assert holds_signal(read(tdms(), channel="x"))


def tdms_in_segments(starts):
    """Three segments of 100 samples. Each start is in samples."""
    file = io.BytesIO()
    with nptdms.TdmsWriter(file) as writer:
        for start, values in zip(starts, np.split(SIGNAL, 3), strict=True):
            at = np.datetime64("2024-03-01T10:00:00") + np.timedelta64(round(start * 1e6 / RATE_HZ), "us")
            about = {"wf_increment": 1 / RATE_HZ, "wf_start_time": at}
            writer.write_segment([nptdms.ChannelObject("g", "x", values, about)])
    return file.getvalue()


def test_tdms_segments_are_joined_only_where_no_time_lies_between():
    assert holds_signal(read(tdms_in_segments((0, 100, 200))))
    assert holds_signal(read(tdms_in_segments((0, 0, 0))))
    paused = tdms_in_segments((0, 100, 900))
    with pytest.raises(InvalidInput, match=r"at sample 200.*x \(segment 1\).*x \(segment 2\)"):
        read(paused)
    np.testing.assert_array_equal(read(paused, channel="x (segment 2)").signal, np.float32(SIGNAL[200:]))


@pytest.mark.parametrize("binary", [0, 1])
@pytest.mark.parametrize("even", [0, 1])
def test_uff_is_read_as_pyuff_writes_it(binary, even):
    recording = read(uff(binary, abscissa_spacing=even), channel="x")
    assert (holds_signal(recording), recording.sample_rate_hz) == (True, RATE_HZ)


def test_uff_with_fewer_samples_than_it_states_is_refused():
    lines = uff().splitlines(keepends=True)
    with pytest.raises(InvalidInput, match="states 300 samples but holds 296"):
        read(b"".join(lines[:20] + lines[21:]), channel="x")
