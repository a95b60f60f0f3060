import pytest

from rearview.v1.memory_pb2 import KIND_EXPERIENCE
from tests.calls import refused, turn


def task(*steps, session="task"):
    roles = {"u": "ROLE_USER", "a": "ROLE_ASSISTANT", "t": "ROLE_TOOL"}
    return [turn(text, session=session, role=roles[who]) for who, text in steps]


HARD = [
    ("u", "Uploads to the media bucket keep failing with 403 errors since this morning."),
    ("a", "I'll rotate the access key first."),
    ("t", "PutObject failed: 403 RequestTimeTooSkewed"),
    ("a", "Rotating the key didn't help. Let me check the clock on the host."),
    ("t", "System clock synchronized: no. Offset: +17 min"),
    ("a", "The root cause is that chronyd was stopped, so the clock drifted. I restarted chronyd."),
    ("t", "PutObject succeeded: 200 OK"),
    ("u", "Uploads work now, thanks."),
]
EASY = [
    ("u", "Please rename notes.txt to todo.txt."),
    ("a", "mv notes.txt todo.txt"),
    ("t", "exit code 0"),
    ("a", "Done, the file is renamed."),
]


def experiences(api):
    return api.listed(filter={"kinds": ["KIND_EXPERIENCE"]})


def test_a_hard_task_is_kept_once_with_its_parts_and_its_turns(api):
    api.ConfigureNamespace(settings={"tag_vocabulary": [{"tag": "ntp", "synonyms": ["chronyd"]}]})
    job = api.learn(*task(*HARD))
    (memory,) = experiences(api)
    assert memory in job.memories
    parts = memory.experience
    assert "403" in parts.problem
    assert "chronyd" in parts.solution
    assert any("key" in pitfall for pitfall in parts.pitfalls)
    assert (memory.importance >= 0.6, "ntp" in memory.tags) == (True, True)
    assert api.Get(id=memory.id, include_sources=True).sources[0].text == HARD[0][1]
    assert api.learn(force=True).state == job.state
    assert experiences(api) == [memory]


def test_an_easy_task_is_kept_only_by_force_and_the_reply_says_why(api):
    (passed_over,) = api.learn(*task(*EASY)).passed_over
    assert experiences(api) == []
    assert 0 < passed_over.importance < 0.6
    assert "below 0.6" in passed_over.reason
    assert api.learn().passed_over == [passed_over]
    assert [it.kind for it in api.learn(force=True).memories] == [KIND_EXPERIENCE]


def test_force_makes_no_experience_of_a_chat_and_says_so(api):
    job = api.learn(*task(("u", "I like tea."), ("a", "Good to know.")), force=True)
    assert (experiences(api), ["no task" in it.reason for it in job.passed_over]) == ([], [True])


def test_the_threshold_is_a_setting(api):
    api.ConfigureNamespace(settings={"experience_threshold": 0})
    api.learn(*task(*EASY))
    assert len(experiences(api)) == 1


def test_a_task_is_kept_when_it_is_solved_and_not_before(api):
    assert "solved" in api.learn(*task(*HARD[:4])).passed_over[0].reason
    api.learn(*task(*HARD[4:]))
    assert [len(it.source_ids) > 4 for it in experiences(api)] == [True]


def test_a_fix_that_did_not_hold_is_put_away(api):
    api.learn(*task(*HARD))
    api.learn(*task(("u", "Spoke too soon, the uploads are failing again.")))
    assert experiences(api) == []
    assert len(api.texts(kinds=["KIND_EXPERIENCE"], include_archived=True)) == 1


def test_the_same_lesson_from_another_session_is_more_evidence(api):
    api.learn(*task(*HARD), *task(*HARD, session="again"))
    api.learn(force=True)
    assert [it.evidence_count for it in experiences(api)] == [2]


def test_a_deleted_experience_stays_deleted(api):
    api.learn(*task(*HARD))
    api.Delete(ids=[experiences(api)[0].id])
    assert "deleted" in api.learn().passed_over[0].reason
    assert experiences(api) == []


@pytest.mark.parametrize(
    ("problem", "solution"), [("Disk full", "Prune logs"), ("磁盘满了", "清理日志")]
)
def test_a_caller_can_commit_one_by_its_parts_alone(api, problem, solution):
    (memory_id,) = api.write({"experience": {"problem": problem, "solution": solution}})
    memory = api.memory(memory_id)
    assert (memory.kind, memory.importance > 0) == (KIND_EXPERIENCE, True)
    assert problem in memory.text
    change = {"id": memory_id, "experience": {"solution": "Add a disk"}}
    text = api.Update(memory=change, update_mask="experience.solution").memory.text
    assert ("Add a disk" in text, solution in text) == (True, False)
    with refused() as refusal:
        api.write({"experience": {"problem": problem}})
    assert refusal.field == "memories[0].text"
