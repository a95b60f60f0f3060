import pytest

from tests.api.mcp.agents import ROUTINE_TASK


@pytest.mark.parametrize(
    ("given", "tags"),
    [
        ('["茶", "work"]', ["茶", "work"]),
        ("[1.10, 2]", ["1.10", "2"]),
        ("work", ["work"]),
        ("[urgent] work", ["[urgent] work"]),
        ('{"a": 1}', ['{"a": 1}']),
        ([7, "b"], ["7", "b"]),
        ("[]", []),
        ("", []),
        (None, []),
    ],
)
def test_a_list_may_come_as_json_in_a_string_or_as_its_one_item(agent, api, given, tags):
    assert api.memory(agent.write(text="Tea at four", tags=given)["id"]).tags == tags


def test_a_namespace_of_digits_works_as_a_string_and_as_a_number(agent, api):
    memory_id = agent.write(text="Room 1042 is quiet", namespace="1042")["id"]
    assert api.Get(namespace="1042", id=memory_id).memory.text == "Room 1042 is quiet"
    assert "Room 1042 is quiet" in agent.texts(namespace=1042)
    assert agent.texts() == []


@pytest.mark.parametrize("text", ["[1,2]", "null", "123", "true", '{"a": 1}', '"quoted"', "a\x00b"])
def test_text_that_looks_like_something_else_stays_text(agent, api, text):
    memory = api.memory(agent.write(text=text, session_id=text)["id"])
    assert (memory.text, memory.session_id) == (text, text)


def test_numbers_and_booleans_may_come_as_strings_and_an_optional_as_null(agent):
    assert agent.commit(**ROUTINE_TASK, force="False")["outcome"] == "not_kept"
    memory_id = agent.commit(**ROUTINE_TASK, force="true", pitfalls=None, namespace=None)["id"]
    agent.write(text="Another", kind=None, role="", force=None)
    assert agent.texts(limit="1", cursor=None, id="") == ["Another"]
    assert agent.feedback(id=memory_id, helpful="false")["unhelpful_count"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "start"),
    [
        ("write", {"text": "a", "tag": "b"}, "memory_write has no argument 'tag'. It takes: text"),
        ("write", {}, "text: is required"),
        ("write", {"text": " \n"}, "text: is required"),
        ("write", {"text": {"a": 1}}, "text: must be a string, but is an object"),
        ("write", {"text": "a" * (2**20 + 1)}, "text: 1,048,577 bytes is over the limit"),
        ("write", {"text": "a", "kind": "memo"}, "kind: must be one of note, fact"),
        ("write", {"text": "a", "tags": ["b", ""]}, "tags[1]: must not be empty"),
        ("write", {"text": "a", "tags": [None]}, "tags[0]: must be a string, but is null"),
        ("write", {"text": "a", "tags": '["\\ud800"]'}, "tags[0]: holds half of a surrogate"),
        ("write", {"text": "a", "namespace": ""}, "namespace: must not be empty"),
        ("write", {"text": "a", "namespace": 1.1}, "namespace: must be a string, but is 1.1"),
        ("write", {"text": "a", "namespace": "n" * 257}, "namespace: 257 bytes is over"),
        ("write", {"text": "a", "kind": "turn", "session_id": "s" * 257}, "session_id: 257 bytes"),
        ("commit", {"problem": "a"}, "solution: is required"),
        ("commit", {"problem": "a", "solution": "b" * 2**20}, "problem, solution, symptoms"),
        ("search", {"query": "a", "limit": "nan"}, "limit: must be a whole number from 1 to 50"),
        ("search", {"query": "a", "limit": 10**40}, "limit: must be a whole number"),
        ("search", {"query": "a", "limit": True}, "limit: must be a whole number"),
        ("search", {"query": "a", "tags": ["t" * 257]}, "tags[0]: 257 bytes is over"),
        ("search", {"query": "a", "cursor": "下一页"}, "cursor: is not from this listing"),
        ("context", {"max_tokens": 0}, "max_tokens: must be a whole number from 1 to 20,000"),
        ("list", {"id": "a", "tags": "b"}, "tags: filters a listing"),
        ("delete", {"ids": "[]"}, "ids: is required"),
        ("feedback", {"id": "a", "helpful": "maybe"}, "helpful: must be true or false"),
        ("feedback", {"id": "a", "helpful": True}, "id: namespace 'test/"),
    ],
)
def test_an_error_names_the_tools_own_argument_and_the_cause(agent, api, tool, arguments, start):
    assert agent.error(tool, **arguments).startswith(start)
    assert api.texts() == []
