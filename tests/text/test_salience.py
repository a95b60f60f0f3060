import pytest

from rearview_server.text.salience import emotion_of, impact_of, is_vital

ORDINARY = [
    "The bakery on the corner sells rye bread",
    "We walked along the river after lunch.",
    "There are 3 chairs in the hall",
    "The bus was late due to rain",
    "楼下新开了一家面包店",
    "下午去公园走了一圈",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_an_ordinary_note_has_a_little_impact_and_no_emotion(text):
    assert 0.1 <= impact_of(text) <= 0.3
    assert emotion_of(text) == 0


@pytest.mark.parametrize(
    "text", ["ok thanks!", "Haha, lovely weather", "Hi there", "好的，谢谢", "哈哈今天天气不错", ""]
)
def test_small_talk_has_next_to_no_impact(text):
    assert impact_of(text) < 0.05


@pytest.mark.parametrize(
    "text",
    [
        "We decided to go with the second supplier",
        "The tax return is due on 31 January",
        "Never deploy on a Friday",
        "The budget is $4,000",
        "I'll send the contract by Monday",
        "我们决定改用新的供应商",
        "报告最晚周五提交",
        "预算不超过5000元",
    ],
)
def test_decisions_deadlines_rules_and_money_have_impact(text):
    assert 0.5 <= impact_of(text) <= 1


def test_asking_has_less_impact_than_telling():
    assert impact_of("Is the deadline near?") < impact_of("The deadline is near.")


@pytest.mark.parametrize(
    ("calm", "mild", "strong"),
    [
        ("Happy to help!", "I am a bit worried", "I am absolutely furious!"),
        ("别担心，明天做压力测试", "我有点担心", "真的气死我了！"),
    ],
)
def test_emotion_follows_the_strength_of_feeling(calm, mild, strong):
    assert 0 == emotion_of(calm) < emotion_of(mild) < 0.5 < emotion_of(strong) <= 1


@pytest.mark.parametrize(
    "text",
    [
        "I'm allergic to sesame.",
        "Severe penicillin allergy",
        "My son has asthma, is the room free of dust?",
        "I don't eat prawns because I am allergic",
        "Don't forget I'm diabetic",
        "I take 20 mg of atorvastatin every night",
        "My emergency contact is Ines, 555 0134",
        "In case of emergency call my sister",
        "I am not allergic to milk, but I am allergic to eggs.",
        "我对芒果过敏",
        "我不能吃虾，会过敏",
        "我妈有糖尿病，这个菜能吃吗？",
        "我每天服用华法林",
        "我乳糖不耐受",
        "我的紧急联系人是姐姐",
    ],
)
def test_a_stated_matter_of_health_is_vital(text):
    assert is_vital(text)


@pytest.mark.parametrize(
    "text",
    [
        *ORDINARY,
        "Are you allergic to anything?",
        "I'm diabetic, right?",
        "I have no allergies",
        "I'm not allergic to nuts",
        "Allergies: none",
        "If I were pregnant I would stop",
        "I'm allergic to meetings",
        "That bill nearly gave me a heart attack",
        "I read an article about diabetes",
        "你对花生过敏吗？",
        "我对花生不过敏",
        "我没有高血压",
        "如果怀孕了就不能喝",
        "我懒癌又犯了",
        "他太过敏感了",
    ],
)
def test_a_question_denial_or_idiom_is_not_vital(text):
    assert not is_vital(text)


@pytest.mark.parametrize("piece", ["not allergic ", "9", "take ", "没过敏", "so sad! must "])
def test_a_huge_text_is_scored_by_its_ends(piece):
    text = piece * (2**20 // len(piece))
    assert 0 <= impact_of(text) <= 1 and 0 <= emotion_of(text) <= 1
    assert not is_vital(text)
    assert is_vital(f"I have epilepsy. {text}")
