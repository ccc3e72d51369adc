"""A CSV of bearings and their fault orders, as makers' calculators and analysts' spreadsheets give them."""

from dataclasses import replace
from typing import BinaryIO

from pydantic import ValidationError

from bearingdx.core.bearing import GivenOrders, name_key
from bearingdx.core.errors import InvalidInput
from bearingdx.core.validation import explain
from bearingdx.readers.text.sheets import Row, read_sheet, refusal

MAX_BEARINGS_BYTES = 2**21

_ORDERS = ("inner", "outer", "ball", "cage", "bsf")
_ALIASES = {
    **dict.fromkeys(("designation", "bearing"), "name"),
    **dict.fromkeys(("manufacturer", "brand"), "maker"),
    "BPFI": "inner",
    "BPFO": "outer",
    "2xBSF": "ball",
    "FTF": "cage",
}


def read_bearings(file: BinaryIO) -> list[GivenOrders]:
    """Every row is checked, and the refusal names the bad lines."""
    rows = read_sheet(file, ("name", "maker", *_ORDERS), required=("name",), aliases=_ALIASES).rows
    if not rows:
        raise InvalidInput("The file lists no bearings.", field="file")
    found: dict[str, tuple[int, GivenOrders]] = {}
    faults = {}
    for row in rows:
        try:
            bearing = _bearing(row)
            line, first = found.setdefault(name_key(str(bearing.name)), (row.line, bearing))
            if first.orders != bearing.orders:
                raise InvalidInput(f"{bearing.name} has other orders on line {line}.")
        except InvalidInput as error:
            faults[row.line] = f"Line {row.line}: {error}"
    if faults:
        raise refusal(faults)
    return [bearing for _, bearing in found.values()]


def _bearing(row: Row) -> GivenOrders:
    row.check_key("name")
    name, maker = row.name("name") or "", row.cells.get("maker", "")
    # An order is never in the thousands, so a comma or a point in it is its decimal mark.
    orders = {
        column: replace(row, decimal="," if "," in row.cells.get(column, "") else ".").number(column)
        for column in _ORDERS
    }
    inner, outer, spin = orders["inner"], orders["outer"], orders.pop("bsf")
    if inner and outer and inner < outer:
        raise InvalidInput(f"inner is {inner:g} and outer {outer:g}, but inner is the larger. Swap them.")
    if spin and not orders["ball"]:
        orders["ball"] = spin if inner and outer and _is_doubled(spin, inner, outer) else 2 * spin
    named = name if name_key(name).startswith(name_key(maker)) else f"{maker} {name}"
    try:
        return GivenOrders.model_validate({"name": named, "orders": orders})
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(explain(str(first["loc"][-1]), first)) from error


def _is_doubled(spin: float, inner: float, outer: float) -> bool:
    """Some tables print twice the spin as BSF. The races fix that at the cosine of the contact angle times
    4 inner outer / (inner^2 - outer^2), and the spin itself at half of it or less."""
    return spin * (inner**2 - outer**2) > 0.6 * 4 * inner * outer
