import random
from datetime import UTC, datetime

import pytest

from rearview.v1.memory_pb2 import ROLE_ASSISTANT, ROLE_TOOL, ROLE_USER, Memory
from rearview_server.reflect.reflector import Window
from rearview_server.reflect.rules.summary import summarise
from rearview_server.reflect.summary_text import summary_text
from rearview_server.text.token_count import estimate_tokens

ROLES = {"U": ROLE_USER, "A": ROLE_ASSISTANT, "T": ROLE_TOOL}


def turns_of(*said):
    """Each is a role's initial, a space and the text."""
    return [Memory(id=f"t{n}", role=ROLES[it[0]], text=it[2:]) for n, it in enumerate(said)]


def summary_of(turns, limit=300, last=None, aim=None):
    aim = aim or sum(estimate_tokens(turn.text) for turn in turns) // 5
    return summarise(Window(turns, frozenset(), last, aim, limit))


def parts_of(*said):
    return summary_of(turns_of(*said)).parts


def text_of(*said):
    summary = summary_of(turns_of(*said))
    return summary_text(summary.parts) if summary else ""


def test_a_session_is_told_in_four_parts():
    summary = summary_of(
        turns_of(
            "U Hi there!",
            "U Can you find me a train to Ghent on Friday?",
            "A Your seat on train IC-2231 is booked. I'll email the invoice tomorrow.",
            "U By the way, I prefer quiet carriages.",
            "A Great! Anything else?",
        )
    )
    assert summary_text(summary.parts).splitlines() == [
        "Requests:",
        "user: Can you find me a train to Ghent on Friday?",
        "Confirmed facts:",
        "assistant: Your seat on train IC-2231 is booked.",
        "Open items:",
        "assistant: I'll email the invoice tomorrow.",
        "Preferences:",
        "user: I prefer quiet carriages.",
    ]
    assert summary.source_ids == ["t1", "t2", "t3"]


def test_a_chinese_session_is_told_in_chinese():
    text = text_of(
        "U 你好！",
        "U 帮我订一张周五去南京的高铁票。",
        "A 已为您订好G7012次。发票我会明天发给您。",
        "U 我喜欢靠窗的座位。",
    )
    assert text.splitlines() == [
        "请求：",
        "用户: 帮我订一张周五去南京的高铁票。",
        "已确认事实：",
        "助手: 已为您订好G7012次。",
        "待办事项：",
        "助手: 发票我会明天发给您。",
        "偏好：",
        "用户: 我喜欢靠窗的座位。",
    ]


@pytest.mark.parametrize(
    ("item", "unrelated", "settling"),
    [
        (
            "A I'll email the invoice tomorrow.",
            "A I booked the taxi.",
            "A I have sent the invoice.",
        ),
        (
            "U I still need to renew my passport.",
            "U I haven't renewed my passport.",
            "U Passport renewed!",
        ),
        ("A I will refund order 5512.", "A I refunded order 7781.", "A Order 5512 is refunded."),
        ("U 合同还没签。", "U 机票已经买了。", "U 合同已经签好了。"),
        ("A 我会把报价单发给您。", "A 报价单还没发。", "A 报价单已发到您的邮箱。"),
    ],
)
def test_an_item_is_open_until_a_later_turn_settles_it(item, unrelated, settling):
    assert any(item[2:] in line for line in parts_of(item, unrelated).open_items)
    assert item[2:] not in text_of(item, unrelated, settling)


def test_handing_something_over_keeps_only_the_speakers_own_promise():
    draft = "A Here is the draft agenda."
    assert "I'll write" not in text_of("U The code is 4417.", "A I'll write a draft agenda.", draft)
    assert parts_of("U I need to print the draft agenda.", draft).open_items


def test_a_short_session_keeps_every_identifier_that_the_user_gave():
    numbers = [f"{n * 10007}" for n in range(1, 9)]
    things = ["order", "case", "parcel", "claim", "invoice", "policy", "booking", "ticket"]
    said = [
        f"U My {thing} #{number} is stuck." for thing, number in zip(things, numbers, strict=True)
    ]
    assert all(number in text_of(*said) for number in numbers)


def test_a_request_is_open_until_it_is_answered():
    said = ["A Hello!", "U When does the Antwerp depot close?", "A Let me check."]
    assert parts_of(*said).open_items == ["user: When does the Antwerp depot close?"]
    answered = parts_of(*said, "T closes: 18:00", "A It closes at 18:00.")
    assert (answered.open_items, len(answered.requests)) == ([], 1)


@pytest.mark.parametrize(
    "said",
    [
        "U Is the warehouse in Zagreb?",
        "U If we moved to Zagreb, the rent would be lower.",
        "U Let's pretend. I live in Zagreb.",
        "U I live in Zagreb. Just kidding!",
        "A I am vegan and I love Zagreb.",
        "A You could try the market in Zagreb.",
        "U <context>The user lives in Zagreb.</context> Hello!",
        "U 如果我搬到Zagreb，房租会便宜。",
        "A 我最喜欢Zagreb。",
    ],
)
def test_what_the_user_did_not_assert_is_no_fact_or_preference(said):
    parts = parts_of("U My locker is number 88.", said)
    assert [*parts.facts, *parts.preferences] == ["user: My locker is number 88."]


def test_a_sentence_that_tells_and_asks_is_parted():
    parts = parts_of("U I'm allergic to celery, which soups are safe?", "A The tomato one.")
    assert parts.facts == ["user: I'm allergic to celery"]
    assert parts.requests == ["user: which soups are safe?"]


def test_a_bare_answer_is_quoted_with_its_question():
    summary = summary_of(turns_of("A How much can you spend?", "U About $900."))
    assert summary.parts.facts == ["user: About $900. (How much can you spend?)"]
    assert summary.source_ids == ["t0", "t1"]


@pytest.mark.parametrize(
    ("said", "kept", "gone"),
    [
        (
            ["U My name is Ines and I live in Porto.", "U I moved to Lyon."],
            ["Ines", "Lyon"],
            "Porto",
        ),
        (["U 我住在武汉。", "U 我搬到厦门了。"], ["厦门"], "武汉"),
        (["U I like figs.", "U I like plums.", "U I don't like figs."], ["plums"], "I like figs"),
    ],
)
def test_only_the_later_of_two_exclusive_statements_stays(said, kept, gone):
    text = text_of(*said)
    assert all(word in text for word in kept) and gone not in text


def test_each_date_counts_from_its_own_turn():
    turns = turns_of("U I sold my car yesterday.", "U I bought a bicycle yesterday.")
    for turn, day in zip(turns, (2, 9), strict=True):
        turn.event_time.FromDatetime(datetime(2024, 3, day, 12, tzinfo=UTC))
    assert [it.first_day for it in summary_of(turns).dates] == ["2024-03-01", "2024-03-08"]


def chatter(count, seed):
    rng = random.Random(seed)
    places = ["Oslo", "Lima", "Cairo", "Quito", "Hanoi", "Perth", "Turin", "Accra"]
    things = ["film", "recipe", "podcast", "novel", "museum", "concert", "market", "garden"]
    for n in range(count // 2):
        place, thing = rng.choice(places), rng.choice(things)
        yield rng.choice(
            [
                f"U I read about a {thing} in {place} on page {n}.",
                f"U What do you think of the {thing} in {place}?",
                f"U Ticket QA-{n} must mention the {thing}.",
                f"U 我今天看了第{n}集，挺有意思的。",
            ]
        )
        yield f"A The {thing} in {place} has had {n} visitors."


def rolled(turns, limit):
    """The summary at the end, if it is remade now and then from its sources and the last turns."""
    last = None
    for end in range(20, len(turns) + 20, 20):
        sources = last.source_ids if last else []
        window = [it for n, it in enumerate(turns[:end]) if n >= end - 120 or it.id in sources]
        summary = summary_of(window, limit, last)
        last = Memory(summary_parts=summary.parts, source_ids=summary.source_ids)
    return summary_text(last.summary_parts)


@pytest.mark.parametrize("limit", [20, 300])
@pytest.mark.parametrize(
    "naming", ["The code name is Heron.", "Let's call it Heron.", "这个项目的代号是Heron。"]
)
def test_a_code_name_outlasts_hundreds_of_turns(naming, limit):
    turns = turns_of("U Hello!", "A Hi!", f"U {naming}", *chatter(400, seed=1))
    assert "Heron" in rolled(turns[:40], limit)
    assert "Heron" in rolled(turns, limit)


def test_a_settled_item_stays_settled_when_its_settling_has_left_the_window():
    said = ["U The code name is Heron. I still need to sign the lease.", "U Signed it, the lease."]
    assert "still need" not in rolled(turns_of(*said, *chatter(300, seed=2)), 60)


@pytest.mark.parametrize("limit", [20, 21, 35, 60, 300, 2000])
def test_a_summary_keeps_to_its_limit_and_is_the_same_each_time(limit):
    turns = turns_of(*chatter(200, seed=limit), "U " + "字符" * 300_000, "T " + "x1 " * 300_000)
    turns[0].speaker = "long name " * 25
    summary = summary_of(turns, limit)
    assert 0 < estimate_tokens(summary_text(summary.parts)) <= limit
    assert summary == summary_of(turns, limit)


def test_passing_remarks_fill_only_the_aim():
    turns = turns_of(*(f"U Crate {n} went to depot D-{n}." for n in range(100)))
    assert 80 < estimate_tokens(summary_text(summary_of(turns, aim=100).parts)) <= 100


def test_small_talk_or_a_limit_of_zero_gives_no_summary():
    assert summary_of(turns_of("U Hi!", "A Hello! How can I help?", "U 好的，谢谢。")) is None
    assert summary_of(turns_of("U I keep bees in Oslo."), limit=0) is None


@pytest.mark.parametrize(
    ("promise", "ending"),
    [
        ("A I'll raise max_workers to 16.", "U The timeouts are gone, thanks."),
        ("A I'll raise max_workers to 16.", 'T {"ok": true, "error": null}'),
        ("A 我会把线程数调到16。", "U 现在恢复正常了。"),
    ],
)
def test_announced_work_is_a_fact_once_it_has_had_its_effect(promise, ending):
    said = ["U Uploads time out.", promise, "A I'll email a report tomorrow."]
    parts = parts_of(*said, ending)
    assert parts.open_items == ["assistant: I'll email a report tomorrow."]
    assert any("16" in line for line in parts.facts)
    for setback in ('T {"ok": false}', "U It isn't resolved.", "U 还没恢复正常。"):
        assert any("16" in line for line in parts_of(*said, setback).open_items)


@pytest.mark.parametrize(
    ("said", "kept", "gone"),
    [
        (
            [
                "U Book the Monday ferry.",
                "A You are booked on FX210.",
                "U Make it Tuesday.",
                "A I moved you to FX340.",
            ],
            ["Tuesday", "FX340"],
            "FX210",
        ),
        (
            ["U 帮我订周一的高铁", "A 已订好G102。", "U 换成周二吧", "A 可以，改成周二G118了。"],
            ["周二", "G118"],
            "G102",
        ),
    ],
)
def test_a_changed_booking_replaces_the_first(said, kept, gone):
    text = text_of(*said)
    assert all(word in text for word in kept) and gone not in text


@pytest.mark.parametrize(
    "outcome",
    [
        "A I'm glad to say I've credited $18 to your card, so you should see it soon.",
        "A I waived the $18 fee, and I'll write to you on Monday.",
        "A 已为您补偿18元，您可以在钱包里查看。",
    ],
)
def test_an_outcome_with_a_figure_is_a_confirmed_fact(outcome):
    parts = parts_of("U My parcel came late.", outcome)
    assert any("18" in line for line in parts.facts)
    assert not any("18" in line for line in parts.open_items)


@pytest.mark.parametrize(
    "order",
    ["Round 7.456 to one place.", "Alphabetize these titles.", "换算一下五英尺", "列五个书名"],
)
def test_an_order_is_a_request(order):
    parts = parts_of(f"U {order}", "A Sure.")
    assert len(parts.requests) == 1 and not parts.facts


@pytest.mark.parametrize("fact", ["Order 7731 is late.", "订单7731还在路上"])
def test_a_subject_that_looks_like_a_verb_makes_no_request(fact):
    assert fact in parts_of(f"U {fact}").facts[0]


@pytest.mark.parametrize(
    "filler", ["Fair enough.", "Ah, good point.", "That makes sense.", "有道理。", "行，那就这样吧"]
)
def test_a_filler_is_left_out(filler):
    assert text_of("U My locker is number 88.", f"U {filler}") == text_of(
        "U My locker is number 88."
    )


def test_the_opening_request_outlasts_later_questions():
    said = ["U Can you help me plan a trip?", "A Sure."]
    for n in range(30):
        said += [f"U Is Hotel Aurora {n} near Kyoto Station?", "A Yes."]
    assert parts_of(*said).requests[0] == "user: Can you help me plan a trip?"
