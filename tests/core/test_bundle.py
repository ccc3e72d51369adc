import pytest

from bearingdx.core.bundle import FaultClass, class_named
from bearingdx.core.errors import InvalidInput


def test_a_part_that_several_classes_have_is_answered_with_those_classes():
    classes = [FaultClass(label=label, part=label[:5]) for label in ("inner", "outer-small", "outer-large")]
    assert class_named(classes, "Inner") == classes[0]
    with pytest.raises(InvalidInput, match="Several classes") as refusal:
        class_named(classes, "outer")
    assert refusal.value.expected == ["outer-small", "outer-large"]
