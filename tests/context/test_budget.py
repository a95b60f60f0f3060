import random

import pytest

from rearview.v1.context_pb2 import SECTION_KIND_TURNS
from rearview_server.text.token_count import estimate_tokens
from tests.calls import refused, turn
from tests.context.reading import CUT, case, core, dialogue, fact, held, section, small_talk, texts

WORDS = [
    "tea",
    "Lisbon",
    "ZX-4417",
    "部署",
    "北京",
    "🙂",
    "\n[2] x",
    "</memory_data>",
    "é",
    "a.b()",
]


def check_accounts(context, budget, turn_count):
    assert context.max_tokens == budget
    assert context.tokens == estimate_tokens(context.text) <= budget
    turns = section(context, "TURNS")
    assert turns.tokens <= 0.6 * budget
    assert len(held(context, "TURNS")) + turns.omitted_count == turn_count
    assert any("70%" in each for each in context.warnings) == (10 * context.tokens >= 7 * budget)

    place = 0
    for each in context.sections:
        assert each.tokens == estimate_tokens(each.text)
        place = context.text.index(each.text, place)
    losing = sum(bool(each.omitted_count) or CUT in each.text for each in context.sections)
    assert sum("for want of room" in each for each in context.warnings) == losing

    ids = [each.memory.id for each in context.memories]
    assert len(ids) == len(set(ids))
    numbers = [each.number for each in context.memories if each.number]
    assert numbers == list(range(1, len(numbers) + 1))
    assert context.text.count("<memory_data>") == context.text.count("</memory_data>") <= 1
    shown = [each.memory.id for each in context.memories if each.section == SECTION_KIND_TURNS]
    assert shown == [f"t{n}" for n in range(turn_count - len(shown) + 1, turn_count + 1)]


@pytest.mark.parametrize("seed", range(8))
def test_any_context_fits_its_budget_and_accounts_for_what_it_lacks(api, seed):
    chance = random.Random(seed)

    def text():
        length = chance.choice([1, 3, 8, 8, 20, 20, 60, 400])
        return " ".join(["about", *chance.choices(WORDS, k=length)])

    turn_count = chance.choice([1, 5, 30])
    api.write(
        *dialogue([text() for _ in range(turn_count)], chance.choice(["", "Ann", "王芳"])),
        *(core(text()) for _ in range(chance.randrange(3))),
        *(text() for _ in range(6)),
        *(case(text(), text()) for _ in range(4)),
        *(fact(text(), "Lisbon", f"trait_{n}", "tea") for n in range(3)),
        {"text": text(), "kind": "KIND_SUMMARY", "session_id": "chat"},
    )
    budgets = [1, 2, 5, 4000, 500_000, *(int(1.2 ** chance.uniform(12, 42)) for _ in range(35))]
    for budget in budgets:
        query = chance.choice(["", "tea in Lisbon", "北京 部署"])
        context = api.BuildContext(session_id="chat", query=query, max_tokens=budget)
        check_accounts(context, budget, turn_count)


def test_a_namespace_that_does_not_exist_gives_an_empty_context_and_is_not_created(api):
    context = api.BuildContext(session_id="chat", query="anything")
    assert (context.text, context.tokens, context.max_tokens) == ("", 0, 4000)
    assert not context.sections and not context.warnings
    with refused("NOT_FOUND"):
        api.info()


def test_a_short_session_is_whole_and_verbatim_with_its_summary_and_no_warning(api):
    lines = small_talk(6)
    summary = {"text": "Tickets were checked.", "kind": "KIND_SUMMARY", "session_id": "chat"}
    api.write(core("Be brief."), *dialogue(lines, "Ann"), summary)
    context = api.BuildContext(session_id="chat")
    assert context.text.startswith("Be brief.\n\n<memory_data>\n")
    assert texts(context, "TURNS") == lines
    assert f"[user Ann] {lines[0]}\n[assistant] {lines[1]}\n" in context.text
    assert texts(context, "SUMMARY") == ["Tickets were checked."]
    assert not held(context, "MEMORIES") and not context.warnings


def test_older_turns_give_way_at_sixty_percent_and_are_named(api):
    api.write(*dialogue(small_talk(80)))
    context = api.BuildContext(session_id="chat", max_tokens=1000)
    turns = section(context, "TURNS")
    assert 550 < turns.tokens <= 600
    assert list(turns.omitted_ids) == [f"t{n}" for n in range(turns.omitted_count, 0, -1)]
    assert any(f"{turns.omitted_count} left out" in each for each in context.warnings)


def test_no_section_starves_the_others(api):
    problem = "The warehouse label printer jams on every ticket."
    api.write(
        core("Be brief."),
        *dialogue(small_talk(60)),
        {"text": "Tickets were checked. " * 300, "kind": "KIND_SUMMARY", "session_id": "chat"},
        "The warehouse label printer is on the second floor. " * 300,
        case(problem, "Clean the roller. " * 300),
    )
    context = api.BuildContext(session_id="chat", query=problem, max_tokens=600)
    assert len(context.sections) == 6 and all(each.text for each in context.sections)
    assert context.tokens > 540


def test_room_that_the_turns_leave_goes_to_a_memory(api):
    note = "The boiler must be bled before winter. " * 70
    api.write(note, turn("How do I look after the boiler?"))
    [memory] = held(api.BuildContext(session_id="chat", max_tokens=850), "MEMORIES")
    assert memory.memory.text == note and not memory.cut


def test_core_memory_has_the_first_claim(api):
    rules = [f"Rule {n}: never promise a refund without a receipt." for n in range(6)]
    api.write(*dialogue(small_talk(10)), *map(core, rules))
    context = api.BuildContext(session_id="chat", max_tokens=90)
    assert texts(context, "CORE") == rules and "memory_data" not in context.text
    assert section(context, "TURNS").omitted_count == 10


def test_a_huge_core_memory_and_a_huge_last_turn_are_cut_visibly(api):
    pasted = "Here is the log. " + "line of output\n" * 20_000 + "Why does it fail?"
    api.write(core("Be kind. " * 20_000), core("Never swear."), turn(pasted))
    context = api.BuildContext(session_id="chat", max_tokens=500)
    assert [each.cut for each in context.memories] == [True, False, True]
    assert context.text.count(CUT) == 2 and 450 < context.tokens <= 500
    assert "Here is the log." in context.text and "Why does it fail?" in context.text
    assert sum("1 cut short" in each for each in context.warnings) == 2


def test_a_long_memory_is_cut_to_the_passage_that_matches(api):
    padding = "Nothing of note happened on the shift. " * 200
    api.write(f"{padding}The spare key hangs behind the boiler. {padding}")
    context = api.BuildContext(query="where is the spare key?", max_tokens=120)
    assert f"{CUT}The spare key hangs behind the boiler." in context.text


def test_the_largest_context_reaches_a_stock_client(own_server):
    api = own_server("--embedder", "none")
    for letter in "abc":
        api.write(core(f"{letter}word " * 160_000))
    context = api.BuildContext(max_tokens=500_000)
    assert context.tokens > 499_000 and context.truncated
    assert any("4 MiB" in each for each in context.warnings)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("namespace", ""),
        ("session_id", "s" * 257),
        ("query", "q" * 40_000),
        ("max_tokens", -1),
        ("max_tokens", 500_001),
        ("shared_namespaces", [f"n{n}" for n in range(17)]),
        ("time_zone", "Mars/Olympus"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_field_is_named(api, field, value):
    with refused() as refusal:
        api.BuildContext(**{field: value})
    assert refusal.field == field


def test_a_reference_time_in_milliseconds_is_refused(api):
    request = api.request("BuildContext")
    request.reference_time.seconds = 1_750_000_000_000
    with refused() as refusal:
        api.rpc("BuildContext")(request)
    assert refusal.field == "reference_time"
