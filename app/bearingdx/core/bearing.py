"""The ways to say which bearings a point has, and the fault orders that each comes to."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from bearingdx.core.bearing_series import SERIES, basic_designation, designs_of
from bearingdx.core.errors import InvalidInput
from bearingdx.core.frozen import Closed
from bearingdx.core.validation import explain

DamagedPart = Literal["inner", "outer", "ball", "cage"]

_PARTS: tuple[DamagedPart, ...] = get_args(DamagedPart)

MAX_BEARINGS = 8
"""At one measuring point."""


def _one_name(text: str) -> str:
    if re.search("[,;]", text) or not text.isprintable():
        raise ValueError("a name has no comma, semicolon or control character")
    return text


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60), AfterValidator(_one_name)
]
_Order = Annotated[float, Field(ge=0.1, le=200)]
"""A bearing on another shaft than the one whose rpm is given may have any order."""

USUAL_CAGE_ORDER = 0.4
"""For a bearing whose own is not given."""


class Orders(Closed):
    """Fault frequencies as multiples of the shaft's frequency. A part that is left out is not looked for."""

    inner: _Order | None = None
    """Ball pass frequency of the inner race (BPFI)."""
    outer: _Order | None = None
    """Ball pass frequency of the outer race (BPFO)."""
    ball: _Order | None = None
    """Twice the ball spin frequency (2 x BSF): a damaged ball strikes both races in each of its turns."""
    cage: Annotated[float, Field(ge=0.02, le=5)] | None = None
    """Fundamental train frequency (FTF). A larger number is taken for a mistake: a frequency in Hz."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not (self.inner or self.outer or self.ball or self.cage):
            raise ValueError("give at least one of inner, outer, ball and cage")
        return self


class GivenOrders(Closed):
    """A bearing given by its fault orders, as its maker publishes them."""

    orders: Orders
    name: Name | None = Field(default=None, exclude_if=lambda name: name is None)
    """What the evidence calls it."""


class Geometry(Closed):
    """A bearing given by its dimensions, with the inner ring turning. Both diameters are in one unit."""

    elements: int = Field(ge=4, le=200)
    """Balls or rollers in one row."""
    element_diameter: float = Field(gt=0)
    pitch_diameter: float = Field(gt=0)
    """The diameter of the circle through the elements' centres."""
    contact_angle_deg: float = Field(default=0, ge=0, le=90)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        ratio = self.element_diameter / self.pitch_diameter
        if not 0.005 <= ratio <= min(0.5, 1.01 * math.sin(math.pi / self.elements)):
            raise ValueError(
                f"{self.elements} elements of diameter {self.element_diameter:g} do not suit a pitch "
                f"diameter of {self.pitch_diameter:g}; give both in one unit, and the elements of one row"
            )
        return self

    @property
    def orders(self) -> Orders:
        return _kinematics(self.elements, self.element_diameter / self.pitch_diameter, self.contact_angle_deg)


def _kinematics(elements: int, ratio: float, contact_angle_deg: float) -> Orders:
    """`ratio` is the element's diameter over the pitch diameter."""
    slant = ratio * math.cos(math.radians(contact_angle_deg))
    return Orders(
        inner=elements * (1 + slant) / 2,
        outer=elements * (1 - slant) / 2,
        ball=(1 - slant**2) / ratio,
        cage=(1 - slant) / 2,
    )


CATALOGUE: dict[str, Geometry | GivenOrders] = {
    "6203": Geometry(elements=8, element_diameter=0.2656, pitch_diameter=1.122),
    "6205": Geometry(elements=9, element_diameter=0.3126, pitch_diameter=1.537),
    "6206": GivenOrders(orders=Orders(inner=5.432, outer=3.568, ball=4.622, cage=0.396)),
    "ER-16K": Geometry(elements=9, element_diameter=7.94, pitch_diameter=38.52),
    "UER204": Geometry(elements=8, element_diameter=7.92, pitch_diameter=34.55),
    "ZA-2115": Geometry(elements=16, element_diameter=0.331, pitch_diameter=2.815, contact_angle_deg=15.17),
}
"""Each in its source's unit. docs/evidence.md names the sources."""

FORMS = _NAME, _GEOMETRY, _ORDERS, _SEVERAL = "by name", "by geometry", "by orders", "several"
"""Pydantic puts these in an error's location, but they are no fields of the caller's."""


def _form(value: object) -> str:
    if isinstance(value, str):
        return _NAME
    if isinstance(value, list | tuple):
        return _SEVERAL
    given = isinstance(value, GivenOrders) or (isinstance(value, dict) and "orders" in value)
    return _ORDERS if given else _GEOMETRY


def _as_typed(value: object) -> object:
    """A designation may come as a number, and several as one text."""
    if isinstance(value, str):
        names = [" ".join(each.split()) for each in re.split("[,;]", value) if each.strip()]
        return names[0] if len(names) == 1 else names or ""
    return str(value) if type(value) is int else value


_ByName = Annotated[Name, Field(examples=["6205"]), Tag(_NAME)]
_ByGeometry = Annotated[Geometry, Tag(_GEOMETRY)]
_ByOrders = Annotated[GivenOrders, Tag(_ORDERS)]
_One = Annotated[
    _ByName | _ByGeometry | _ByOrders,
    Discriminator(_form, custom_error_type="bearing", custom_error_message="Input should be one bearing"),
    BeforeValidator(_as_typed),
]
_Several = Annotated[list[_One], Field(min_length=1, max_length=MAX_BEARINGS), Tag(_SEVERAL)]
Bearing = Annotated[
    _ByName | _ByGeometry | _ByOrders | _Several, Discriminator(_form), BeforeValidator(_as_typed)
]
"""A designation, a geometry, `{"orders": {...}}`, or a list of them. A name is looked up when it is used."""

_BEARING: TypeAdapter[Bearing] = TypeAdapter(Bearing)


def parse_bearing(text: str) -> Bearing:
    """A bearing from a command line, a query string or a form field: designations, or JSON."""
    text = text.strip()
    try:
        is_json = text.startswith(("{", "[", '"'))
        return _BEARING.validate_json(text) if is_json else _BEARING.validate_python(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(["bearing", *(str(each) for each in first["loc"] if each not in FORMS)])[:80]
        raise InvalidInput(
            explain(field, first),
            field=field,
            got=text[:80],
            expected='a designation, a geometry or {"orders": {...}}',
        ) from error


class Variant(NamedTuple):
    """A bearing, or one of the designs that a designation may stand for."""

    name: str | None
    orders: Orders
    extremes: tuple[Orders, Orders] | None = None
    """Where the orders are approximate: those with the smallest elements, and with the largest."""

    @property
    def parts(self) -> list[tuple[DamagedPart, float]]:
        """Those that have an order, each with it."""
        return [(part, order) for part in _PARTS if (order := getattr(self.orders, part))]

    def range_of(self, part: DamagedPart) -> tuple[float, float]:
        orders = [getattr(each, part) for each in self.extremes or (self.orders,)]
        return min(orders), max(orders)


def variants_of(bearing: Bearing) -> tuple[Variant, ...]:
    """Bearing by bearing, with a designation's likeliest design first."""
    if isinstance(bearing, list):
        return tuple(variant for each in bearing for variant in variants_of(each))
    if isinstance(bearing, str):
        return _look_up(bearing)
    return (Variant(bearing.name if isinstance(bearing, GivenOrders) else None, bearing.orders),)


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return re.sub(r"[\W_]+", "", name.upper())


def resolved(bearing: Bearing, own: Mapping[str, GivenOrders]) -> Bearing:
    """With the user's `own` orders, by `name_key`, in place of their names. An unknown name is refused."""

    def one(each: _One) -> _One:
        if isinstance(each, str):
            if own and (found := next((own[key] for key in _keys(each) if key in own), None)):
                return found
            _look_up(each)
        return each

    return list(map(one, bearing)) if isinstance(bearing, list) else one(bearing)


def _keys(name: str) -> list[str]:
    """The whole name, then without its suffixes, then without its maker too."""
    key, basic = name_key(name), basic_designation(name)
    return [key, key[: key.find(basic) + len(basic)], basic] if basic else [key]


@lru_cache(maxsize=1024)
def _look_up(name: str) -> tuple[Variant, ...]:
    words = re.split(r"[\s/]+", name.upper().replace("-", ""))
    for known, bearing in CATALOGUE.items():
        pattern = name_key(known) + r"(2?(RS|RZ|Z)[A-Z]?\d?|DDU|LL[BU]|VV)?(C[2-5M])?"
        if known in _keys(name) if known.isdigit() else any(re.fullmatch(pattern, each) for each in words):
            return (Variant(known, bearing.orders),)
    variants = []
    for elements, smallest, largest, angle in designs_of(name):
        ratios = ((smallest + largest) / 2, smallest, largest)
        middle, first, last = (_kinematics(elements, each, angle) for each in ratios)
        variants.append(Variant(basic_designation(name), middle, (first, last)))
    if not variants:
        raise InvalidInput(
            f"The bearing {name[:60]!r} is not known. The known series are {SERIES}. For any other, give its "
            "geometry or its fault orders, or add it with `bearingdx bearings import`.",
            field="bearing",
            got=name[:60],
            expected="one designation of a known series, or a name from GET /bearings",
        )
    return tuple(variants)
