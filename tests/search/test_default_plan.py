from datetime import UTC, datetime, timedelta

import pytest

from tests.calls import turn

NOW = datetime(2024, 6, 12, 12, tzinfo=UTC)  # A Wednesday.

CHATTER = [
    "The bus was late again this morning",
    "My sister is repainting her kitchen",
    "We ordered noodles for the whole office",
    "The printer on the second floor keeps jamming",
    "I need to renew my library card",
    "There is a new bakery by the station",
]


def days_ago(days):
    return (NOW - timedelta(days=days)).isoformat()


def chatter(session="other"):
    return [turn(text, ["Ines", "Omar"][n % 2], session) for n, text in enumerate(CHATTER)]


def signals(hit):
    return {signal.name: signal.share for signal in hit.signals}


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("Which pets do I have?", "My beagle chewed the sofa"),
        ("any food allergies?", "Peanuts make my throat swell"),
        ("What instrument do I play?", "Cello practice went well"),
    ],
)
def test_a_memory_is_found_by_meaning_with_no_word_in_common(api, query, answer):
    api.write(*CHATTER, answer)
    assert api.found(query)[0] == answer


def test_the_shares_of_an_explained_score_add_up_to_it(api):
    api.write(*chatter(), "A note about the bakery")
    hits = api.Search(query="When did Omar see the bakery today?", explain=True).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert sum(signals(hit).values()) == pytest.approx(hit.score, abs=1e-4)
    assert {"keyword", "vector", "date"} <= set(signals(hits[0]))
    assert not api.Search(query="bakery").hits[0].signals


def test_an_answer_is_found_through_the_question_before_it(api):
    api.write(*chatter())
    api.write(turn("Where did you spend your honeymoon?", "Ines"), *chatter("interleaved"))
    api.write(turn("Madeira, and we would gladly go back", "Omar"))
    assert "Madeira, and we would gladly go back" in api.found("Omar's honeymoon", limit=2)


@pytest.mark.parametrize(
    ("speakers", "text", "query"),
    [
        (["Ines Duarte", "Omar Aziz"], "I started learning the violin", "What is {} learning?"),
        (["王芳", "李明"], "我最近在学小提琴", "{}在学什么？"),
    ],
)
def test_the_speaker_whom_the_query_names_comes_first(api, speakers, text, query):
    api.write(*(turn(text, speaker, speaker) for speaker in speakers))
    for speaker in speakers:
        hits = api.Search(query=query.format(speaker.split()[0].lower())).hits
        assert (hits[0].memory.speaker, len(hits)) == (speaker, 2)


def test_a_speakers_name_alone_finds_their_turns(api):
    api.write(*chatter())
    assert {hit.memory.speaker for hit in api.Search(query="Omar", limit=3).hits} == {"Omar"}


def test_an_entity_from_the_caller_is_found_though_the_text_lacks_it(api):
    api.write(*CHATTER, {"text": "Prefers aisle seats", "entities": ["user_001"]})
    assert api.found("what do we know of user_001?")[0] == "Prefers aisle seats"


def test_a_short_exact_note_is_not_buried_by_turns(api):
    api.write(*chatter(), turn("The gate agent was very kind to me at the airport", "Ines"))
    api.write("Gate 31", "Gate 32")
    assert api.found("Gate 31")[0] == "Gate 31"


def test_yesterday_is_read_in_the_writers_time_zone(api):
    memory = {"id": "a", "text": "昨天去看了牙医", "event_time": "2024-03-01T00:30:00+08:00"}
    api.write(memory, time_zone="Asia/Shanghai")
    api.write({"text": "去看了眼科", "event_time": "2024-02-26T12:00:00+08:00"})
    (dated,) = api.Get(id="a").memory.dates
    assert (dated.first_day, dated.last_day) == ("2024-02-29", "2024-02-29")
    for query in ("2月29日去看了什么？", "What happened on 29 February?"):
        assert api.found(query, reference_time="2024-03-10T00:00:00Z")[0] == memory["text"]


def test_a_querys_day_is_read_in_its_time_zone(api):
    api.write(
        {"text": "went jogging early", "event_time": "2024-05-03T22:00:00Z"},
        {"text": "went jogging late", "event_time": "2024-05-04T22:00:00Z"},
    )
    query = {"query": "jogging on 4 May 2024"}
    assert api.found(**query)[0] == "went jogging late"
    assert api.found(**query, time_zone="+08:00")[0] == "went jogging early"


@pytest.mark.parametrize(
    ("query", "stale", "recent"),
    [
        ("What did I do last week?", "Last week I ran a marathon", ["Fixed a tap", "Saw a play"]),
        ("我上周做了什么？", "上周我跑了马拉松", ["修好了水龙头", "看了一场话剧"]),
    ],
)
@pytest.mark.parametrize("kind", ["KIND_NOTE", "KIND_TURN"])
def test_last_weeks_memories_beat_an_old_one_that_says_last_week(api, query, stale, recent, kind):
    ages = {stale: 300, recent[0]: 6, recent[1]: 8, "Bought stamps": 0, "Sold the van": 40}
    api.write(
        *({"text": text, "kind": kind, "event_time": days_ago(n)} for text, n in ages.items())
    )
    reply = api.Search(query=query, reference_time=NOW.isoformat(), explain=True)
    assert {hit.memory.text for hit in reply.hits[:2]} == set(recent)
    assert [(it.first_day, it.last_day) for it in reply.query_dates] == [
        ("2024-06-03", "2024-06-09")
    ]
    assert len(reply.hits) == len(ages)


@pytest.mark.parametrize("query", ["五万年前的壁画", "May I ask"])
def test_no_date_is_read_into_a_query_that_has_none(api, query):
    api.write(query)
    reply = api.Search(query=query, explain=True)
    assert (len(reply.hits), reply.query_dates) == (1, [])


def test_a_query_that_the_model_cannot_read_goes_by_words_and_says_so(api):
    api.write("我对花生过敏", "周末想去爬山", "我的猫叫团子")
    reply = api.Search(query="我对什么过敏？")
    assert reply.hits[0].memory.text == "我对花生过敏"
    assert "multilingual" in reply.warnings[0]


def test_a_larger_limit_only_adds_hits(api):
    api.write(*(turn(f"{text} ({n})", session=str(n)) for n in range(25) for text in CHATTER))
    found = api.found("trouble with the printer", limit=150)
    assert len(found) == 150
    assert api.found("trouble with the printer", limit=5) == found[:5]


def test_a_query_of_the_greatest_length_is_answered(api):
    api.write(*chatter())
    words = " ".join(f"w{n} 5月{n % 28 + 1}日" for n in range(2000))
    assert len(api.found(words + " printer", limit=1000, explain=True)) == len(CHATTER)


@pytest.mark.parametrize(
    ("query", "answer", "rivals"),
    [
        ("What did I drink yesterday?", ("I had a cider", 1), {"Yesterday I drank coffee": 200}),
        ("我昨天买了什么", ("入手一台相机", 1), {"昨天我买了雨伞": 150}),
        ("What do I do on Monday?", ("I swim every Monday", 40), {"I paid the bill": 2}),
        ("What is on tomorrow?", ("Vet visit on June 13", 9), {"I paid the bill": 0}),
        ("What should I cook tonight?", ("I am vegetarian", 40), {"Reset my router": 0}),
    ],
)
def test_a_date_counts_for_what_the_query_means_by_it(api, query, answer, rivals):
    ages = dict([answer]) | rivals | {"Sold the van": 70}
    api.write(*({"text": text, "event_time": days_ago(age)} for text, age in ages.items()))
    assert api.found(query, reference_time=NOW.isoformat())[0] == answer[0]


def test_the_right_identifier_beats_near_copies_of_the_rest_of_the_query(api):
    api.write(*(f"Ticket HD-{n} was sent to the supplier" for n in range(500, 700)), "HD-81 lost")
    assert api.found("Was ticket HD-81 sent to the supplier?")[0] == "HD-81 lost"


def test_a_speaker_whose_memories_are_gone_is_an_ordinary_word_again(api):
    api.write(*chatter(), turn("We loved Florence", "Ines"))
    before = api.Search(query="Florence trip").hits
    api.Delete(ids=api.write(turn("hello", "Florence", "another")))
    assert api.Search(query="Florence trip").hits == before


def test_an_edited_turn_keeps_its_neighbours_and_a_moved_one_gains_others(api):
    question, answer = api.write(turn("Your favourite composer?", "Ines"), turn("Hmm", "Omar"))
    api.write(*chatter())

    def answers():
        hits = api.Search(query="favourite composer", explain=True).hits
        return {hit.memory.id for hit in hits if signals(hit).get("answers_question", 0) > 1}

    assert answers() == {answer}
    api.Update(memory={"id": question, "text": "Who is your favourite composer?"})
    assert answers() == {answer}
    api.Update(memory={"id": question, "session_id": "other"})
    assert answer not in answers()
    api.Update(memory={"id": answer, "session_id": "other"})
    assert answer in answers()
