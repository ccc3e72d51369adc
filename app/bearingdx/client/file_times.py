"""The time at which a file was recorded, from its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import PurePath
from urllib.parse import unquote

from bearingdx.core.errors import InvalidInput
from bearingdx.core.zones import zone_named

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)"
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_MARK = "[-_./ ]"
_DATES = (
    rf"{_YEAR}(?P<mark>{_MARK})(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
    rf"{_YEAR}{_MARK}?(?P<month>0\d|1[0-2]){_MARK}?(?P<day>[0-3]\d)",
    rf"{_YEAR}{_MARK}?{_NAME}{_MARK}?(?P<day>\d\d?)(?!\d)",
    rf"(?P<day>\d\d?){_MARK}?{_NAME}{_MARK}?{_YEAR}",
    rf"(?<![a-z]){_NAME}{_MARK}?(?P<day>\d\d?),?{_MARK}{_YEAR}",
    rf"(?P<first>\d\d?)(?P<mark>{_MARK})(?P<second>\d\d?)(?P=mark){_YEAR}",
    rf"(?P<first>[0-3]\d)(?P<second>[0-3]\d){_YEAR}",
)
_SECONDS = r"[-_.:m ]?(?P<s>\d\d)(?P<fraction>[.,]\d{1,9}|[-_]?\d{3}(?:\d{3})?)?"
_CLOCK = r"(?!(?:19|20)\d\d[-_.]\d\d[-_.]\d\d)"  # That is a second date.
_CLOCK += rf"(?P<h>\d\d|\d(?=\D))(?:[-_.:h ]?(?P<m>\d\d)(?:{_SECONDS}s?)?|h(?![a-z])|(?<=t\d\d)|(?=[ap]m))"
_HALF = r"[-_ ]?(?P<half>[ap])m(?![a-z])"
_ZONE = r"[-_ ]?(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?|z(?![a-z])|\+\d\d(?:[-_:]?\d\d)?"
_ZONE += r"|-[01]\d[-_:]?(?:00|30|45)"
_ZONE_NAME = re.compile(r"\d[-_ ]?((?:[ecmp]|a[ecwk]|nz)[sd]t|[ce]es?t|mes?z|[bijk]st)(?![a-z])")
_JOINT = r"(?P<joint>[-_ ]?t|[-_./ ,@]{0,3}(?:at )?)"
_TIME = rf"(?:{_JOINT}{_CLOCK}(?:{_HALF})?(?P<zone>{_ZONE})?(?!\d|[_ ]?(?:rpm|k?hz)))?(?!\d)"
_SPELLINGS = [re.compile(rf"(?<!\d){date}{_TIME}") for date in _DATES]
_UNIX = re.compile(r"(?<![\d.])(1\d{9})(?:\.?(\d{3}|\d{6}|\d{9}))?(?!\d)")
_STRAY_TIME = re.compile(r"(?<!\d)([01]\d|2[0-3])([-_.:]?[0-5]\d[-_.:]?|:)[0-5]\d(?!\d)")
_SHORT_YEAR = re.compile(r"(?<!\d)(\d\d[-_.]?){2}\d\d[-_t ]?\d\d[-_.:]?\d\d")
_DIRECTIVES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "z": r"(?:Z|[-+][\d:]{4,5})"}
_DIRECTIVES |= dict.fromkeys("ymdHIMS", r"\d\d|\d(?!\d)") | dict.fromkeys("aAbBp", r"[^\W\d_]+")
_REMEDY = "Give --time-format, such as '%d-%m-%y_*_%H%M'."


def times_of(
    paths: Sequence[PurePath], zone: tzinfo | None = None, time_format: str | None = None
) -> dict[PurePath, datetime | InvalidInput]:
    """Each file's time, or why it has none. Where a name has no date, its folders are read with it.

    A time with no zone of its own is in `zone`, or else in this computer's. `time_format` is strptime's,
    with `*` for any text.
    """
    found = {path: [] if time_format else _spelled(path) for path in paths}
    # A logger keeps to one order of day and month, so one name such as 13-02 settles all of its form.
    day_first: dict[str, set[bool]] = defaultdict(set)
    for path, matches in found.items():
        for match in (each for each in matches if "first" in each.re.groupindex):
            if max(int(match["first"]), int(match["second"])) > 12:
                day_first[_form(path)].add(int(match["first"]) > 12)
    times: dict[PurePath, datetime | InvalidInput] = {}
    for path, matches in found.items():
        try:
            _check_no_stray_time(matches)
            read = {_time(each, day_first[_form(path)]) for each in matches}
            time = _placed(_formatted(path, time_format) if time_format else _only(path, read), zone)
            named = None if zone else _ZONE_NAME.search(path.name.casefold())
            if named and named[1].upper() != time.astimezone().tzname():
                raise InvalidInput(
                    f"Its name has {named[1].upper()}, which is not this computer's zone. Give --zone."
                )
            times[path] = time
        except InvalidInput as error:
            times[path] = error
    return times


def _spelled(path: PurePath) -> list[re.Match[str]]:
    """Of readings that overlap the longest wins: 25-03-2024_10-11-12 also holds 2024_10-11."""
    for text in (path.name, path.as_posix()):
        found = [match for spelling in _SPELLINGS for match in spelling.finditer(unquote(text).casefold())]
        if found or _UNIX.search(text):
            break
    matches: list[re.Match[str]] = []
    for match in sorted(found, key=lambda match: (-len(match[0]), match.start())):
        if all(match.end() <= other.start() or other.end() <= match.start() for other in matches):
            matches.append(match)
    return matches


def _form(path: PurePath) -> str:
    return re.sub(r"\d+", "0", path.as_posix())


def _check_no_stray_time(matches: list[re.Match[str]]) -> None:
    if matches and not any(each["h"] for each in matches):
        rest = re.sub("|".join(re.escape(each[0]) for each in matches), " ", matches[0].string)
        if stray := _STRAY_TIME.search(rest):
            raise InvalidInput(
                f"{stray[0]!r} stands apart from the date, and may or may not be its time. {_REMEDY}"
            )


def _time(match: re.Match[str], day_first: set[bool]) -> datetime:
    part = defaultdict(str, match.groupdict(""))
    day, month = int(part["day"] or 0), int(part["month"] or 0)
    if part["name"]:
        month = _MONTHS.index(part["name"]) + 1
    if part["first"]:
        day, month = int(part["first"]), int(part["second"])
        if day != month and max(day, month) <= 12 and len(day_first) != 1:
            raise InvalidInput(f"In {match[0]!r}, the day or the month may come first. {_REMEDY}")
        if month > 12 or (day <= 12 and day_first == {False}):
            day, month = month, day
    hour = int(part["h"] or 0)
    hour = hour % 12 + 12 * (part["half"] == "p") if part["half"] and hour <= 12 else hour
    microsecond = int(part["fraction"].lstrip("-_.,").ljust(6, "0")[:6])
    # After 20240301-143000, -0100 may as well number the file.
    is_number = re.fullmatch(r"-[-_\d]+", part["zone"]) and not part["joint"].endswith("t")
    zone = (
        zone_named(re.sub(r"^[-_ ](?=[a-z])", "", part["zone"])) if part["zone"] and not is_number else None
    )
    try:
        return datetime(
            int(part["year"]), month, day, hour, int(part["m"] or 0), int(part["s"] or 0), microsecond, zone
        )
    except ValueError as error:
        raise InvalidInput(f"{match[0]!r} is not a valid time: {error}. {_REMEDY}") from None


def _only(path: PurePath, times: set[datetime]) -> datetime:
    """Unix time counts only in a name with no date, since a serial number may look like it."""
    times = times or {
        datetime.fromtimestamp(float(f"{seconds}.{fraction}0"), UTC)
        for seconds, fraction in _UNIX.findall(path.name)
    }
    if len(times) == 1:
        return times.pop()
    if times:
        raise InvalidInput(f"Its name holds {len(times)} different times, so it is ambiguous. {_REMEDY}")
    if short := _SHORT_YEAR.search(path.name.casefold()):
        raise InvalidInput(f"In {short[0]!r}, the year, the day or the month may come first. {_REMEDY}")
    raise InvalidInput(f"Its name holds no time in a known form, such as 2025-03-01_14-30-00. {_REMEDY}")


def _formatted(path: PurePath, time_format: str) -> datetime:
    pattern = re.escape(time_format).replace(r"\*", ".*?")
    pattern = re.sub("%(.)", lambda directive: f"({_DIRECTIVES.get(directive[1], '%')})", pattern)
    text = path.as_posix() if "/" in time_format else path.name
    for match in re.finditer(rf"(?<!\d)(?={pattern}(?!\d))", text):
        with suppress(ValueError, re.error):
            return datetime.strptime(" ".join(match.groups()), " ".join(re.findall("%.", time_format)))
    raise InvalidInput(f"Its name holds no time in the form {time_format!r}.")


def _placed(time: datetime, zone: tzinfo | None) -> datetime:
    if time.year <= 1970:
        raise InvalidInput(f"Its time is in {time.year}. Check the logger's clock, or --time-format.")
    early, late = (time.replace(tzinfo=time.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1))
    if early != late:
        fate = "came twice" if early < late else "was skipped"
        raise InvalidInput(
            f"{time} is ambiguous: it {fate} when the clocks changed. "
            "Load it with the offset that the logger kept, such as --zone +01:00."
        )
    if early > datetime.now(UTC).timestamp() + 300:
        raise InvalidInput(f"Its time, {time}, is in the future. Check the logger's clock, or give --zone.")
    return datetime.fromtimestamp(early, UTC)
