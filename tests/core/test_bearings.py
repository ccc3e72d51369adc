import pytest
from pydantic import TypeAdapter
from tests.orders import orders_of

from bearingdx.core.bearing import (
    CATALOGUE,
    Bearing,
    Geometry,
    GivenOrders,
    Orders,
    name_key,
    parse_bearing,
    resolved,
    variants_of,
)
from bearingdx.core.errors import InvalidInput


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("6205", (5.4152, 3.5848, 4.7135, 0.39828)),
        ("6203", (4.9469, 3.0530, 3.9874, 0.3817)),
        ("Rexnord ZA2115", (8.908, 7.092, 8.394, 0.443)),
        (
            '{"elements": 9, "element_diameter": 7.94, "pitch_diameter": 39.04}',
            (5.4152, 3.5848, 4.7135, 0.39828),
        ),
        ('{"orders": {"inner": 5.4, "outer": 3.6}}', (5.4, 3.6)),
    ],
)
def test_orders_match_the_published_ones(text, published):
    assert tuple(orders_of(parse_bearing(text)).model_dump(exclude_none=True).values()) == pytest.approx(
        published, rel=1e-3
    )


@pytest.mark.parametrize(
    "text", [" 6205 ", '"6205"', "SKF 6205-2RS JEM", "6205-2rs1/c3", "6205ZZ", "NSK 6205DDU", "62052RS"]
)
def test_maker_seals_and_clearance_are_ignored(text):
    assert variants_of(parse_bearing(text)) == (("6205", CATALOGUE["6205"].orders, None),)


@pytest.mark.parametrize(
    "value", [*CATALOGUE, 6205, *CATALOGUE.values(), [6205, "NU 210", CATALOGUE["6206"]]]
)
def test_a_bearing_survives_being_stored_as_json(value):
    adapter = TypeAdapter(Bearing)
    bearing = adapter.validate_python(value)
    assert parse_bearing(adapter.dump_json(bearing).decode()) == bearing


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("62050", "known series are 60, 62"),
        ("6223", "known series are 60, 62"),
        ("6207/6208", "known series are 60, 62"),
        ("6205, banana", "'banana' is not known"),
        ("", "at least 1 character"),
        ("[]", "a list of at least 1"),
        ('[["6205"]]', "bearing.0: Input should be one bearing"),
        (",".join(["6205"] * 9), "a list of at most 8"),
        ("{", "Invalid JSON"),
        ('{"orders": {}}', "at least one"),
        ('{"orders": {"iner": 5.4}}', "bearing.orders.iner"),
        ('{"orders": {"outer": NaN}}', "bearing.orders.outer"),
        ('{"orders": {"cage": 11.9}}', "bearing.orders.cage"),
        ('{"elements": 9, "element_diameter": 7.94}', "bearing.pitch_diameter"),
        ('{"elements": 9, "element_diameter": 7.94, "pitch_diameter": 1.537}', "one unit"),
        ('{"elements": 18, "element_diameter": 7.94, "pitch_diameter": 39.04}', "one row"),
    ],
)
def test_a_wrong_bearing_is_refused_with_its_cause(text, words):
    with pytest.raises(InvalidInput, match=words):
        resolved(parse_bearing(text), {})


def test_a_planets_orders_are_accepted():
    assert orders_of(parse_bearing('{"orders": {"cage": 1.12, "ball": 0.9}}')) == Orders(cage=1.12, ball=0.9)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("6207", Orders(inner=5.435, outer=3.565, ball=4.607)),
        ("SKF 6208-2Z/C3", Orders(inner=5.397, outer=3.603, ball=4.82)),
        ("6306", Orders(inner=4.931, outer=3.069, ball=4.065)),
        ("6308 ZZ", Orders(inner=4.948, outer=3.052, ball=3.948)),
        ("6204", CATALOGUE["UER204"].orders),
        ("NU 330", Orders(outer=5.6)),
        ("NU2230 ECM", Orders(inner=10.85, outer=8.16, ball=6.93)),
        ("NU 2236", Orders(inner=10.36, outer=7.65, ball=6.51)),
        ("22228 CC/W33", Orders(outer=8.212)),
        ("30244", Orders(inner=11.43, outer=8.58, ball=6.63)),
        ("32244 J2", Orders(inner=11.93, outer=9.07, ball=6.91)),
    ],
)
def test_a_designation_covers_its_published_orders(name, published):
    def covers(variant):
        ranges = [(variant.range_of(part), order) for part, order in published if order]
        return all(0.998 * low <= order <= 1.002 * high for (low, high), order in ranges)

    variants = variants_of(name)
    assert any(map(covers, variants))
    assert len(variants) <= 9
    ranges = [each.range_of("outer") for each in variants]
    assert all(0 <= (high - low) / (high + low) < 0.03 for low, high in ranges)


@pytest.mark.parametrize(
    "series", ["60", "62", "63", "72", "73", "NU 2", "NJ3", "NU 22", "222", "223", "302", "322"]
)
def test_every_size_of_a_series_can_be_built(series):
    for code in (*range(7, 23), *range(24, 41, 2), *range(44, 61, 4)):
        for each in variants_of(f"{series}{code:02}"):
            elements = round(each.orders.inner + each.orders.outer)
            assert Geometry(elements=elements, element_diameter=1 - 2 * each.orders.cage, pitch_diameter=1)


def test_an_angular_contact_suffix_sets_the_angle():
    cages = [orders_of(name).cage for name in ("7210 CD", "7210 ACD", "7210 BECBP", "7210 C3")]
    assert cages[0] < cages[1] < cages[2] == cages[3]


@pytest.mark.parametrize(
    ("typed", "found"),
    [("skf 6309-2Z", "SKF 6309"), ("FAG 6309", "6309"), ("6309 C3", "6309"), ("planet a", "Planet-A")],
)
def test_the_users_own_orders_come_before_the_catalogue(typed, found):
    names = ("SKF 6309", "6309", "Planet-A")
    own = {name_key(name): GivenOrders(name=name, orders=Orders(outer=3)) for name in names}
    assert resolved(parse_bearing(f"{typed}; 6205"), own) == [own[name_key(found)], "6205"]


def test_a_makers_last_letter_is_no_series():
    with pytest.raises(InvalidInput, match="not known"):
        variants_of("Timken 205K")
    assert variants_of("Timken N 205")[0].name == "N205"


@pytest.mark.parametrize("name", ["6309", "6312", "6316", "6319", "6324"])
def test_the_likeliest_design_of_a_motors_bearing_has_eight_balls(name):
    assert orders_of(name).inner + orders_of(name).outer == pytest.approx(8)
