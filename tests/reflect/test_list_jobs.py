from tests.calls import eventually, refused, turn
from tests.chat_endpoint import ChatEndpoint


def test_jobs_are_listed_the_latest_first_without_their_memories(api):
    assert api.ListJobs().total_size == 0
    jobs = [api.learn(turn("I live in Leeds", session=it), session_id=it) for it in "aba"]
    first = api.ListJobs(page_size=2)
    second = api.ListJobs(page_size=2, page_token=first.next_page_token)
    assert [it.id for it in (*first.jobs, *second.jobs)] == [it.id for it in jobs[::-1]]
    assert (second.next_page_token, second.total_size) == ("", 3)
    assert jobs[0].memories
    assert not second.jobs[0].memories
    assert [it.id for it in api.ListJobs(session_id="b").jobs] == [jobs[1].id]
    with refused() as refusal:
        api.ListJobs(state=99)
    assert refusal.field == "state"


def test_jobs_can_be_chosen_by_state_and_show_their_errors(own_server):
    with ChatEndpoint(hang=True, status=500) as llm:
        api = own_server("--embedder", "none", *llm.flags, "--llm-max-attempts", "1")
        job = api.Reflect(turns=[turn("I live in Leeds")]).job
        eventually(lambda: llm.requests)
        assert [it.id for it in api.ListJobs(state="JOB_STATE_RUNNING").jobs] == [job.id]
        assert not api.ListJobs(state="JOB_STATE_FAILED").jobs
        llm.release()
        (failed,) = eventually(lambda: api.ListJobs(state="JOB_STATE_FAILED").jobs)
    assert "500" in failed.error
