"""What the names, units and header lines of a file say."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.columns import Stated
from bearingdx.readers.limits import bad_file
from bearingdx.readers.rates import Step
from bearingdx.readers.text.tables import GROUPED

RATE = r"(?:(?:sampl(?:e|ing)|scan|acq(?:uisition)?|(?:output[ _]?)?data)[ _-]?rate"
RATE += r"|sampl(?:e|ing)[ _-]?freq(?:uency)?|samples[ _]per[ _]sec(?:ond)?|abtast(?:rate|frequenz)"
RATE += r"|f_?s|sr|srate|sfreq|odr)"
STEP = r"(?:tinterval|sampl(?:e|ing)[ _-]?(?:interval|period)|delta[ _]?[tx]|dt|time[ _]?step|hresolution"
STEP += r"|(?:x|time|wf)?[ _]?incr(?:ement)?|[tx]_?inc)"
RPM = r"(?:(?:motor|shaft)[ _]?)?(?:speed[ _(\[]*)?rpm"

TIME = re.compile(
    r"\b(t|ts|times?|timestamps?|datetime|elapsed|epoch|zeit|zeitstempel|temps|tiempo|tempo|tijd|czas|ticks?"
    r"|(milli|micro|nano)?seconds?|[munμ]?secs?|[munμ]s|millis|micros|nanos)\b|时间|時間|время"
)
TIME_FIELD = re.compile(
    r"\b(years?|months?|days?|hh?|hours?|stunde|mm?|mins?|minutes?|ss?|secs?|se[ck][ou]nd[es]?)$"
)
"""One column of a clock that is split over several."""
COUNTER = re.compile(r"\b(seq|sequence|packet|pkt|frame|block|index|idx|count(er)?|cnt|sample|row)\b")
FREQUENCY = re.compile(r"\b(f|fr[eé][qc]\w*|k?hz|hertz|bin|cpm|orders?|ordnung)\b|频率|周波数|частота")
ANGLE = re.compile(r"\b(revs?|revolutions?|angle|deg|degrees|rad)\b")
TACHOMETER = re.compile(r"\b(tach|key ?phasor)|^((shaft|motor) +)?(speed|drehzahl|rpm)( *[(\[].{1,5})?$")
TAG = re.compile(r"(tag|sensor|channel|signal|axis|point|device)( ?(name|id))?|name")
"""A column that says which sensor each row is of."""
UNIT = re.compile(
    r"[mµμunk]?([sv]|g|g'?s|gn|pa|n|hz)|(milli)?(secs?|seconds?|volts?)|min|rpm|cpm|counts?|lsb|ips|mils?|db\w{0,2}"
    r"|[mµμu]m|\w{1,4}/(s|sec|min)(\^?2|²|/s)?",
    re.IGNORECASE,
)

_TIME_UNITS = {
    1.0: "s sec secs second seconds sekunde sekunden",
    1e-3: "ms msec msecs millis millisecond milliseconds millisekunde",
    1e-6: "us μs usec usecs μsec μsecs micros microsecond microseconds mikrosekunde",
    1e-9: "ns nsec nsecs nanos nanosecond nanoseconds",
    60.0: "min minute minutes",
}
_TICKS_S = {name: tick_s for tick_s, names in _TIME_UNITS.items() for name in names.split()}
_IN_BRACKETS = re.compile(r"[(\[]\s*(?:(?:±|\+/?-)?[1-9]\d* ?(?=g\b))?([^()\[\]]{1,24}?)\s*[)\]]$")
_SUFFIX = re.compile(r"[_ ](g|mg|ips|(?:m|mm|in)(?:/|_|_per_|p)s(?:\^?[2²])?)$")
_PREFIXES = {"": 1, "k": 1e3, "m": 1e6}
_RATE_UNITS = {
    p + unit: hz for p, hz in _PREFIXES.items() for unit in ("hz", "s/s", "sa/s", "sps", "samples/s")
} | {"": 1, "k": 1e3}
_UNIT_LINE = re.compile(
    r'[#% "]*(y|x|vertical|horizontal|engineering|data|)[ _-]?(?:axis )?units?[\s:=;,"]+([^\t;,"]+?)[\s;,"]*',
    re.IGNORECASE,
)
_STUDIED_CHARACTERS = 1000


def words(*labels: str | None) -> str:
    """In lower case, with spaces for digits, underscores and the joints of camelCase, but for `mSec`."""
    joined = re.sub(r"[_\d]", " ", " ".join(filter(None, labels)))
    return re.sub(r"(?<=[a-z])(?<!\b[mun])(?=[A-Z][a-z])", " ", joined).casefold().strip()


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def unit_in(name: str) -> str | None:
    """The unit that ends a heading, as in `x (m/s^2)` or `x_g`. In `x (100g)` the number is the range."""
    if found := _SUFFIX.search(name):
        return re.sub("_per_|_|(?<!i)p", "/", found[1])
    found = _IN_BRACKETS.search(name)
    return found[1] if found and _is_unit(found[1]) else None


def _is_unit(text: str) -> bool:
    return bool(UNIT.fullmatch(text.strip().partition(" ")[0]))


def tick_s(*labels: str | None) -> float | None:
    """The seconds in the unit of time that the first label to name one names."""
    said = (word for label in labels for word in re.findall(r"(?<![\w/])\w+", words(label)))
    return next((_TICKS_S[word] for word in said if word in _TICKS_S), None)


def axis_tick_s(label: str | None) -> float | None:
    """For formats that label a record's axis: the seconds in its unit, or None where it counts samples."""
    said = words(label)
    if seconds := tick_s(label):
        return seconds
    if said in ("", "none", "x", "x axis", "abscissa") or TIME.search(said):
        return 1.0
    if said.startswith(("sample", "point", "index")):
        return None
    raise not_in_time(label or "")


def not_in_time(axis: str) -> InvalidInput:
    if FREQUENCY.search(words(axis)):
        return is_a_spectrum(f"its axis is {axis[:80]!r}")
    return bad_file(f"The file's axis is {axis[:80]!r}, not time. Export the time waveform.")


def is_a_spectrum(because: str) -> InvalidInput:
    return bad_file(f"The file holds a spectrum, not a time waveform: {because}. Export the time waveform.")


def check_one_tag(name: str, cells: Iterable[object]) -> None:
    """Historians can export several sensors in one column, which would pass for one signal."""
    tags = sorted({str(each)[:40] for each in cells} - {"", "None"})
    if len(tags) > 1 and TAG.fullmatch(words(name)):
        raise bad_file(
            f"Column {name[:80]!r} shows that the rows are of several sensors, such as {tags[0]!r} and "
            f"{tags[1]!r}. Export one column for each sensor."
        )


def stated_in(lines: Sequence[str]) -> Stated:
    """From lines such as `Sample rate: 25.6 kHz`, `Sample rate (Hz);25600`, `dt_ms = 0.04` and `Unit: g`."""
    units = set()
    for found in filter(None, (_UNIT_LINE.fullmatch(line[:_STUDIED_CHARACTERS]) for line in lines)):
        if found[1].lower() in ("x", "horizontal"):
            if FREQUENCY.search(words(found[2])):
                raise not_in_time(found[2])
        elif _is_unit(found[2]) and not tick_s(found[2]):
            units.add(found[2])
    # A bare "rate" is the shaft's in some data sets.
    bare_hz = tuple(hz for hz in _values(lines, "rate", _RATE_UNITS) if hz >= 1000)
    rates_hz, steps_s = _values(lines, RATE, _RATE_UNITS) or bare_hz, _values(lines, STEP, _TICKS_S)
    bare_steps = _values(lines, STEP, {"": 1})
    speeds = _values(lines, RPM, {"": 1, "rpm": 1}) or _values(lines, "speed", {"rpm": 1, "hz": 60})
    step = None
    if len(rates_hz) == 1:
        step = Step.of_rate("its header", rates_hz[0])
    elif len(steps := steps_s or bare_steps) == 1:
        step = Step(f"its stated increment of {steps[0]:g}", steps[0], 1.0 if steps_s else None)
    rpm, unit = speeds[0] if len(speeds) == 1 else None, units.pop() if len(units) == 1 else None
    return Stated(step, rpm, unit, rates_hz * (len(rates_hz) > 1))


def _values(lines: Sequence[str], key: str, units: Mapping[str, float]) -> tuple[float, ...]:
    """What all the lines that give `key` in one of `units` may mean; where they differ, what any may."""
    pattern = re.compile(
        rf"(?:^|[#%;,|\t])[ \"]*+{key}(?: per channel)?[ _(\[,;\t]*([a-zμ/]*)[\s:=;,|\")\]]+"
        r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?![.,' ]?\d)[ \t;,\"]*([^\W\d]+(?:/s)?)?"
    )
    meanings = []
    for line in lines:
        found = pattern.search(line[:_STUDIED_CHARACTERS].casefold())
        if found and (unit := found[1] or found[3] or "") in units:
            # 12,000 Hz and 12.000 Hz may be thousands, but 25.600 kHz is not.
            marks = (".", "") if GROUPED.fullmatch(found[2]) and units[unit] == 1 else (".",)
            meanings.append({float(re.sub("[.,]", mark, found[2])) * units[unit] for mark in marks})
    return tuple(sorted(set.intersection(*meanings) or set.union(*meanings))) if meanings else ()
