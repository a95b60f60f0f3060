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


def test_a_plain_measurement_has_no_verdict_but_shows_a_fault():
    plain = Figure("it", 3, "ms")
    assert (plain.measured_text, plain.target_text, plain.verdict) == ("3 ms", "", "")
    assert Figure("it", 3, "ms", fault="2 UNAVAILABLE").verdict == "unsound: 2 UNAVAILABLE"


def test_a_near_miss_is_not_rounded_to_its_target():
    assert Figure("it", 3.002, "×", at_most=3).measured_text == "3.002×"
    assert Figure("it", 2.5432, "×", at_most=3).measured_text == "2.54×"
