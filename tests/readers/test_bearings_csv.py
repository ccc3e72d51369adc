import io

import pytest

from bearingdx.core.bearing import GivenOrders, Orders
from bearingdx.core.errors import InvalidInput
from bearingdx.readers.bearings import read_bearings

SKF_6309 = GivenOrders(name="SKF 6309", orders=Orders(inner=4.963, outer=3.037, ball=3.912, cage=0.38))


def read(text):
    return read_bearings(io.BytesIO(text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        "name,inner,outer,ball,cage\nSKF 6309,4.963,3.037,3.912,0.38\n",
        "Ours\n\nBrand;Designation;BPFO;BPFI;FTF;2xBSF\r\nSKF;6309;3,037;4,963;0,380;3,912\r\n;;;;;\r\n",
        "Bearing\tBPFI\tBPFO\tBSF\tFTF\tNotes\nSKF 6309\t4.963\t3.037\t1.956\t.38\tdrive end\n",
        "maker,name,BPFI,BPFO,BSF,FTF\nSKF,SKF 6309,4.963,3.037,3.912,.38\nskf,6309,4.963,3.037,3.912,.38\n",
    ],
    ids=["plain", "German, with a title", "BSF as the spin", "BSF doubled, and a repeat"],
)
def test_a_list_is_read_as_people_save_it(text):
    assert read(text) == [SKF_6309]


def test_every_bad_line_is_named():
    rows = [
        "A,3.04,4.96,,",
        "B,x,3,,",
        ",5,3,,",
        "C,,,,",
        "D,122,75,96,9.4",
        "E,5,3,,",
        "e,5.1,3,,",
        '"F,G",5,3,,',
        "Total,15,9,,",
    ]
    with pytest.raises(InvalidInput) as refusal:
        read("\n".join(["name,inner,outer,ball,cage", *rows]))
    for words in (
        "Line 2: inner is 3.04 and outer 4.96",
        "Line 3: inner is 'x'",
        "Line 4: name is empty",
        "Line 5: orders: give at least one",
        "Line 6: cage must be at most 5",
        "Line 8: e has other orders on line 7",
        "Line 9: name: a name has no comma",
        "Line 10: This looks like a total",
    ):
        assert words in str(refusal.value)


def test_an_empty_list_is_refused():
    with pytest.raises(InvalidInput, match="lists no bearings"):
        read("name,inner,outer\n")
