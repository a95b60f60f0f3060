"""A node that cannot reach its database, which the proxy stands in for."""

from clients.scenarios.drivers import turns
from clients.scenarios.proxy import Fault


def outage(after_replies=None):
    return Fault(reason="DATABASE_UNAVAILABLE", after_replies=after_replies)


def test_a_read_may_allow_a_stale_answer_and_is_told_of_one(client, proxy, api):
    api.write({"id": "a", "text": "tea"}, {"id": "b", "text": "a kettle"})

    def read(**options):
        proxy.seen.clear()
        answers = [
            client.search(query="tea", **options),
            client.get(id="a", **options),
            client.build_context(query="tea", **options),
            client.explore(entity="Alice", **options),
        ]
        client.list(page_size=1, **options)
        return [it.requests[0].allow_stale for it in proxy.seen], [it["stale"] for it in answers]

    assert read() == ([False] * 6, [False] * 4)
    proxy.edit = lambda reply: setattr(reply, "stale", True)
    assert read(allow_stale=True) == ([True] * 6, [True] * 4)

    proxy.edit = lambda reply: setattr(reply.results[0].response, "stale", True)
    [found] = client.batch_search(searches=[{"query": "tea", "allow_stale": True}])["results"]
    assert found["stale"]
    assert proxy.seen[-1].requests[0].searches[0].allow_stale


def test_calls_and_streams_carry_on_once_the_database_is_back(client, proxy, api):
    proxy.faults += [outage(after_replies=0), None, outage(), None, outage(after_replies=1)]
    client.write(memories=turns("one"))
    assert client.texts(query="one") == ["one"]
    acks = client.write_stream(batches=[{"memories": turns(it)} for it in ("two", "three")])["acks"]
    assert [ack["revision"] for ack in acks] == [2, 3]

    proxy.faults += [outage(), outage(after_replies=1)]
    client.watch_open()
    api.write("four")
    assert client.watch_next(count=1)["changes"][0]["memory"]["text"] == "four"
    assert (api.texts(), len(proxy.seen)) == (["one", "two", "three", "four"], 9)
