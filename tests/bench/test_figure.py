import pytest

from rearview_server.bench.targets.figure import Figure


@pytest.mark.parametrize(
    ("measured", "terms", "met"),
    [
        (3, {"at_most": 3}, True),
        (3.1, {"at_most": 3}, False),
        (0.95, {"at_least": 0.95}, True),
        (0.94, {"at_least": 0.95}, False),
        (None, {"at_most": 3}, False),
        (1, {"at_most": 3, "fault": "2 UNAVAILABLE"}, False),
    ],
)
def test_a_target_is_met_only_by_a_sound_figure_within_it(measured, terms, met):
    assert Figure("it", measured, "×", **terms).met is met


def test_a_near_miss_is_not_rounded_to_its_target():
    assert Figure("it", 3.002, "×", at_most=3).measured_text == "3.002×"
    assert Figure("it", 2.5432, "×", at_most=3).measured_text == "2.54×"
