import numpy as np
import pytest
from tests.readers.samples import FILES, RATE_HZ, holds_signal

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.manifest import ManifestRow, read_manifest

CLEAN = """file,label,part,condition,sample_rate_hz,rpm,channel,split,notes
a/1.npy,normal,,slow,12000,600.5,,train,
a/2.npy,Wälz,ball,fast,12000,,1,test,new
"""


@pytest.fixture
def rows_of(tmp_path):
    def rows_of(text, *conditions, encoding="utf-8"):
        (tmp_path / "m.csv").write_bytes(text.encode(encoding))
        return read_manifest(tmp_path / "m.csv", conditions)

    return rows_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("600.5", "600,5").replace("12000", "12.000"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", " , ").replace("ball", "Ball").replace("test", "TEST"),
        CLEAN.replace("file,label", "File,LABEL").replace("sample_rate_hz", "Sample rate (Hz)"),
        "One file and label a row,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n") + "# that is all\n",
        CLEAN.replace("sample_rate_hz", '"Sample rate\n(Hz)"'),
        CLEAN.replace("a/", "a\\").replace(",,1,", ",N/A,1.0,"),
    ],
    ids=range(8),
)
def test_a_manifest_as_people_save_it_gives_the_clean_rows(text, encoding, rows_of, tmp_path):
    assert rows_of(text, encoding=encoding) == [
        ManifestRow(tmp_path / "a/1.npy", "normal", "none", "slow", "train", 12_000, 600.5, None),
        ManifestRow(tmp_path / "a/2.npy", "Wälz", "ball", "fast", "test", 12_000, None, "1"),
    ]


@pytest.mark.parametrize(
    ("rows", "parts"),
    [
        ("1,Healthy,\n2,worn,", ["none", None]),
        ("1,good,none\n2,good,\n3,worn,\n4,worn,cage", ["none", "none", "cage", "cage"]),
        ("1,=cmd(),inner\n2,<script>,", ["inner", None]),
    ],
)
def test_the_part_is_the_labels(rows, parts, rows_of):
    assert [row.part for row in rows_of("file,label,part\n" + rows)] == parts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "file,label,part\n1,a,inner\n2,a,outer",
            "line 3: The part of 'a' is outer here and inner on line 2",
        ),
        ("file,label\n1,normal\n2,healthy", "one healthy class"),
        ("file,label,part\n1,good,none\n2,fine,none", "one healthy class"),
        ("file,label,split\n1,a,train\nx/../1,a,test", "in test here and train on line 2"),
        ("file,label,split,channel\n1,a,train,DE\n1,a,test,", "in test here and train"),
        ("file,label,split,channel\n1,a,train,FE\n1,a,train,DE\n1,a,test,de", "train on line 3"),
        ("file,label\n1,a\n1,b", "labelled 'b' here and 'a'"),
        ("file,label\n1,inner\n2,Inner", "'Inner' here and 'inner'"),
        ("file,label,part\n1,a,roller", "one of none, inner, outer, ball, cage"),
        ("file,label,split\n1,a,val", "one of train, test"),
        ("file,label\n1,", "line 2: label is empty"),
        ("file,label,rpm\n1,a,fast", "must be a number"),
        ("file,label,rpm\n1,a,1797,5", "more cells"),
        ("file;label;sample_rate_hz\n1;a;12.000", "thousands"),
        ("file,label,sample_rate_hz\n1,a,0", "above 0"),
        ('file,label\n1,"a\n2,b', "not valid CSV"),
        pytest.param('"' + ("a" * 60_000 + "\n") * 5 + "file,label", "not valid CSV", id="a long open quote"),
        ("file,label,Label\n1,a,b", "two columns named label"),
        ("path,class\n1,a", "no header row"),
        ("file,label\n", "no recordings"),
    ],
)
def test_contradictions_and_slips_are_refused(text, cause, rows_of):
    with pytest.raises(InvalidInput, match=cause):
        rows_of(text)


def test_conditions(rows_of):
    assert [row.label for row in rows_of(CLEAN, "slow")] == ["normal"]
    with pytest.raises(InvalidInput, match="Its conditions are slow, fast"):
        rows_of(CLEAN, "idle")


def test_loading_takes_the_files_rate_and_errors_name_the_line(rows_of, tmp_path):
    (tmp_path / "a.wav").write_bytes(FILES["wav"]())
    np.save(tmp_path / "b.npy", np.ones(9))
    wav, rateless, absent = rows_of("file,label,rpm,channel\na.wav,x,900,0\nb.npy,y,,\n\nc.npy,z,,")
    recording = wav.load()
    assert holds_signal(recording)
    assert (recording.label, recording.sample_rate_hz, recording.rpm) == ("x", RATE_HZ, 900)
    with pytest.raises(InvalidInput, match=r"m\.csv, line 3: b\.npy has no sample rate"):
        rateless.load()
    with pytest.raises(InvalidInput, match=r"m\.csv, line 5: c\.npy: There is no file"):
        absent.load()
