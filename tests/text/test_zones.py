from datetime import datetime, timedelta

import pytest

from rearview_server.text.zones import parse_time_zone


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("", 0),
        ("UTC", 0),
        ("Z", 0),
        ("Asia/Shanghai", 8),
        ("america/new_york", -4),
        ("+08:00", 8),
        ("-0530", -5.5),
        ("UTC+8", 8),
        ("GMT-3", -3),
    ],
)
def test_names_and_offsets_give_the_local_time(name: str, hours: float) -> None:
    summer = datetime(2024, 7, 1, tzinfo=parse_time_zone(name))
    assert summer.utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize(
    "name",
    ["Mars/Base", "Asia", "../UTC", "/UTC", "zone.tab", "UTC\0", "\ud800", "+25:00", "+08:60", "8"],
    ids=ascii,
)
def test_anything_else_is_refused_with_examples(name: str) -> None:
    with pytest.raises(ValueError, match=r"unknown time zone .*Asia/Shanghai"):
        parse_time_zone(name)


def test_a_long_name_is_not_echoed_whole() -> None:
    with pytest.raises(ValueError) as refusal:
        parse_time_zone("x" * 10_000)
    assert len(str(refusal.value)) < 300
