"""Bulk writes, whose work is spread over threads and worker processes."""

import os
import sys
import time
from functools import partial
from itertools import count

import numpy as np
import psutil
import pytest

from rearview_server.write.workers import Workers
from tests.calls import eventually, on, turn

TEXTS = [
    "I moved to Leeds last May, and I love it!",
    "我对花生过敏，下周三去杭州见王经理。",
    "Ticket REQ-8980 is waiting on Fatima.",
    "Could you check the gateway?",
]


def memories(size):
    vectors = np.random.default_rng(1).normal(1, 1, (size, 8)).tolist()
    return [
        turn(f"{TEXTS[n % 4]} {n // 4}", id=f"m{n}", vector=it, **on("2024-03-05"))
        for n, it in enumerate(vectors)
    ]


def as_stored(api, namespace, batches):
    replies = api.write_stream({"namespace": namespace, "memories": it} for it in batches)
    worths = [result.worth for reply in replies for result in reply.results]
    listed = api.listed(namespace=namespace)
    return worths, [(it.text, it.entities, it.dates, it.importance) for it in listed]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="It counts what the workers write.")
def test_workers_store_what_the_server_would_and_die_with_no_loss_and_no_orphan(own_server):
    api, given, names = own_server("--embedder", "none"), memories(150), map(str, count())
    server = psutil.Process(api.server.pid)
    alone = as_stored(api, "alone", ([it] for it in given))
    assert as_stored(api, next(names), [given]) == alone
    assert not server.children()

    for _ in range(2):
        api.write(*memories(1000), namespace=next(names))
    eventually(server.children)

    def is_drafted_by_workers():
        before = sum(it.io_counters().write_chars for it in server.children())
        assert as_stored(api, next(names), [given]) == alone
        return sum(it.io_counters().write_chars for it in server.children()) > before + 20_000

    eventually(is_drafted_by_workers)
    workers = server.children()
    if sys.platform == "linux":
        assert {os.sched_getscheduler(it.pid) for it in workers} == {os.SCHED_IDLE}
    workers[0].kill()
    assert as_stored(api, next(names), [given]) == alone
    api.server.kill()
    eventually(lambda: all(map(has_ended, workers)))


@pytest.fixture
def workers():
    started = Workers(1, os.getpid, idle_seconds=1)
    assert started.submit(os.getpid).result() is None
    started.start()
    eventually(lambda: started.are_ready)
    return started


def test_work_comes_back_undone_when_its_worker_dies(workers):
    futures = [workers.submit(it) for it in (partial(os._exit, 1), os.getpid)]
    assert [it.result(60) for it in futures] == [None, None]


def test_work_comes_back_undone_while_the_workers_are_stalled(workers):
    stuck, behind = [workers.submit(it) for it in (partial(time.sleep, 2), os.getpid)]
    assert workers.result_of(behind) is None
    stuck.result(60)
    assert eventually(lambda: workers.result_of(workers.submit(os.getpid))) != os.getpid()


def test_a_worker_outlasts_a_fault_and_ends_when_idle(workers):
    failed, pid = [workers.submit(it) for it in (partial(int, "x"), os.getpid)]
    assert failed.result(60) is None
    assert pid.result(60) not in (None, os.getpid())
    eventually(lambda: not psutil.pid_exists(pid.result()))
    assert not workers.are_ready


def test_a_batch_that_is_embedded_on_several_threads_keeps_each_vector_with_its_text(api):
    texts = [f"{TEXTS[n % 4]} {n // 8}" for n in range(60)]
    ids = api.write(*map(turn, texts))
    for place in (0, 7, 33, 59):
        (single,) = api.write(turn(texts[place]))
        one, other = (api.Get(id=it, include_vector=True).memory for it in (ids[place], single))
        assert one.vector and one.vector == other.vector
