import pytest

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.channels import channels_of, choose
from bearingdx.readers.columns import Column


def chosen(names, wanted):
    return choose(channels_of([Column(name, None) for name in names]), wanted).name


@pytest.mark.parametrize(
    ("names", "wanted", "name"),
    [
        (["x", "X"], "X", "X"),
        (["acc", "acc x"], "ACC", "acc"),
        (["X173_DE_time", "order"], "de", "X173_DE_time"),
        (["horizontal", "vertical"], "vert", "vertical"),
        (["a", "b (g)"], "1", "b (g)"),
        (["1", "2"], "1", "1"),
        (["ch0", "ch1"], "1", "ch1"),
        (["only"], " ", "only"),
    ],
)
def test_the_strictest_rule_that_finds_one_wins(names, wanted, name):
    assert chosen(names, wanted) == name


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["X098_DE_time", "X099_DE_time"], "DE"),
        (["ch1", "ch2"], "1"),
        (["a", "a"], "a"),
        (["X173_DE_time"], "3"),
        (["a", "b"], "-1"),
        (["a", "b"], ".*"),
    ],
)
def test_doubt_lists_the_choices(names, wanted):
    with pytest.raises(InvalidInput) as refusal:
        chosen(names, wanted)
    assert all(f"{number} = {name!r}" in str(refusal.value) for number, name in enumerate(names))
