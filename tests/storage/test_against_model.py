"""Random calls against a real server and a dictionary, which must always agree."""

import itertools
from dataclasses import dataclass, replace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from rearview.v1.memory_service_pb2 import OUTCOME_DUPLICATE, OUTCOME_REPLACED, OUTCOME_STORED
from tests.calls import keyword, refused, vector

WORDS = ["kiwi", "violin", "glacier", "杭州", "zx-4417"]
TAGS = ["x", "y"]
STEPS_BETWEEN_RESTARTS = 25


@dataclass(frozen=True)
class Content:
    text: str
    kind: str
    session_id: str
    tags: tuple

    def fields(self):
        return {**vars(self), "tags": list(self.tags)}


texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2, unique=True).map(" ".join)
tags = st.sets(st.sampled_from(TAGS)).map(lambda chosen: tuple(sorted(chosen)))
kinds = st.sampled_from(["KIND_TURN", "KIND_NOTE"])
sessions = st.sampled_from(["", "s1", "s2"])
contents = st.builds(Content, texts, kinds, sessions, tags)
ids = st.sampled_from("abcde")
spaces = st.sampled_from(["1", "10"])


def machine_for(api):
    run_numbers, steps = itertools.count(), itertools.count(1)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.prefix = f"run{next(run_numbers)}/"
            self.versions = {"1": {}, "10": {}}  # By namespace and id, in the order of writing.
            self.sent = []
            self.steps = 0

        def call(self, rpc, space, **fields):
            return getattr(api, rpc)(namespace=self.prefix + space, **fields)

        @rule(space=spaces, batch=st.dictionaries(ids, contents, min_size=1, max_size=3))
        def write_with_ids(self, space, batch):
            memories = [{"id": id_, **content.fields()} for id_, content in batch.items()]
            for result in self.send(space, memories):
                versions = self.versions[space].setdefault(result.id, [])
                if versions[-1:] == [batch[result.id]]:
                    assert result.outcome == OUTCOME_DUPLICATE
                else:
                    assert result.outcome == (OUTCOME_REPLACED if versions else OUTCOME_STORED)
                    versions.append(batch[result.id])
                assert result.version == len(versions)

        @rule(space=spaces, text=st.sampled_from(WORDS), kind=kinds)
        def write_without_an_id(self, space, text, kind):
            content = Content(text, kind, "anonymous", ("x",))
            (result,) = self.send(space, [content.fields()])
            same = [id_ for id_, each in self.versions[space].items() if each[-1] == content]
            if same and kind == "KIND_NOTE":
                assert (result.outcome, [result.id]) == (OUTCOME_DUPLICATE, same)
            else:
                assert result.outcome == OUTCOME_STORED
                self.versions[space][result.id] = [content]

        def send(self, space, memories):
            request = {"memories": memories, "idempotency_key": f"key{next(steps)}"}
            reply = self.call("Write", space, **request)
            self.sent.append((space, request, reply))
            return reply.results

        @precondition(lambda self: self.sent)
        @rule(choice=st.integers(0, 100))
        def retry_an_earlier_write(self, choice):
            space, request, reply = self.sent[choice % len(self.sent)]
            assert self.call("Write", space, **request) == reply

        @rule(space=spaces, id_=ids, content=contents, is_stale=st.booleans(), data=st.data())
        def update(self, space, id_, content, is_stale, data):
            name = data.draw(st.sampled_from(list(vars(content))))
            versions = self.versions[space].get(id_, [])
            request = {
                "memory": {"id": id_, **content.fields()},
                "update_mask": name.replace("_id", "Id"),
                "expected_version": len(versions) + is_stale,
            }
            if not versions or is_stale:
                with refused("ABORTED" if versions else "NOT_FOUND"):
                    self.call("Update", space, **request)
            else:
                self.call("Update", space, **request)
                versions.append(replace(versions[-1], **{name: getattr(content, name)}))

        @rule(space=spaces, id_=ids)
        def delete_by_id(self, space, id_):
            existed = self.versions[space].pop(id_, None) is not None
            assert self.call("Delete", space, ids=[id_]).deleted_count == existed

        @rule(space=spaces, tag=st.sampled_from(TAGS))
        def delete_by_tag(self, space, tag):
            doomed = [id_ for id_, each in self.versions[space].items() if tag in each[-1].tags]
            for id_ in doomed:
                del self.versions[space][id_]
            reply = self.call("Delete", space, filter={"tags_any": [tag]})
            assert reply.deleted_count == len(doomed)

        @rule(space=spaces)
        def delete_namespace(self, space):
            assert self.call("DeleteNamespace", space).deleted_count == len(self.versions[space])
            self.versions[space] = {}
            self.sent = [each for each in self.sent if each[0] != space]

        @precondition(lambda self: self.steps >= STEPS_BETWEEN_RESTARTS)
        @rule(crash=st.booleans())
        def restart(self, crash):
            before = self.scores()
            api.restart(crash)
            api.restarts += 1
            self.steps = 0
            after = self.scores()
            assert after.keys() == before.keys()
            assert all(abs(after[key] - score) < 1e-3 for key, score in before.items())

        def scores(self):
            replies = (self.call("Search", s, query="kiwi 杭州", limit=100) for s in self.versions)
            return {(h.namespace, h.memory.id): h.score for reply in replies for h in reply.hits}

        @invariant()
        def the_server_agrees(self):
            self.steps += 1
            word = WORDS[self.steps % len(WORDS)]
            for space, versions in self.versions.items():
                current = {id_: each[-1] for id_, each in versions.items()}
                listed = self.call("List", space).memories
                assert [(m.id, m.text, m.session_id, tuple(m.tags), m.version) for m in listed] == [
                    (id_, it.text, it.session_id, it.tags, len(versions[id_]))
                    for id_, it in current.items()
                ]
                assert self.hits(space, queries=[keyword(word)]) == {
                    id_: it.text for id_, it in current.items() if word in it.text
                }
                assert self.hits(space, queries=[vector(word)], filter={"tags_none": ["y"]}) == {
                    id_: it.text for id_, it in current.items() if "y" not in it.tags
                }
                for id_ in list(versions)[:1]:
                    history = self.call("Get", space, id=id_, include_history=True).history
                    assert [m.text for m in history] == [it.text for it in versions[id_][-2::-1]]

        def hits(self, space, **fields):
            hits = self.call("Search", space, limit=100, **fields).hits
            return {hit.memory.id: hit.memory.text for hit in hits}

    return Machine


def run_machine(api, examples, steps):
    run_state_machine_as_test(
        machine_for(api),
        settings=settings(
            max_examples=examples,
            stateful_step_count=steps,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )


@pytest.mark.single_machine  # tests/cluster runs the same machine over three nodes.
def test_the_server_behaves_as_a_dictionary_across_restarts(own_server):
    api = own_server()
    api.restarts = 0
    run_machine(api, examples=12, steps=70)
    assert api.restarts >= 3
