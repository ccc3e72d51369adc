from datetime import UTC, datetime
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.client.file_times import times_of
from bearingdx.core.zones import zone_named


def time_of(name, zone="UTC", time_format=None):
    return times_of([PurePath(name)], zone_named(zone), time_format)[PurePath(name)]


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%Y.%m.%d.%H.%M.%S",
            "%Y%m%d_%H%M%S.wav",
            "P-101_%Y-%m-%d_%H-%M-%S_1480rpm.csv",
            "%Y%m%d%H%M%S.npy",
        ),
        *("ch2 %Y-%m-%dT%H:%M:%S.tdms", "%Y%m%dT%H%M%SZ.csv", "%Y_%m_%d %Hh%Mm%Ss.csv", "a%d%b%Y_%H%M%S.txt"),
        *("%b %d, %Y at %I.%M.%S %p.wav", "%d-%B-%Y %H.%M.%S.mat", "%Y-%b-%d_%I-%M-%S%p_6205.csv"),
        *("%Y/%m/%d/%H%M%S.csv", "%Y-%m-%d/%H-%M-%S_DE.wav", "%Y/%m/x_%Y%m%d-%H%M%S-0100.csv"),
    ],
)
@given(st.datetimes(datetime(1995, 1, 1), datetime(2025, 1, 1)))
def test_the_usual_spellings(spelling, time):
    assert time_of(time.strftime(spelling)) == time.replace(microsecond=0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "in_utc"),
    [
        ("2024-03-01_1430.csv", "2024-03-01T13:30"),
        ("2024-07-01_1430.csv", "2024-07-01T12:30"),
        ("2024-3-1 9.05.csv", "2024-03-01T08:05"),
        ("2024-03-01_1200rpm.csv", "2024-02-29T23:00"),
        ("2024-03-01T14.csv", "2024-03-01T13:00"),
        ("20240301_143000_250.csv", "2024-03-01T13:30:00.25"),
        ("2024-03-01T14:30:00.5-05:00.csv", "2024-03-01T19:30:00.5"),
        ("20240301T143000-0500.csv", "2024-03-01T19:30"),
        ("2024-03-01_14-30-00+0530.csv", "2024-03-01T09:00"),
        ("2024-03-01_14-30_UTC.csv", "2024-03-01T14:30"),
        ("pump_1709303400.csv", "2024-03-01T14:30"),
        ("1709303400250.csv", "2024-03-01T14:30:00.25"),
        ("sn1234567890_20240301_1430.csv", "2024-03-01T13:30"),
        ("25.03.2024 14-30.csv", "2024-03-25T13:30"),
        ("03-25-2024_1430.csv", "2024-03-25T13:30"),
        ("25-03-2024_10-11-12.csv", "2024-03-25T09:11:12"),
        ("ch1_2_2024_03_01_14_30_00.csv", "2024-03-01T13:30"),
        ("20240301_143005ch1.csv", "2024-03-01T13:30:05"),
        ("copy 2025-01-02/pump_1709303400.csv", "2024-03-01T14:30"),
        ("25032024_143000.csv", "2024-03-25T13:30"),
        ("2024-03-01T14-30-00-05-00.csv", "2024-03-01T19:30"),
        ("2024-03-01T14%3A30%3A00.csv", "2024-03-01T13:30"),
        ("2024-03-01_T14-30.csv", "2024-03-01T13:30"),
        ("2024-03-01_2pm.csv", "2024-03-01T13:00"),
        ("2024-03-01_14-30_CET.csv", "2024-03-01T13:30"),
        ("03-03-2024_1430.csv", "2024-03-03T13:30"),
    ],
)
def test_a_name_is_in_the_given_zone_unless_it_has_its_own(name, in_utc):
    assert time_of(name, "Europe/Berlin") == datetime.fromisoformat(f"{in_utc}Z")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("01-02-2024_1430.csv", "the day or the month may come first"),
        ("01022024_143000.csv", "the day or the month may come first"),
        ("240301_143000.csv", "the year, the day or the month may come first"),
        ("01-02-24 14-30.csv", "the year, the day or the month may come first"),
        ("20240301_1400_to_20240301_1500.csv", "2 different times"),
        ("2024-03-01_2024-03-02.csv", "2 different times"),
        ("SN20190405_2024-03-01_14-30.csv", "2 different times"),
        ("2024-03-01_pump_143000.csv", "stands apart from the date"),
        ("2024-02-30_1430.csv", "not a valid time"),
        ("2024-03-01_25-00.csv", "not a valid time"),
        ("2024-10-27_02-30.csv", "came twice"),
        ("2024-03-31_02-30.csv", "was skipped"),
        ("2099-01-01_0000.csv", "in the future"),
        ("acc_00017.csv", "holds no time"),
    ],
)
def test_an_ambiguous_name_is_refused_with_the_cause(name, cause):
    assert cause in str(time_of(name, "Europe/Berlin"))


def test_one_name_settles_the_order_of_day_and_month_for_its_kind_only():
    names = [
        "a_01-02-2024.csv",
        "a_13-02-2024.csv",
        "b_01-02-2024.csv",
        "b_02-13-2024.csv",
        "c_01-02-2024.csv",
    ]
    a, _, b, _, c = times_of(list(map(PurePath, names)), UTC).values()
    assert (a.month, b.month, "may come first" in str(c)) == (2, 1, True)


def test_a_format_settles_the_rest():
    assert time_of("p7_010224-1430.csv", time_format="%d%m%y-%H%M") == datetime(
        2024, 2, 1, 14, 30, tzinfo=UTC
    )
    apart = time_of("2024-02-01/p7_1430.csv", time_format="%Y-%m-%d/*_%H%M")
    assert apart == datetime(2024, 2, 1, 14, 30, tzinfo=UTC)
    assert "no time in the form" in str(time_of("p7.csv", time_format="%d%m%y%Q"))


def test_another_zones_name_is_not_taken_for_local_time():
    path = PurePath(
        f"2024-03-01_14-30_{'EST' if datetime(2024, 3, 1).astimezone().tzname() == 'JST' else 'JST'}"
    )
    assert "Give --zone" in str(times_of([path])[path])
