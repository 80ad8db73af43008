import pytest
from django.core.exceptions import ValidationError

from identities.profiles import fields
from identities.profiles.fields import flatten


def test_groups_are_flattened_under_their_innermost_names_in_order():
    given = {"基本": {"name": "张三", "age": 30}, "likes": ["tea", ["go", "围棋"]], "adult": True}
    assert list(flatten(given).items()) == [
        ("name", "张三"),
        ("age", "30"),
        ("likes", "tea, go, 围棋"),
        ("adult", "true"),
    ]


def test_empty_values_are_dropped_but_zero_is_not():
    assert flatten({"a": "", "b": None, "c": [], "d": {}, "e": "  ", "pets": 0}) == {"pets": "0"}


def test_a_name_in_two_groups_is_told_apart_by_its_group():
    assert flatten({"me": {"name": "Ann"}, "cat": {"name": "Tom"}}) == {"name": "Ann", "cat name": "Tom"}


def test_a_list_of_groups_loses_nothing():
    flat = flatten({"pets": [{"kind": "cat"}, {"kind": "dog"}, {"kind": "eel"}]})
    assert flat == {"kind": "cat", "pets kind": "dog, eel"}


def test_what_postgres_refuses_is_dropped():
    assert flatten({"na\x00me": "A\ud800nn\r\nLee"}) == {"name": "Ann\nLee"}


def nested(depth):
    return {"group": nested(depth - 1)} if depth else "deep"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({" ": "x"}, "needs a name"),
        ({"n" * (fields.MAX_NAME + 1): "x"}, "name can have at most"),
        ({"notes": "x" * (fields.MAX_VALUE + 1)}, "“Notes” is longer"),
        ({str(n): "x" for n in range(fields.MAX_FIELDS + 1)}, "200 fields"),
        ({str(n): "x" * fields.MAX_VALUE for n in range(21)}, "in all"),
        (nested(50), "nested"),
    ],
)
def test_a_refusal_names_its_cause(given, cause):
    with pytest.raises(ValidationError, match=cause):
        flatten(given)


def test_fifty_long_fields_fit():
    assert len(flatten({str(n): "字" * 2000 for n in range(50)})) == 50
