import grpc
import pytest

from rearview.v1.admin_service_pb2 import VECTOR_SOURCE_SERVER
from tests.calls import eventually, keyword, refused, turn, vector


def test_no_read_search_or_delete_crosses_namespaces(own_server):
    api, names = own_server(), ["team1", "team10", "team_1", "*", "team1/", "Team1", "team1\0"]
    for name in names:
        metadata = {"namespace": "team1", "owner": "team1"}
        memory = {"id": "m", "text": f"secret of {name}", "tags": ["t"], "metadata": metadata}
        api.write(memory, namespace=name, idempotency_key="same")
    assert api.Delete(namespace="*", filter={"tags_any": ["t"]}).deleted_count == 1
    assert api.DeleteNamespace(namespace="team1").deleted_count == 1
    for _ in range(2):
        for api.namespace in names:
            own = [] if api.namespace in ("*", "team1") else [f"secret of {api.namespace}"]
            assert api.texts() == api.found("secret of team1") == own
        api.restart()


def test_a_deleted_namespace_starts_afresh(api):
    api.ConfigureNamespace(settings={"time_zone": "Asia/Tokyo"})
    reply = api.Write(memories=[turn("old", id="m")], idempotency_key="k", end_session=True)
    api.found("load the index")
    api.DeleteNamespace()
    assert api.DeleteNamespace().deleted_count == 0
    api.write({"id": "m", "text": "new", "vector": [1, 0]}, idempotency_key="k")
    info = api.info()
    assert (info.memory_count, info.dimension, info.settings.time_zone) == (1, 2, "UTC")
    assert api.found(queries=[vector([1, 0]), keyword("old")]) == ["new"]
    with refused("NOT_FOUND"):
        api.GetJob(id=reply.job_ids[0])


def test_a_namespace_describes_itself(api):
    api.write("one", "two")
    info = api.info()
    assert (info.name, info.memory_count, info.revision) == (api.namespace, 2, 1)
    assert (info.embedder, info.dimension) == ("Xenova/all-MiniLM-L6-v2", 384)
    assert info.settings.vector_source == VECTOR_SOURCE_SERVER


def test_settings_change_one_at_a_time_and_return_to_their_defaults(api):
    api.ConfigureNamespace(settings={"time_zone": "+08:00"})
    settings = api.ConfigureNamespace(settings={"summary_max_tokens": 50}).namespace.settings
    assert (settings.time_zone, settings.summary_max_tokens) == ("+08:00", 50)
    api.write({"id": "a", "text": "today", "event_time": "2024-01-01T20:00:00Z"})
    assert api.Get(id="a").memory.dates[0].first_day == "2024-01-02"
    api.ConfigureNamespace(update_mask="summaryMaxTokens")
    assert api.info().settings.summary_max_tokens == 300


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"settings": {"time_zone": "nowhere"}}, "settings.time_zone"),
        ({"settings": {"summary_max_tokens": -5}}, "settings.summary_max_tokens"),
        ({"settings": {"vector_source": 9}}, "settings.vector_source"),
        ({"update_mask": "colour"}, "update_mask.paths[0]"),
    ],
)
def test_a_bad_setting_is_refused_by_name(api, fields, field):
    with refused() as refusal:
        api.ConfigureNamespace(**fields)
    assert refusal.field == field


def test_the_vector_source_changes_only_while_the_namespace_is_empty(api):
    ids = api.write("embedded by the server")
    api.found("load the index")
    with refused("FAILED_PRECONDITION") as refusal:
        api.ConfigureNamespace(settings={"vector_source": "VECTOR_SOURCE_CALLER"})
    assert refusal.reason == "NAMESPACE_NOT_EMPTY"
    api.Delete(ids=ids)
    api.ConfigureNamespace(settings={"vector_source": "VECTOR_SOURCE_CALLER"})
    api.write({"text": "mine", "vector": [1, 2]})
    assert api.found(queries=[vector([1, 2])]) == ["mine"]


def test_the_servers_own_vectors_can_be_brought_back(api):
    api.write({"id": "a", "text": "my cat had kittens"})
    made = list(api.Get(id="a", include_vector=True).memory.vector)
    api.namespace += "/copy"
    api.ConfigureNamespace(settings={"vector_source": "VECTOR_SOURCE_SERVER"})
    api.write({"text": "copied", "vector": made}, "the roof leaks")
    assert api.found(queries=[vector("pets")])[0] == api.found("pets")[0] == "copied"


def test_namespaces_are_listed_by_prefix_in_order_and_in_pages(api):
    names = [f"{api.namespace}/{name}" for name in ("a", "b", "c", "名")]
    for name in reversed(names):
        api.ConfigureNamespace(namespace=name)
    first = api.ListNamespaces(prefix=api.namespace, page_size=3)
    rest = api.ListNamespaces(prefix=api.namespace, page_token=first.next_page_token)
    assert [it.name for it in [*first.namespaces, *rest.namespaces]] == names
    assert (len(first.namespaces), rest.next_page_token) == (3, "")


def test_idempotency_keys_and_finished_jobs_expire(own_server):
    api = own_server("--retention-seconds", "1")
    (job_id,) = api.Write(memories=[turn("one")], idempotency_key="k", end_session=True).job_ids

    def job_is_gone():
        try:
            api.GetJob(id=job_id)
        except grpc.RpcError as error:
            return error.code() == grpc.StatusCode.NOT_FOUND
        return False

    eventually(job_is_gone)
    api.write(turn("two"), idempotency_key="k")
    assert api.texts(kinds=["KIND_TURN"]) == ["one", "two"]


def test_a_retried_deletion_spares_what_was_written_since(api):
    api.write("old", "older")
    assert api.DeleteNamespace(idempotency_key="k").deleted_count == 2
    api.write("new")
    assert api.DeleteNamespace(idempotency_key="k").deleted_count == 2
    assert api.texts() == ["new"]
    assert api.DeleteNamespace(idempotency_key="another").deleted_count == 1


def test_a_retried_deletion_that_found_nothing_spares_it_too(api):
    assert api.DeleteNamespace(idempotency_key="k").deleted_count == 0
    assert api.Write(memories=[turn("new")]).revision == 1
    assert api.DeleteNamespace(idempotency_key="k").deleted_count == 0
    assert api.texts() == ["new"]
