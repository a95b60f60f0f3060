import asyncio

import pytest

import rearview


def test_calls_are_awaited_and_listings_iterated(server, namespace):
    async def scenario():
        async with rearview.AsyncClient(server.address, namespace) as client:
            await asyncio.gather(*map(client.write, ["I live in Berlin", "茶", "Tax is due"]))
            assert (await client.search("where do I live?"))[0].text == "I live in Berlin"
            assert len([memory async for memory in client.list(page_size=2)]) == 3
            assert [len(page.items) async for page in client.list(page_size=2).pages()] == [2, 1]
            with pytest.raises(rearview.NotFoundError) as caught:
                await client.get("missing")
            assert caught.value.reason == "MEMORY_NOT_FOUND"
        with pytest.raises(rearview.FailedPreconditionError, match="closed"):
            await client.search("tea")

    asyncio.run(scenario())


def test_one_client_serves_one_loop_after_another(server, namespace):
    client = rearview.AsyncClient(server.address, namespace)
    asyncio.run(client.write("tea", id="m"))
    assert asyncio.run(client.get("m")).text == "tea"
    asyncio.run(client.aclose())


def test_an_absent_server_is_named(dead_address):
    with pytest.raises(rearview.UnavailableError, match=dead_address):
        asyncio.run(rearview.AsyncClient(dead_address, retry_timeout=0.2).search("tea"))
