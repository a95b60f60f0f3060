import random
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import rocksdict

from rearview_server.storage import keys
from tests.calls import eventually, keyword, turn, vector

WRITERS = 4
ROUNDS = 2
MOST_BATCHES_A_ROUND = 2000


class Writer:
    """Writes batches of three turns, and deletes some, until the server goes away."""

    def __init__(self, api, name):
        self.api, self.name = api, name
        self.namespace = f"ns{name % 2}"
        self.acknowledged, self.deleted = [], set()
        self.in_doubt = None

    def texts(self, batch):
        return [f"w{self.name}b{batch}t{n}" for n in range(3)]

    def send(self, rpc, **fields):
        request = self.api.request(rpc, namespace=self.namespace, **fields)
        return self.api.rpc(rpc)(request, timeout=60)

    def write(self, batch):
        turns = [turn(text, tags=[f"{self.name}-{batch}"]) for text in self.texts(batch)]
        self.send("Write", memories=turns, idempotency_key=f"{self.name}-{batch}")
        self.acknowledged.append(batch)

    def delete(self, batch):
        self.send("Delete", filter={"tags_all": [f"{self.name}-{batch}"]})
        self.deleted.add(batch)

    def run(self):
        try:
            for _ in range(MOST_BATCHES_A_ROUND):
                batch = len(self.acknowledged)
                for step in [self.write, self.delete][: 1 + (batch % 4 == 3)]:
                    self.in_doubt = step, batch
                    step(batch)
            self.in_doubt = None
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE

    def expected(self):
        kept = (batch for batch in self.acknowledged if batch not in self.deleted)
        return [text for batch in kept for text in self.texts(batch)]

    def stored(self):
        texts = (memory.text for memory in self.api.listed(namespace=self.namespace))
        return [text for text in texts if text.startswith(f"w{self.name}b")]


def test_writers_who_share_a_namespace_lose_nothing_acknowledged_to_a_kill(own_server):
    api, chance = own_server(), random.Random(7)
    writers = [Writer(api, name) for name in range(WRITERS)]
    for _ in range(ROUNDS):
        goal = 12 + sum(len(writer.acknowledged) for writer in writers)
        with ThreadPoolExecutor(WRITERS) as pool:
            runs = [pool.submit(writer.run) for writer in writers]
            eventually(lambda goal=goal: sum(len(it.acknowledged) for it in writers) >= goal)
            time.sleep(chance.uniform(0, 0.3))
            api.server.kill()
            for run in runs:
                run.result()
        api.server.start()
        for writer in writers:
            step, batch = writer.in_doubt
            in_doubt, stored = writer.texts(batch), writer.stored()
            assert [text for text in stored if text in in_doubt] in ([], in_doubt)
            step(batch)
            assert writer.stored() == writer.expected()
            for text in writer.expected()[-1:]:
                assert api.found(text, namespace=writer.namespace)[0] == text


def test_each_memory_is_found_as_itself_after_a_delete_and_a_crash(own_server):
    api = own_server()
    texts = {"A": "my cat sleeps", "B": "stocks fell", "C": "bread is baking", "D": "snow is deep"}
    api.write(*({"id": id_, "text": texts[id_]} for id_ in "ABC"))
    api.Delete(ids=["B"])
    api.write({"id": "D", "text": texts["D"]})
    api.restart(crash=True)
    assert api.found(queries=[keyword("stocks")]) == []
    for id_ in "ACD":
        hits = api.Search(queries=[vector(texts[id_])]).hits
        assert (hits[0].memory.id, hits[0].memory.text, len(hits)) == (id_, texts[id_], 3)


def test_sigterm_lets_a_call_in_progress_finish(endpoint_api):
    api = endpoint_api
    api.endpoint.hang = True
    with ThreadPoolExecutor(2) as pool:
        writing = pool.submit(api.write, "in flight")
        eventually(lambda: api.endpoint.requests)
        stopping = pool.submit(api.server.stop)
        eventually(lambda: "Draining" in api.server.log)
        api.endpoint.release()
        assert (len(writing.result()), stopping.result()) == (1, 0)
    api.server.start()
    assert api.found(queries=[vector("in flight")]) == ["in flight"]


def open_store(data_dir):
    return rocksdict.Rdict(str(data_dir / "store"), rocksdict.Options(raw_mode=True))


@pytest.mark.single_machine
def test_keys_hold_no_words_and_a_delete_leaves_no_value_with_them(own_server):
    api, word = own_server(), "wombat"
    api.namespace = f"{word}-space"
    named = {"id": word, "session_id": word, "speaker": word, "tags": [word], "entities": [word]}
    api.write(turn("my secret is hidden") | named, idempotency_key=word)
    api.Update(memory={"id": word, "text": "my secret is buried"}, idempotency_key="update")
    api.Reflect(wait=True)
    api.server.stop()
    with open_store(api.server.data_dir) as store:
        assert not [key for key in store.keys() if word.encode() in key]  # noqa: SIM118
        assert [value for value in store.values() if b"secret" in value]

    api.server.start()
    api.Delete(ids=[word])
    api.server.stop()
    with open_store(api.server.data_dir) as store:
        assert not [value for value in store.values() if b"secret" in value]

    api.server.start()
    api.DeleteNamespace()
    api.server.stop()
    with open_store(api.server.data_dir) as store:
        tables = {key[:1] for key in store.keys()}  # noqa: SIM118
        assert not [value for value in store.values() if word.encode() in value]
    assert tables == {
        keys.FORMAT_VERSION[:1],
        keys.EXPIRIES,
        keys.LOG_EXPIRIES,
        keys.erasure("")[:1],
    }
