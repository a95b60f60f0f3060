"""Kills a busy server at random moments, and holds what it then has against a model.

KILL_ROUNDS and KILL_SEED set the length and the course of a longer run. With -s, it tells what the
kills interrupted.
"""

import os
import random
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from rearview_server.models.loading import DEFAULT_MODEL
from rearview_server.safekeeping.backup_file import unpack
from rearview_server.safekeeping.backup_folder import backups_in
from rearview_server.storage import keys
from rearview_server.storage.database import Database
from rearview_server.storage.reader import read_namespaces
from tests.calls import eventually, keyword, turn, vector
from tests.embeddings_endpoint import EmbeddingsEndpoint
from tests.safekeeping.stores import problems_in

pytestmark = pytest.mark.single_machine

MOMENTS = ["write", "reflect", "index build", "backup", "re-embed"]
ROUNDS = int(os.environ.get("KILL_ROUNDS", len(MOMENTS)))
SEED = int(os.environ.get("KILL_SEED", 7))
MOST_STEPS_A_ROUND = 5000
PAGE_SIZE = 1000
CITIES = ["Leeds", "York", "Oslo", "Lima", "Pune"]


class Tenant:
    """Changes a namespace of its own, a call at a time, so that at most one is in doubt."""

    def __init__(self, api, name, batch_size, most_memories):
        self.api, self.name, self.chance = api, name, random.Random(f"{SEED}{name}")
        self.batch_size, self.most_memories = batch_size, most_memories
        self.texts, self.job_ids, self.count = {}, [], 0
        self.in_doubt = None

    def run(self):
        try:
            for _ in range(MOST_STEPS_A_ROUND):
                self.in_doubt = self.next_step()
                self.send()
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error

    def next_step(self):
        """The call, and the texts as they will be after it."""
        chance, ids = self.chance, list(self.texts)
        if len(ids) > self.most_memories:
            return "DeleteNamespace", {}, {}
        if ids and (luck := chance.random()) < 0.2:
            gone = chance.sample(ids, min(len(ids), 2))
            kept = {id_: text for id_, text in self.texts.items() if id_ not in gone}
            return "Delete", {"ids": gone, "purge": luck < 0.05}, kept
        if ids and luck < 0.35:
            memory = {"id": chance.choice(ids), "text": self.new_text()}
            return "Update", {"memory": memory}, self.texts | {memory["id"]: memory["text"]}
        new = {f"m{self.count}": self.new_text() for _ in range(self.batch_size)}
        turns = [turn(text, id=id_, session=f"s{self.count // 30}") for id_, text in new.items()]
        return "Write", {"memories": turns, "end_session": chance.random() < 0.3}, self.texts | new

    def new_text(self):
        self.count += 1
        word = "".join(self.chance.choices("bcdfgklmnprstvz", k=12))
        return f"{word} {word[::-1]}. I moved to {self.chance.choice(CITIES)}."

    def send(self):
        rpc, fields, after = self.in_doubt
        # The same after a kill, and different for every step.
        key = f"{rpc}-{self.count}-{len(self.texts)}-{len(after)}"
        request = self.api.request(rpc, namespace=self.name, idempotency_key=key, **fields)
        reply = self.api.rpc(rpc)(request, timeout=120)
        takes_jobs = rpc == "DeleteNamespace" or fields.get("purge")
        self.job_ids = [] if takes_jobs else [*self.job_ids, *getattr(reply, "job_ids", ())]
        self.texts, self.in_doubt = after, None

    def stored(self):
        every = {"include_superseded": True, "include_archived": True}
        memories = self.api.listed(namespace=self.name, filter=every, page_size=PAGE_SIZE)
        return {it.id: it.text for it in memories if not it.reflector}, memories

    def verify(self):
        texts, memories = self.stored()
        assert texts in (self.texts, self.in_doubt and self.in_doubt[2])
        present = {memory.id for memory in memories}
        if len(memories) < PAGE_SIZE:  # Between pages, a job may be at work.
            assert all(present.issuperset(memory.source_ids) for memory in memories)
        if self.in_doubt:
            self.api.ListNamespaces()  # Which waits for the connection.
            self.send()
            assert self.stored()[0] == self.texts
        for job_id in self.job_ids[-3:]:
            job = self.api.GetJob(namespace=self.name, id=job_id, wait=True).job
            assert job.HasField("finish_time") and not job.error
        for text in self.chance.sample(list(self.texts.values()), min(len(self.texts), 2)):
            eventually(lambda text=text: self.finds(vector(text)) == text)
            assert self.finds(keyword(text[:12])) == text

    def finds(self, query):
        fields = {"queries": [query], "filter": {"kinds": ["KIND_TURN"]}, "limit": 1}
        return next(iter(self.api.found(namespace=self.name, **fields)), None)


def left_unfinished(data_dir, backups, scratch):
    """Checks a copy, so that the server is the first to open the real one."""
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(data_dir, scratch)
    with closing(Database(scratch)) as database:
        found = {
            "reflect": any(True for _ in database.scan(keys.UNFINISHED_JOBS)),
            "purge": any(True for _ in database.scan(keys.PURGES)),
            "re-embed": any(it.info.reembedding.embedder for it in read_namespaces(database)),
            "index build": any(data_dir.glob("indexes/*.draft")),
            "backup": any(backups.glob("*.draft")),
        }
    assert problems_in(scratch) == []
    for backup in backups_in(backups)[-1:]:
        shutil.rmtree(scratch)
        scratch.mkdir()
        with backup.open("rb") as file:
            unpack(file, backup.name, scratch)
        assert problems_in(scratch) == []
    return [work for work, is_unfinished in found.items() if is_unfinished]


def unless_erased(call, **fields):
    try:
        call(**fields)
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.NOT_FOUND


def await_moment(moment, chance, api, backups):
    """Saving an index and a backup are brief, so their drafts are watched for."""
    time.sleep(chance.uniform(0.05, 0.8))
    folder = {"index build": api.server.data_dir / "indexes", "backup": backups}.get(moment)
    if folder:
        end = time.monotonic() + 5
        while not any(folder.glob("*.draft")) and time.monotonic() < end:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.004))
    elif moment == "reflect":
        unless_erased(api.Reflect, namespace="bulk", force=True)
        time.sleep(chance.uniform(0, 0.1))
    elif moment == "re-embed":
        for namespace in api.ListNamespaces().namespaces:
            unless_erased(api.Reembed, namespace=namespace.name)
        time.sleep(chance.uniform(0, 1))


@pytest.mark.timeout(180 * ROUNDS)
def test_nothing_acknowledged_is_lost_and_nothing_deleted_comes_back(own_server, tmp_path):
    chance, backups, interrupted = random.Random(SEED), tmp_path / "backups", Counter()
    common = ["--exact-vectors", "40", "--backup-dir", str(backups), "--backup-keep", "2"]
    common += ["--backup-every-seconds", "1"]
    with EmbeddingsEndpoint() as endpoint:
        models = [
            ["--embedder", DEFAULT_MODEL, "--previous-embedder", "scripted"],
            ["--embedder", "scripted", "--previous-embedder", DEFAULT_MODEL],
        ]
        models[0] += ["--previous-embedder-base-url", endpoint.url]
        models[1] += ["--embedder-base-url", endpoint.url]
        api = own_server(*common, *models[0])
        tenants = [Tenant(api, name, 3, 150) for name in ("ana", "bo")]
        tenants.append(Tenant(api, "bulk", 30, 700))
        for number in range(ROUNDS):
            with ThreadPoolExecutor(len(tenants)) as pool:
                runs = [pool.submit(tenant.run) for tenant in tenants]
                try:
                    await_moment(MOMENTS[number % len(MOMENTS)], chance, api, backups)
                finally:
                    api.server.kill()
                for run in runs:
                    run.result()
            interrupted["write"] += any(tenant.in_doubt for tenant in tenants)
            interrupted.update(left_unfinished(api.server.data_dir, backups, tmp_path / "copy"))
            for draft in backups.glob("*.draft"):  # Or the next round would take it for its own.
                draft.unlink()
            if MOMENTS[(number + 1) % len(MOMENTS)] == "re-embed":
                api.server.flags[-len(models[0]) :] = models[(number // len(MOMENTS) + 1) % 2]
            api.server.start()
            for tenant in tenants:
                tenant.verify()
        api.server.stop()
    print(f"\n{ROUNDS} kills, which interrupted: {dict(interrupted)}")
