import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.core.errors import InvalidInput
from bearingdx.core.spreadsheet import as_text, from_text

CLEAN = """id,machine,description,rpm,bearing,channel,unit,machine_class
P-1 DE,P-1,Pumpe Süd,1480.5,6205,1,g,group2-rigid
P-1 NDE,P-1,,1480.5,NU 210,2,g,
"""


@pytest.fixture
def send(server, tmp_path):
    def send(text, encoding="utf-8", **options):
        (tmp_path / "register.csv").write_bytes(text.encode(encoding))
        return server.client.import_register(tmp_path / "register.csv", **options)

    yield send
    for asset in server.client.assets():
        server.client.delete_asset(asset.id)


def test_a_register_as_spreadsheets_save_it_gives_the_same_assets(server, send):
    assert send(CLEAN, dry_run=True).created == ["P-1 DE", "P-1 NDE"]
    assert not server.client.assets()
    assert send(CLEAN).created == ["P-1 DE", "P-1 NDE"]
    asset = server.client.asset("P-1 DE")
    assert (asset.description, asset.rpm, asset.bearing, asset.channel) == ("Pumpe Süd", 1480.5, "6205", "1")
    for text, encoding in [
        (CLEAN.replace(",", ";").replace(".5", ",5").replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Asset\n,,\n" + CLEAN.replace("\n", "\n,,,\n\n"), "utf-8-sig"),
        (
            CLEAN.replace("id,machine,", "Asset ID,MACHINE,").replace("machine_class", "Machine class"),
            "utf-8",
        ),
        (CLEAN.replace("6205,1,", "6205.0,1.0,").replace("group2-rigid", '"Group 2, rigid"'), "utf-8"),
    ]:
        assert send(text, encoding).unchanged == 2, text
    bare = server.http.post("/register", content=CLEAN.replace("unit,", "Owner,"))
    assert (bare.json()["unchanged"], bare.json()["ignored_columns"]) == (2, ["Owner"])


def test_a_column_left_out_keeps_its_field_and_an_empty_cell_clears_it(server, send):
    send(CLEAN)
    assert send("id,rpm\nP-1 DE,\nP-1 NDE,1480.5\n").updated == ["P-1 DE"]
    asset = server.client.asset("P-1 DE")
    assert (asset.rpm, asset.bearing) == (None, "6205")


def test_every_bad_line_is_named_and_nothing_changes(server, send):
    send(CLEAN)
    rows = [
        "P-1 DE,900,,",
        "new,900,,",
        "a,fast,,",
        "b,,X-99,",
        "c/d,,,",
        "new,901,,",
        ",900,,",
        "e,,,absent",
        "f,0,,",
    ]
    with pytest.raises(InvalidInput) as refusal:
        send("\n".join(["id,rpm,bearing,condition", *rows]))
    _, *lines = str(refusal.value).splitlines()
    causes = [
        "must be a number",
        "not known",
        "no slash",
        "Line 3 has the same id",
        "id is empty",
        "absent",
        "at least",
    ]
    assert [line.split()[1].rstrip(":") for line in lines] == [str(number) for number in range(4, 11)]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True)), lines
    assert [(each.id, each.rpm) for each in server.client.assets()] == [
        ("P-1 DE", 1480.5),
        ("P-1 NDE", 1480.5),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,rpm\na,1", "no header row with id"),
        ("id,rpm\n", "lists no assets"),
        ("id,baering\na,6205", "If you mean bearing"),
        ("id,description\na,left, top\nb,x\nc,1,2", "more cells than the header has on line 2, 4"),
        ("id,machine\na,P-1\nb,p-1", "Line 3 .*'p-1' here and 'P-1' on line 2"),
        ("id,rpm\na,900\nTotal:,900", "Line 3 .*a total"),
        ("id;rpm\na;1.480", "thousands"),
        ("PK\3\4", "Save the sheet as CSV"),
    ],
)
def test_what_is_no_register_says_why(send, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        send(text)


def test_the_export_keeps_text_as_text_and_imports_unchanged(server, send, pump):
    orders = {"orders": {"outer": 3.05}}
    assets = {
        "=cmd()": {"description": '@a "b";\nc', "bearing": [orders, "6205"], "condition": pump},
        "007": {"machine": "1-2", "rpm": 29.125, "bearing": "6205, 6206", "channel": "1.0"},
        "#4": {},
        "'+1": {"rpm_min": 600, "rpm_max": 1500, "model": "toy"},
    }
    for name, settings in assets.items():
        server.client.create_asset(name, **settings)
    text = server.http.get("/register.csv").content.decode("utf-8-sig")
    assert [row["id"] for row in csv.DictReader(io.StringIO(text))] == ["#4", "''+1", "'=cmd()", "'007"]
    assert send(text).unchanged == len(assets)


@given(st.text("'=+-@0123.e a\t"))
def test_marking_a_cell_as_text_can_be_undone(text):
    assert from_text(as_text(text)) == text
    assert not as_text(text).lstrip().startswith(tuple("=+-@"))


def test_a_long_register_keeps_an_accent_on_its_last_line(send):
    text = "id,notes\n" + f"P-1,{'x' * 1000}\n" * 300 + "Süd,\n"
    assert send(text, "cp1252", dry_run=True).created == ["P-1", "Süd"]
