import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from rearview.v1.memory_pb2 import KIND_FACT, STATE_SUPERSEDED
from rearview.v1.watch_pb2 import (
    CHANGE_TYPE_DELETED,
    CHANGE_TYPE_NAMESPACE_CONFIGURED,
    CHANGE_TYPE_NAMESPACE_DELETED,
)
from tests.calls import Calls, eventually, fact, refused, turn


def note(memory_id, text=None, **fields):
    return {"id": memory_id, "text": text or f"note {memory_id}", "vector": [1, 0], **fields}


def test_each_sort_of_change_arrives_in_order(api):
    watcher = api.watch()
    assert (watcher.start.revision, list(watcher.start.changes)) == (0, [])
    api.write(note("a"), note("b"))
    api.Update(memory={"id": "a", "text": "改了"})
    api.Feedback(id="b", helpful=True)
    api.Delete(ids=["b"])
    api.ConfigureNamespace(settings={"time_zone": "Asia/Shanghai"})
    assert watcher.told(6) == [
        ("created", "a"),
        ("created", "b"),
        ("updated", "a"),
        ("updated", "b"),
        ("deleted", "b"),
        ("namespace_configured", ""),
    ]


def test_watching_creates_no_namespace(api):
    api.watch()
    with refused("NOT_FOUND"):
        api.info()


def test_it_starts_from_now_unless_given_a_revision(api):
    api.write(note("a"))
    api.write(note("b"))
    now, first, second = api.watch(), api.watch(after_revision=0), api.watch(after_revision=1)
    api.write(note("c"))
    assert (now.start.revision, first.start.revision, second.start.revision) == (2, 0, 1)
    assert [it.id for it in now.take(1)] == ["c"]
    assert [it.id for it in second.take(2)] == ["b", "c"]
    assert [(it.id, it.revision) for it in first.take(3)] == [("a", 1), ("b", 2), ("c", 3)]


def test_a_change_holds_the_version_that_it_made(api):
    api.write(note("a", "one", metadata={"城市": "杭州"}))
    api.write(note("a", "two"))
    first, second = api.watch(after_revision=0).take(2)
    assert (first.version, first.memory.text, first.memory.metadata["城市"]) == (1, "one", "杭州")
    assert (second.version, second.memory) == (2, api.memory("a"))
    assert second.change_time == second.memory.update_time


def test_deleted_text_is_never_sent(api):
    api.write(note("a", "secret"))
    api.write(note("a", "another secret"))
    api.Delete(ids=["a"])
    api.write(note("a", "harmless"))
    changes = api.watch(after_revision=0).take(4)
    assert [it.memory.text for it in changes] == ["", "", "", "harmless"]
    assert [it.HasField("memory") for it in changes] == [False, False, False, True]


def test_what_reflect_learns_and_supersedes_is_sent(api):
    api.write(fact("user", "residence", "Oslo", "2020-01-01", id="old"))
    watcher = api.watch(kinds=["KIND_FACT"])
    api.learn(turn("I moved to Berlin."))
    changes = {it.memory.claim.value: it for it in watcher.take(2)}
    assert changes["Oslo"].memory.state == STATE_SUPERSEDED
    assert changes["Berlin"].kind == KIND_FACT


def test_a_memory_that_leaves_a_watched_kind_is_sent(api):
    watcher = api.watch(kinds=["KIND_CORE"])
    api.write(note("other"), note("rule", kind="KIND_CORE"))
    api.Update(memory={"id": "rule", "kind": "KIND_NOTE"})
    api.Delete(ids=["rule"])
    api.ConfigureNamespace(settings={"time_zone": "Asia/Tokyo"})
    assert watcher.told(3) == [
        ("created", "rule"),
        ("updated", "rule"),
        ("namespace_configured", ""),
    ]


def test_no_change_crosses_namespaces(api):
    watcher = api.watch()
    api.write(note("theirs"), namespace=api.namespace + "0")
    api.write(note("ours"))
    assert watcher.told(1) == [("created", "ours")]


def test_a_large_revision_is_spread_over_messages_that_a_stock_client_reads(api):
    api.write(*(note(str(n), metadata={"padding": "长" * 3000}) for n in range(600)))
    messages, changes = api.watch(after_revision=0).messages, []
    while len(changes) < 600:
        message = next(messages)
        changes += message.changes
        assert message.revision == (1 if len(changes) == 600 else 0)
    assert [(it.id, it.index) for it in changes] == [(str(n), n) for n in range(600)]
    assert [it.resume_revision for it in changes] == [0] * 599 + [1]


@pytest.mark.parametrize("count", [255, 256, 257, 512])
def test_revisions_of_any_size_end_where_they_should(api, count):
    api.write(*(note(str(n)) for n in range(count)))
    api.write(note("next"))
    *_, last, following = api.watch(after_revision=0).take(count + 1)
    assert (last.id, last.resume_revision, following.id) == (str(count - 1), 1, "next")


def test_the_largest_memory_is_sent(api):
    api.write(note("small"), note("large", "x " * 2**19))
    assert len(api.watch(after_revision=0).take(2)[1].memory.text) == 2**20


def test_a_watch_outlives_its_namespace_and_revisions_are_not_reused(api):
    api.write(note("a"))
    watcher = api.watch()
    api.DeleteNamespace()
    [deletion] = watcher.take(1)
    assert (deletion.type, deletion.revision) == (CHANGE_TYPE_NAMESPACE_DELETED, 2)
    assert api.watch().start.revision == 2
    assert api.Write(memories=[note("b")]).revision == 3
    assert watcher.told(1) == [("created", "b")]
    assert api.watch(after_revision=0).told(2) == [("namespace_deleted", ""), ("created", "b")]


def test_a_revision_not_yet_reached_is_refused(api):
    api.write(note("a"))
    with refused("OUT_OF_RANGE") as refusal:
        api.watch(after_revision=2)
    assert (refusal.reason, refusal.field) == ("REVISION_NOT_REACHED", "after_revision")
    assert "only at revision 1" in refusal.message


@pytest.mark.parametrize(
    ("fields", "blamed"),
    [({"after_revision": -1}, "after_revision"), ({"kinds": [99]}, "kinds[0]")],
)
def test_a_bad_field_is_named(api, fields, blamed):
    with refused() as refusal:
        api.watch(**fields)
    assert refusal.field == blamed


def test_expired_changes_are_refused_and_a_listing_gives_a_new_start(own_server):
    api = own_server("--embedder", "none", "--watch-retention-seconds", "1")
    api.write(note("a"))
    eventually(lambda: api.has_forgotten(after_revision=0))
    with refused("OUT_OF_RANGE") as refusal:
        api.watch(after_revision=0)
    assert refusal.reason == "REVISION_TOO_OLD"
    page = api.List()
    watcher = api.watch(after_revision=page.revision)
    api.write(note("b"))
    assert ([it.id for it in page.memories], watcher.told(1)) == (["a"], [("created", "b")])


def test_it_resumes_after_a_crash_and_is_ended_by_a_stop(own_server):
    api = own_server("--embedder", "none")
    api.write(note("a"))
    api.write(note("b"))
    api.restart(crash=True)
    watcher = api.watch(after_revision=1)
    assert watcher.told(1) == [("created", "b")]
    assert api.server.stop() == 0
    with refused("UNAVAILABLE") as refusal:
        watcher.take(1)
    assert refusal.reason == "SERVER_STOPPING"


def test_a_quiet_watch_hears_how_far_it_has_come(own_server):
    api = own_server("--embedder", "none", "--keepalive-seconds", "2")
    watcher = api.watch(kinds=["KIND_CORE"])
    api.write(note("unwatched"))
    assert not next(it for it in watcher.messages if it.revision == 1).changes


def test_a_vector_that_comes_late_is_no_change(endpoint_api):
    api = endpoint_api
    api.endpoint.fail_marker = "vector"
    api.write({"id": "late", "text": "no vector yet"})
    api.endpoint.fail_marker = ""
    eventually(lambda: api.info().revision == 2)
    api.write({"id": "next", "text": "another"})
    changes = api.watch(after_revision=0).take(2)
    assert [(it.id, it.revision) for it in changes] == [("late", 1), ("next", 3)]


@pytest.mark.parametrize("seed", range(3))
def test_a_copy_kept_by_watchers_that_keep_resuming_equals_the_namespace(api, seed):
    def change_things(chance):
        for step in range(60):
            ids = [str(n) for n in chance.sample(range(25), chance.randint(1, 6))]
            if (draw := chance.random()) < 0.7:
                api.write(*(note(it, f"{it} at {step} {chance.random()}") for it in ids))
            elif draw < 0.98:
                api.Delete(ids=ids)
            else:
                api.DeleteNamespace()

    def keep_copy(chance):
        copy, revision = {}, 0
        while True:
            with Calls(api.server, api.namespace) as own:
                watcher = own.watch(after_revision=revision)
                for _ in range(chance.randint(1, 40)):
                    [change] = watcher.take(1)
                    revision = change.resume_revision
                    if change.type == CHANGE_TYPE_NAMESPACE_CONFIGURED:
                        return copy
                    if change.type == CHANGE_TYPE_NAMESPACE_DELETED:
                        copy.clear()
                    elif change.type == CHANGE_TYPE_DELETED:
                        copy.pop(change.id, None)
                    else:
                        copy[change.id] = change.memory

    chances = [random.Random(seed * 10 + n) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        copies = pool.map(keep_copy, chances[:3])
        list(pool.map(change_things, chances[3:]))
        api.write(note("last"))
        api.ConfigureNamespace(settings={"time_zone": "Asia/Tokyo"})
        assert list(copies) == [{it.id: it for it in api.listed()}] * 3
