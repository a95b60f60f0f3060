import pytest

import rearview
from rearview import KeywordQuery, Search
from rearview.v1.search_pb2 import BatchSearchResponse


def test_each_search_has_its_own_result_or_error(server, namespace, connect):
    client = connect(server.address, namespace)
    client.write(["I live in Berlin", "Tax is due"])
    client.write("我住在杭州", namespace=f"{namespace}/2")
    home, tax, failed, other = client.batch_search(
        [
            "where do I live?",
            [KeywordQuery("tax")],
            Search("tea", limit=-1),
            Search("住在哪里", namespace=f"{namespace}/2"),
        ]
    )
    assert [hits[0].text for hits in (home, tax, other)] == [
        "I live in Berlin",
        "Tax is due",
        "我住在杭州",
    ]
    assert isinstance(failed, rearview.InvalidArgumentError)
    assert failed.field == "searches[2].limit"


@pytest.mark.parametrize(
    ("search", "field"),
    [
        (Search("a", namespace=""), "namespace"),
        (Search("a", limit="3"), "limit"),
        (7, "queries[0]"),
    ],
)
def test_a_search_that_cannot_be_sent_is_named(client, search, field):
    with pytest.raises(rearview.InvalidArgumentError) as caught:
        client.batch_search(["fine", search])
    assert caught.value.field == f"searches[1].{field}"
    assert caught.value.message.startswith(caught.value.field)


def test_a_failure_that_only_a_newer_server_knows_is_still_an_error(scripted, connect):
    failure = {"code": 99, "reason": "NEW", "message": "no"}
    scripted.on("BatchSearch", lambda *_: BatchSearchResponse(results=[{"failure": failure}]))
    [error] = connect(scripted.address).batch_search(["tea"])
    assert (type(error), error.status, error.reason) == (rearview.RearviewError, "UNKNOWN", "NEW")
