from contextlib import closing

import numpy as np

from rearview.v1.memory_service_pb2 import WriteRequest
from rearview.v1.search_pb2 import SearchRequest
from rearview_server.engine import Engine
from rearview_server.limits import MIB
from rearview_server.search.search import search
from rearview_server.settings import Settings
from rearview_server.write.write import write

NAMES = [f"agent/{number}" for number in range(24)]


def loaded_after_searching_all(folder, cache_mib):
    """The names still loaded, the bytes of their indexes, and those of the store's buffers."""
    settings = Settings(data_dir=str(folder), embedder="none", cache_mib=cache_mib)
    vectors = np.random.default_rng(1).normal(size=(20, 4096)).tolist()
    memories = [{"text": f"note {n}", "vector": vector} for n, vector in enumerate(vectors)]
    with closing(Engine(settings)) as engine:
        resources, namespaces = engine.resources, engine.resources.namespaces
        for name in NAMES:
            write(resources, WriteRequest(namespace=name, memories=memories))
        for name in NAMES:
            assert search(resources, SearchRequest(namespace=name, query="note", peek=True)).hits
        loaded = [name for name in NAMES if namespaces.are_loaded([name])]
        indexes = sum(namespaces.open(name).index.nbytes for name in loaded)
        return loaded, indexes, namespaces.database.buffer_bytes()


def test_indexes_make_room_for_the_buffers_of_the_store(tmp_path):
    loaded, indexes, buffers = loaded_after_searching_all(tmp_path, cache_mib=12)
    assert buffers > 6 * MIB
    assert 5 * MIB < indexes <= 6 * MIB
    assert loaded == NAMES[-len(loaded) :]


def test_no_index_leaves_while_both_fit(tmp_path):
    assert loaded_after_searching_all(tmp_path, cache_mib=64)[0] == NAMES
