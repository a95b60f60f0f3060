"""Three nodes, which are killed now and then, must agree with a model of one memory."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.calls import eventually, keyword, turn
from tests.cluster.nodes import PATIENT, Nodes
from tests.storage.test_against_model import run_machine

CLIENTS, KILLS, ROUNDS_BETWEEN_KILLS = 6, 3, 40
SPACES = ("one", "二")


@pytest.fixture(scope="module")
def nodes(postgres):
    with Nodes(postgres.new_database(), *PATIENT) as started:
        started.start(3)
        yield started


class AnyNode:
    """Sends each call to a node drawn at random."""

    def __init__(self, nodes, seed):
        self.restarts = 0
        self._nodes, self._random = nodes, random.Random(seed)

    def __getattr__(self, rpc):
        return getattr(self._random.choice(self._nodes), rpc)

    def restart(self, crash):
        self._random.choice(self._nodes).restart(crash)


def test_calls_through_any_node_behave_as_a_dictionary(nodes):
    api = AnyNode(nodes, seed=1)
    run_machine(api, examples=6, steps=50)
    assert api.restarts


class Client:
    """Keeps what it was told had been stored. A failed call goes to another node, under its key."""

    def __init__(self, nodes, number):
        self.turns, self.increments, self.revisions = {}, Counter(), []
        self._nodes, self._number, self._random = nodes, number, random.Random(number)
        self._keys = (f"{number}-{it}" for it in itertools.count())

    def call(self, rpc, **fields):
        def attempt():
            api = self._random.choice(self._nodes)
            try:
                return [api.rpc(rpc)(api.request(rpc, **fields), 120)]
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise

        return eventually(attempt)[0]

    def change(self, rpc, **fields):
        reply = self.call(rpc, idempotency_key=next(self._keys), **fields)
        self.revisions.append((fields["namespace"], reply.revision))
        return reply

    def play_a_round(self):
        space = self._random.choice(SPACES)
        self.write_and_find(space)
        self.increment(space)
        if self._random.random() < 0.3:
            self.delete_and_miss(*self._random.choice(list(self.turns)))

    def write_and_find(self, space):
        word = f"zx{self._number}q{len(self.revisions)}"
        [result] = self.change("Write", namespace=space, memories=[turn(word)]).results
        self.turns[space, result.id] = word
        assert self.found(space, word) == [result.id]

    def delete_and_miss(self, space, memory_id):
        assert self.change("Delete", namespace=space, ids=[memory_id]).deleted_count == 1
        assert self.found(space, self.turns.pop((space, memory_id))) == []

    def increment(self, space):
        while True:
            counter = self.call("Get", namespace=space, id="counter").memory
            memory = {"id": "counter", "text": str(int(counter.text) + 1)}
            try:
                self.change(
                    "Update", namespace=space, memory=memory, expected_version=counter.version
                )
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.ABORTED, error
            else:
                self.increments[space] += 1
                return

    def found(self, space, word):
        hits = self.call("Search", namespace=space, queries=[keyword(word)]).hits
        return [hit.memory.id for hit in hits if hit.memory.text == word]


def test_racing_clients_lose_nothing_while_each_node_is_killed_in_turn(nodes):
    for space in SPACES:
        nodes[0].write({"id": "counter", "text": "0"}, namespace=space)
    clients, done = [Client(nodes, it) for it in range(CLIENTS)], threading.Event()

    def play(client):
        while not done.is_set():
            client.play_a_round()

    def wait_for_rounds():
        rounds = lambda: sum(it.increments.total() for it in clients)  # noqa: E731
        goal = rounds() + ROUNDS_BETWEEN_KILLS
        eventually(lambda: rounds() >= goal or any(it.done() for it in playing))

    with ThreadPoolExecutor(CLIENTS) as pool:
        playing = [pool.submit(play, client) for client in clients]
        try:
            for victim in nodes[:KILLS]:
                wait_for_rounds()
                victim.restart(crash=True)
            wait_for_rounds()
        finally:
            done.set()
    for each in playing:
        each.result()

    for space, api in itertools.product(SPACES, nodes):
        expected = {
            id_: word for it in clients for (s, id_), word in it.turns.items() if s == space
        }
        expected["counter"] = str(sum(it.increments[space] for it in clients))
        assert {it.id: it.text for it in api.listed(namespace=space)} == expected
        # Each acknowledged change has a revision of its own, and there is no other.
        revisions = sorted(number for it in clients for s, number in it.revisions if s == space)
        last = api.GetNamespace(namespace=space).namespace.revision
        assert revisions == list(range(2, last + 1))
