"""Kills the primary of a Patroni pair while writers are at work."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import grpc

from tests.calls import eventually, turn
from tests.cluster.nodes import NO_MODEL, Nodes, soon
from tests.cluster.patroni import TIMING, Patroni

NAMESPACES = ("shared", "shared", "shared", "alone")
PAUSE_SECONDS = 0.05
HANG_SECONDS = 180


@dataclass
class Acknowledged:
    text: str
    id: str
    sent: float
    answered: float


class Writer:
    """Writes turns with no ids, which are never merged, so a Write applied twice would show."""

    def __init__(self, name, namespace, nodes):
        self.name, self.namespace = name, namespace
        self.acknowledged = []
        self.failures = 0
        # Each try goes to the next node, so a retry meets one that did not see the first.
        self._nodes = itertools.cycle(nodes)

    def run(self, stop):
        while not stop.wait(PAUSE_SECONDS):
            self.acknowledged.append(self._write(f"{self.name} says {len(self.acknowledged)}"))

    def send(self, node, text):
        return node.Write(namespace=self.namespace, memories=[turn(text)], idempotency_key=text)

    def _write(self, text):
        deadline = time.monotonic() + HANG_SECONDS
        while (sent := time.monotonic()) < deadline:
            try:
                reply = self.send(next(self._nodes), text)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                self.failures += 1
                time.sleep(PAUSE_SECONDS)
            else:
                return Acknowledged(text, reply.results[0].id, sent, time.monotonic())
        raise AssertionError("the nodes never recovered")


@contextmanager
def at_work(writers):
    """Gives a function that waits until each writer has written so many more."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.run, stop) for writer in writers]

        def await_more(count):
            goals = {writer: len(writer.acknowledged) + count for writer in writers}

            def is_reached():
                for each in running:
                    if each.done():
                        each.result()
                return all(len(writer.acknowledged) >= goal for writer, goal in goals.items())

            eventually(is_reached, HANG_SECONDS)

        try:
            yield await_more
        finally:
            stop.set()
    for each in running:
        each.result()


def test_killing_the_primary_loses_no_acknowledged_write_and_repeats_none(capsys, record_property):
    with Patroni() as pair, Nodes(pair.url(), *NO_MODEL) as nodes:
        nodes.start(2)
        pair.await_standby()
        writers = [Writer(f"Writer {n}", name, list(nodes)) for n, name in enumerate(NAMESPACES)]
        with at_work(writers) as await_more:
            await_more(10)
            # Its writer will retry a Write that the standby has, which chance would seldom bring.
            with pair.commit_in_doubt():
                killed = time.monotonic()
                pair.kill_primary()
            gone = time.monotonic()
            pair.await_primary()
            promoted = time.monotonic()
            await_more(10)
        assert all(writer.failures for writer in writers)

        nodes.add()
        for writer in writers:
            # The idempotency keys survived too.
            last = [it for it in writer.acknowledged if it.answered < gone][-1]
            assert soon(partial(writer.send, nodes[-1], last.text)).results[0].id == last.id
        for namespace in set(NAMESPACES):
            written = [it for w in writers if w.namespace == namespace for it in w.acknowledged]
            for node in nodes:
                listed = soon(partial(node.listed, namespace=namespace))
                stored = [(it.text, it.id) for it in listed]
                assert sorted(stored) == sorted((it.text, it.id) for it in written)

    # A reply that was already on its way at the kill is no recovery.
    firsts = [
        next(it.answered for it in w.acknowledged if it.sent > gone or it.answered > promoted)
        for w in writers
    ]
    report = (
        f"Writes resumed {min(firsts) - killed:.1f} s after the kill, of which"
        f" {max(0, min(firsts) - promoted):.1f} s came after the promotion, and for every writer"
        f" after {max(firsts) - killed:.1f} s. Patroni's ttl was set to {TIMING['ttl']} s."
        f" {sum(len(it.acknowledged) for it in writers)} writes were acknowledged,"
        f" and {sum(it.failures for it in writers)} tries were UNAVAILABLE."
    )
    record_property("failover", report)
    with capsys.disabled():
        print(f"\n{report}")
