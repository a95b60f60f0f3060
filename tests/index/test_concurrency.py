import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import keyword, turn, vector

ROUNDS = 40


@pytest.mark.parametrize(
    "flags", [("--exact-vectors", "20"), ("--cache-mib", "0")], ids=["quantised", "evicting"]
)
def test_four_threads_search_while_two_write_and_delete(own_server, flags):
    api, names = own_server(*flags), ["left", "right"]
    for name in names:
        api.write(*(turn(f"anchor {n}") for n in range(20)), namespace=name)
    searches = [0] * 4
    writers_done = threading.Event()

    def search(thread):
        first, second = names[:: 1 if thread % 2 else -1]
        query = {"query": "anchor pair"} if thread < 2 else {"queries": [vector("a"), keyword("b")]}
        while not writers_done.is_set():
            found = api.found(namespace=first, shared_namespaces=[second], limit=100, **query)
            # A Write is atomic, so its pair is seen whole or not at all.
            assert len(found) in (40, 42, 44)
            searches[thread] += 1

    def write_and_delete(name):
        for n in range(ROUNDS):
            ids = api.write(turn(f"pair {n}"), turn(f"pair {n}"), namespace=name)
            assert api.Delete(ids=ids, namespace=name).deleted_count == 2

    with ThreadPoolExecutor(6) as pool:
        searchers = [pool.submit(search, thread) for thread in range(4)]
        try:
            list(pool.map(write_and_delete, names))
            while_writing = min(searches)
        finally:
            writers_done.set()
        for searcher in searchers:
            searcher.result()
    assert while_writing >= ROUNDS // 8
