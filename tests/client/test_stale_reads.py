import rearview
from rearview.v1.memory_service_pb2 import ListResponse


def test_the_memories_of_a_stale_page_are_marked(scripted, connect):
    def page(request, _context):
        if request.page_token:
            return ListResponse(memories=[{"id": "b"}], stale=request.allow_stale)
        return ListResponse(memories=[{"id": "a"}], next_page_token="next")

    scripted.on("List", page)
    client = connect(scripted.address)
    assert [memory.stale for memory in client.list(allow_stale=True)] == [False, True]
    assert [memory.stale for memory in client.list()] == [False, False]


def test_a_page_says_whether_it_is_stale(scripted):
    scripted.on("List", lambda request, _: ListResponse(stale=request.allow_stale))
    with rearview.Client(scripted.address) as client:
        assert next(client.list(allow_stale=True).pages()).stale
        assert not next(client.list().pages()).stale
