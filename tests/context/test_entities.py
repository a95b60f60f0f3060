import pytest

from tests.calls import turn
from tests.context.reading import dialogue, fact, held, section, small_talk, texts

NAMINGS = [
    ("One more thing. The project code name is Bluebird.", "Bluebird", "What is its code name?"),
    ("from now on we call the migration falcon-x, ok", "falcon-x", "what is the migration called"),
    ("The new billing service is called Tollgate.", "Tollgate", "Which service does billing?"),
    ("对了，这个项目的代号是蓝鲸。", "蓝鲸", "项目代号是什么？"),
    ("新的结算系统我们就叫它“听风”吧。", "听风", "结算系统叫什么？"),
]


@pytest.mark.parametrize(("said", "name", "question"), NAMINGS)
def test_a_name_from_turn_3_is_in_a_small_context_at_turn_40(api, said, name, question):
    lines = small_talk(40, in_chinese=not said.isascii())
    lines[2] = said
    api.write(*dialogue(lines))
    for is_reflected in (False, True):
        if is_reflected:
            api.Reflect(session_id="chat", wait=True)
        for budget in (120, 200, 400, 800):
            for query in ("", question, "warehouse 仓库"):
                context = api.BuildContext(session_id="chat", query=query, max_tokens=budget)
                assert said not in texts(context, "TURNS")
                assert name in context.text, (is_reflected, budget, query, context.text)


def test_a_name_is_kept_when_its_turn_is_recalled_for_something_else(api):
    lines = small_talk(40)
    filler = "There is more to say about that, of course. " * 60
    lines[2] = f"The code name is Bluebird. {filler}The caterer wants a deposit."
    api.write(*dialogue(lines))
    context = api.BuildContext(session_id="chat", query="caterer deposit", max_tokens=250)
    assert "The caterer wants a deposit." in context.text and "Bluebird" in context.text


def test_a_name_from_the_middle_of_a_very_long_session_is_kept(own_server):
    api = own_server("--embedder", "none")
    lines = small_talk(3000)
    lines[1500] = "The launch is code-named Marigold."
    turns = dialogue(lines)
    for start in range(0, 3000, 1000):
        api.write(*turns[start : start + 1000])
    context = api.BuildContext(session_id="chat", max_tokens=300)
    assert lines[1500] in section(context, "ENTITIES").text
    assert section(context, "TURNS").omitted_count + len(held(context, "TURNS")) == 3000
    assert len(section(context, "TURNS").omitted_ids) == 100


def test_the_table_gives_the_current_claims_of_entities_speakers_and_aliases(api):
    api.write(
        fact("Ann is allergic to sesame.", "Ann", "allergy", "sesame"),
        fact("Ann lives in Oslo.", "Ann", "residence", "Oslo", state="STATE_SUPERSEDED"),
        fact("Globex is also GX.", "Globex", "alias", "GX"),
        fact("They pay slowly.", "Globex", "payment_terms", "net 90"),
        fact("Bob keeps bees.", "Bob", "hobby", "bees"),
        turn("Draft the reminder, please.", "Ann", entities=["GX"]),
    )
    context = api.BuildContext(session_id="chat", query="quantum tunnelling")
    table = section(context, "ENTITIES").text
    assert "Ann is allergic to sesame." in table
    assert "Globex, also GX (" in table and "They pay slowly. (payment_terms: net 90)" in table
    assert "Oslo" not in context.text and "bees" not in table


def test_names_that_have_no_room_for_a_row_are_listed(api):
    api.write(*dialogue(small_talk(40)))
    table = section(api.BuildContext(session_id="chat", max_tokens=400), "ENTITIES")
    assert "\n[named] " in table.text and table.omitted_count
    assert all(city in table.text for city in ("Lisbon", "Osaka", "Denver", "Nairobi"))


def test_a_fact_does_not_stand_beside_the_turn_that_it_quotes(api):
    api.write(
        turn("By the way, I work at Initech.", "Ann", id="said"),
        fact("I work at Initech", "Ann", "employer", "Initech", source_ids=["said"]),
    )
    for session_id in ("chat", "another"):
        context = api.BuildContext(session_id=session_id, query="Where does Ann work?")
        assert context.text.count("I work at Initech") == 1
        assert not any(each.omitted_count for each in context.sections)
