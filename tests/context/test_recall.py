import pytest

from tests.calls import turn
from tests.context.reading import case, core, dialogue, held, section, small_talk, texts

CASES = {
    "dns": ("Pods cannot resolve service names after the upgrade.", "Restart CoreDNS."),
    "disk": ("The database server ran out of disk space.", "Rotate the write-ahead logs."),
    "tls": ("Browsers reject the site's expired certificate.", "Renew it and reload nginx."),
    "连接": ("订单服务连接数据库超时，连接池被占满。", "调大连接池，并修复未释放的连接。"),
    "打印": ("办公室的打印机总是卡纸。", "清理进纸滚轮。"),
}


def test_a_memory_carries_its_number_date_and_speaker_in_the_callers_zone(api):
    api.write(turn("My bike is a green Brompton.", "Ann", "old", event_time="2025-03-04T22:00:00Z"))
    context = api.BuildContext(query="which bike?", time_zone="Asia/Shanghai")
    assert "[1] (2025-03-05, Ann) My bike is a green Brompton.\n" in context.text


def test_the_last_user_turn_is_the_default_query(api):
    api.write(
        "The spare key hangs behind the boiler.",
        "Quarterly taxes are due in April.",
        *dialogue(["Where did I put the spare key?", "Are the quarterly taxes due?"]),
    )
    context = api.BuildContext(session_id="chat")
    assert texts(context, "MEMORIES") == ["The spare key hangs behind the boiler."]


@pytest.mark.parametrize(
    ("note", "question"),
    [
        ("A second key hangs behind the boiler.", "Any idea where I keep the spare house key?"),
        ("备用钥匙挂在锅炉后面。", "我出门忘带钥匙了，还有别的办法进屋吗？"),
    ],
)
def test_turns_are_not_relevant_merely_for_standing_near_the_question(api, note, question):
    api.write(note, *dialogue([*small_talk(30, not note.isascii()), question]))
    assert texts(api.BuildContext(session_id="chat", max_tokens=200), "MEMORIES")[0] == note


def test_a_memory_is_recalled_by_its_meaning_alone(api):
    api.write("Ann is allergic to peanuts.", "Quarterly taxes are due in April.")
    assert texts(api.BuildContext(query="suggest a snack"), "MEMORIES") == [
        "Ann is allergic to peanuts."
    ]


def test_an_older_turn_of_the_session_is_recalled(api):
    lines = small_talk(40)
    lines[4] = "we can spend no more than nine thousand on catering"
    api.write(*dialogue(lines))
    context = api.BuildContext(session_id="chat", query="catering budget", max_tokens=250)
    assert texts(context, "MEMORIES")[0] == lines[4]


def test_a_pinned_memory_comes_first(api):
    api.write("The train leaves at nine.", {"text": "Book window seats.", "pinned": True})
    assert texts(api.BuildContext(), "MEMORIES") == ["Book window seats."]
    context = api.BuildContext(query="When does the train leave?")
    assert texts(context, "MEMORIES") == ["Book window seats.", "The train leaves at nine."]


def test_hidden_memories_stay_out(api):
    past = {"expire_time": "2001-01-01T00:00:00Z"}
    api.write(
        core("Old rule.", **past),
        core("Shelved rule.", state="STATE_ARCHIVED"),
        turn("The old door code was 4417.", **past),
        {"text": "Old summary.", "kind": "KIND_SUMMARY", "session_id": "chat", **past},
        turn("What is the door code?"),
    )
    context = api.BuildContext(session_id="chat")
    assert [each.memory.text for each in context.memories] == ["What is the door code?"]


def test_shared_namespaces_give_core_memories_and_cases_but_no_turns(api):
    shared = f"{api.namespace}/team"
    problem, solution = CASES["dns"]
    api.write(
        core("Be brief."),
        "Service names end in .internal.",
        case(problem, solution),
        turn("Lunch is at noon."),
        namespace=shared,
    )
    context = api.BuildContext(session_id="chat", query=problem, shared_namespaces=[shared])
    assert all(held(context, name) for name in ("CORE", "MEMORIES", "EXPERIENCES"))
    assert {each.namespace for each in context.memories} == {shared}
    assert not section(context, "TURNS").text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("DNS lookups fail inside the Kubernetes cluster", ["dns"]),
        ("postgres says no space left on device", ["disk"]),
        ("users get an SSL warning when they open our page", ["tls"]),
        ("支付服务访问数据库一直超时，怎么办？", ["连接"]),
        ("打印机又卡纸了", ["打印"]),
        ("What should I cook for my sister's birthday?", []),
        ("Can you upgrade my seat on the flight?", []),
        ("How much space does a sofa need?", []),
        ("周末带孩子去哪里玩比较好？", []),
        ("我的订单到哪了", []),
        ("这家餐厅的服务怎么样？", []),
    ],
)
def test_only_an_experience_like_the_query_is_a_reference_case(api, query, expected):
    api.write(*(case(*parts, id=name) for name, parts in CASES.items()))
    cases = held(api.BuildContext(query=query), "EXPERIENCES")
    assert [each.memory.id for each in cases] == expected


def test_at_most_three_cases_are_given_with_their_confidence(api):
    api.write(
        *(case(f"The {it} server ran out of disk space.", f"Prune {it} files.") for it in "ABCDE")
    )
    context = api.BuildContext(query="a server ran out of disk space")
    confidences = [each.confidence for each in held(context, "EXPERIENCES")]
    assert len(confidences) == 3 and confidences == sorted(confidences, reverse=True)
    assert all(0.4 < it < 1 and f"confidence {it:.2f}" in context.text for it in confidences)


def test_a_failing_embedder_weakens_recall_and_says_so(endpoint_api):
    endpoint_api.write("The spare key is behind the boiler.", "Taxes are due.", case(*CASES["dns"]))
    endpoint_api.endpoint.status = 400
    context = endpoint_api.BuildContext(query="spare key, and pods cannot resolve service names")
    assert "behind the boiler" in context.text and "Restart CoreDNS." in context.text
    assert sum("could not be embedded" in each for each in context.warnings) == 1


def test_a_namespace_of_callers_vectors_is_recalled_by_words(api):
    api.write(case(*CASES["disk"], vector=[1, 0]), {"text": "Buy a disk.", "vector": [0, 1]})
    context = api.BuildContext(query="the database is out of disk space")
    assert held(context, "EXPERIENCES") and texts(context, "MEMORIES") == ["Buy a disk."]


def test_a_server_with_no_embedder_builds_a_context_by_words(own_server):
    api = own_server("--embedder", "none")
    api.write(
        "The kettle is blue", {"experience": {"problem": "Kettle leaks", "solution": "Reseal"}}
    )
    text = api.BuildContext(query="the kettle leaks").text
    assert ("blue" in text, "Reseal" in text) == (True, True)
