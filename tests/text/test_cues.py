import pytest

from rearview_server.text import cues
from rearview_server.text.intent import Side, intent_of


@pytest.mark.parametrize(
    ("query", "side"),
    [
        ("Where do I work?", Side.USER),
        ("Do you remember my dog's name?", Side.USER),
        ("我跟你说过什么爱好？", Side.USER),
        ("What did you recommend for my knee?", Side.ASSISTANT),
        ("the recipe you suggested", Side.ASSISTANT),
        ("你推荐了哪本书？", Side.ASSISTANT),
        ("What did we decide?", None),
        ("Tell me about the outage", None),
    ],
)
def test_a_query_is_about_one_side_of_the_conversation_or_neither(query, side):
    assert intent_of(query).about is side


@pytest.mark.parametrize(
    ("query", "asks_name", "asks_amount"),
    [
        ("Who fixed the boiler?", True, False),
        ("Which European cities has she seen?", True, False),
        ("Which foods are unsafe?", False, False),
        ("How many cats does he have?", False, True),
        ("他住在哪里，房租多少？", True, True),
    ],
)
def test_a_query_may_ask_for_a_name_or_an_amount(query, asks_name, asks_amount):
    intent = intent_of(query)
    assert (intent.asks_name, intent.asks_amount) == (asks_name, asks_amount)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Thanks so much!", True),
        ("好的，谢谢你！", True),
        ("I am vegan.", False),
        ("我很怕狗", False),
    ],
)
def test_small_talk_is_told_from_statements(sentence, expected):
    assert cues.is_small_talk(sentence) is expected


def test_whom_a_text_is_said_to_is_told_from_whom_it_is_about():
    text = "Thanks, Sam! Priya will call."
    assert (cues.is_addressee(text, "Sam"), cues.is_addressee(text, "Priya")) == (True, False)


def test_the_share_of_a_text_in_questions():
    shares = [cues.question_share(text) for text in ("Why?", "你吃了吗", "No. Why?", "No.")]
    assert shares == [1, 1, 0.5, 0]
