"""Background work is claimed from the database, and outlives the node that began it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rearview.v1.job_pb2 import JOB_STATE_SUCCEEDED
from rearview.v1.memory_pb2 import STATE_ARCHIVED
from tests.calls import eventually, refused, turn, vector
from tests.chat_endpoint import ChatEndpoint
from tests.cluster.nodes import NO_MODEL, frozen, soon
from tests.cluster.postgres import query
from tests.embeddings_endpoint import EmbeddingsEndpoint
from tests.reflect.llm_script import answer, claim
from tests.telemetry.watching import METRICS_KEY, Scrape

BRIEF_LEASE = ("--lease-seconds", "2", "--database-timeout-seconds", "60")
SAID = "I live in Porto. Fabrikam and Contoso pay my wages."


def paid_by(employer):
    return answer(claim("employer", employer), facts=[f"Paid by {employer}"])


def succeeded(api, job):
    return eventually(
        lambda: (now := api.GetJob(id=job.id).job).state == JOB_STATE_SUCCEEDED and now
    )


def unclaimed(nodes):
    return not query(nodes.url, "SELECT 1 FROM rearview.claims WHERE worker IS NOT NULL")


@pytest.fixture
def llm():
    with ChatEndpoint(answer=paid_by("Fabrikam"), hang=True) as endpoint:
        yield endpoint
        endpoint.release()


def test_a_job_outlives_its_worker_and_commits_once(start_nodes, llm):
    flags = [*NO_MODEL, *BRIEF_LEASE, "--llm-retry-seconds", "0", "--metrics-key", METRICS_KEY]
    a, b = nodes = start_nodes(2, *flags, *llm.flags, "--llm-max-attempts", "20")

    # A worker that has only frozen wakes with an answer of its own.
    llm.answer = lambda body: paid_by("Contoso" if body is llm.requests[0] else "Fabrikam")
    job = soon(lambda: a.Reflect(turns=[turn(SAID)], idempotency_key="first")).job
    eventually(lambda: llm.requests)
    with frozen(a.server.pid):
        llm.release()
        ended = succeeded(b, job)
    eventually(lambda: not Scrape(a.server)("rearview_reflect_jobs"))
    for api in nodes:
        assert sorted(soon(api.claims)) == ["Fabrikam", "Porto"]
        assert api.GetJob(id=job.id).job == ended
        assert len(api.texts(kinds=["KIND_SUMMARY"])) == 1

    llm.hang, asked = True, len(llm.requests)
    a.namespace = b.namespace = "killed"
    job = soon(lambda: a.Reflect(turns=[turn(SAID)], idempotency_key="second")).job
    eventually(lambda: len(llm.requests) > asked)
    a.server.kill()
    llm.release()
    succeeded(b, job)
    facts = b.listed(filter={"kinds": ["KIND_FACT"]})
    assert sorted((it.claim.value, it.evidence_count) for it in facts) == [
        ("Fabrikam", 1),
        ("Porto", 1),
    ]
    eventually(lambda: unclaimed(nodes))


def test_a_node_that_stops_hands_its_jobs_on_with_no_wait_for_the_lease(start_nodes, llm):
    lasting = ("--lease-seconds", "3600", "--database-timeout-seconds", "60")
    a, b = start_nodes(2, *NO_MODEL, *lasting, *llm.flags, "--llm-retry-seconds", "0")
    first = a.Reflect(turns=[turn(SAID)]).job
    eventually(lambda: llm.requests)
    # The one node does all of a namespace's work, whichever node was asked for it.
    second = b.Reflect(turns=[turn(f"{SAID} I'm allergic to pollen.", session="other")]).job
    eventually(lambda: "pollen" in b.claims())
    assert a.server.stop() == 0
    llm.release()
    assert succeeded(b, first) and succeeded(b, second)


def test_vectors_and_the_archive_are_seen_to_in_namespaces_that_no_node_has_loaded(start_nodes):
    [first] = nodes = start_nodes(1, *NO_MODEL, *BRIEF_LEASE)
    soon(lambda: first.write({"id": "m", "text": "a kitten"}, namespace="unembedded"))
    soon(lambda: first.write({"id": "m", "text": "Unused", "vector": [1]}, namespace="unused"))
    settings = {"archive_after_days": 3 / 86_400}
    soon(lambda: first.ConfigureNamespace(namespace="unused", settings=settings))
    first.server.kill()

    def commits():
        return sorted(it for (it,) in query(nodes.url, "SELECT number FROM rearview.namespaces"))

    with EmbeddingsEndpoint() as endpoint:
        api = nodes.add("--embedder", "scripted", "--embedder-base-url", endpoint.url)
        eventually(lambda: commits()[0] > 1 and commits()[1] > 2)
        eventually(lambda: api.Get(namespace="unused", id="m").memory.state == STATE_ARCHIVED)
        assert api.found(namespace="unembedded", queries=[vector("kitten")]) == ["a kitten"]


def test_a_move_to_another_model_outlives_its_worker_and_reaches_every_node(start_nodes):
    with EmbeddingsEndpoint(dimension=32) as old, EmbeddingsEndpoint(dimension=512) as new:
        flags = ["--embedder", "old", "--embedder-base-url", old.url, *BRIEF_LEASE]
        [before] = nodes = start_nodes(1, *flags)
        lines = [turn(f"parcel{n} went to depot{n}", id=str(n)) for n in range(100)]
        soon(lambda: before.write(*lines))
        before.server.stop()
        flags = ["--previous-embedder", "old", "--previous-embedder-base-url", old.url]
        a, b, c = nodes.start(3, *flags, "--embedder", "new", "--embedder-base-url", new.url)
        for api in (b, c):
            assert api.found(queries=[vector("parcel7")])

        new.hang = True
        soon(a.Reembed)
        eventually(lambda: new.requests)
        soon(lambda: b.write(turn("reworded meanwhile", id="3")))
        a.server.kill()
        new.release()
        eventually(lambda: (it := b.info()).dimension == 512 and not it.pending_vector_count)
        for api in (b, c):
            assert api.found(queries=[vector("parcel7 depot7")])[0] == "parcel7 went to depot7"
            assert api.found(queries=[vector("reworded")])[0] == "reworded meanwhile"


def test_an_outage_ends_the_wait_for_a_job_and_not_the_job(start_nodes, own_postgres, llm):
    flags = [*NO_MODEL, *BRIEF_LEASE, *llm.flags, "--llm-retry-seconds", "0"]
    [api] = start_nodes(1, *flags, url=own_postgres.url())
    with ThreadPoolExecutor() as pool:
        asked = {"turns": [turn(SAID)], "idempotency_key": "once", "wait": True}
        waiting = pool.submit(api.Reflect, **asked)
        eventually(lambda: llm.requests)
        own_postgres.kill()
        with refused("UNAVAILABLE"):
            waiting.result()
    stale = api.Search(query="What about that?", rewrite=True, allow_stale=True)
    assert stale.stale and "while the database is away" in str(stale.warnings)
    assert len(llm.requests) == 1
    llm.release()
    own_postgres.start()
    succeeded(api, soon(lambda: api.Reflect(**asked)).job)
    assert sorted(api.claims()) == ["Fabrikam", "Porto"]
