import pytest

from rearview.v1.memory_service_pb2 import OUTCOME_BELOW_THRESHOLD, OUTCOME_STORED

_CHORE = {"experience": {"problem": "Rename the folder", "solution": "Renamed it"}}
_HARD = {
    "experience": {
        "problem": "The export job crashes",
        "solution": "The cause was a file in GBK. Set the encoding for each supplier",
        "pitfalls": ["Upgrading pandas made no difference"],
    }
}


def test_a_judged_experience_is_kept_only_at_the_threshold_and_told_why_not(api):
    chore, hard, note = api.Write(
        memories=[_CHORE, _HARD, {"text": "ok", "importance": 0.1}], judge_experiences=True
    ).results
    assert chore.outcome == OUTCOME_BELOW_THRESHOLD
    assert "dead ends none" in chore.reason
    assert "experience_threshold is 0.6" in chore.reason
    assert hard.outcome == note.outcome == OUTCOME_STORED


@pytest.mark.parametrize("fields", [{}, {"judge_experiences": True, "force": True}])
def test_it_is_kept_unjudged_or_by_force(api, fields):
    assert api.Write(memories=[_CHORE], **fields).results[0].outcome == OUTCOME_STORED


def test_the_namespace_sets_the_threshold(api):
    api.ConfigureNamespace(settings={"experience_threshold": 0.1})
    assert api.write(_CHORE, judge_experiences=True) != [""]
