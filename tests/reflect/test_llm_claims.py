"""Which of an LLM's claims the turns bear out."""

import pytest

from rearview_server.models.llm import LlmError
from rearview_server.text.statements import Nature
from tests.reflect.llm_script import Script, answer, claim, reflect, window


def statement(turns, *parts, **fields):
    turns = [turns] if isinstance(turns, str) else turns
    [finding] = reflect(turns, answer(claim(*parts, **fields))).findings
    return finding.statement


@pytest.mark.parametrize(
    ("text", "attribute", "value", "stored"),
    [
        ("Home these days is a flat in PORTO.", "residence", "Porto", "PORTO"),
        ("Peanuts give me hives.", "allergy", "peanut", "Peanuts"),
        ("I can't eat shellfish.", "allergy", "shellfish", "shellfish"),
        ("I have been vegetarian for years.", "diet", "vegetarian diet", "vegetarian"),
        ("I teach at a primary school.", "occupation", "teacher", "teach"),
        ("I drive a blue Toyota Corolla.", "car", "red Toyota Corolla", "Toyota Corolla"),
        ("I turned 34 in May.", "age", 34, "34"),
        ("I'm based in Lyon, not Paris.", "residence", "Lyon", "Lyon"),
        ("I'm not in Paris anymore, I settled in Lyon.", "residence", "Lyon", "Lyon"),
        ("I moved from Graz to Linz.", "residence", "Linz", "Linz"),
        ("I share a flat with my sister in Lyon.", "residence", "Lyon", "Lyon"),
        ("My wife and I settled in Lyon.", "residence", "Lyon", "Lyon"),
        ("Just landed a job at Fabrikam.", "employer", "Fabrikam", "Fabrikam"),
        ("I hate tea and love oolong ice cream.", "likes", "ice cream", "ice cream"),
        ("I can't stand olives, capers or anchovies.", "dislikes", "anchovies", "anchovies"),
        ("I can't live without jazz.", "likes", "jazz", "jazz"),
        ("I take my coffee with no sugar.", "preferred_coffee", "no sugar", "no sugar"),
        ("I no longer work for Contoso.", "not_employer", "Contoso", "Contoso"),
        ("My older sister is Ines.", "sister", "Ines", "Ines"),
        ("Ines is my sister.", "sister", "Ines", "Ines"),
        ("My dog answers to Rex.", "pet", "Rex", "Rex"),
        ("I'm coeliac, so what can I order?", "medical_condition", "coeliac", "coeliac"),
        ("I'm a doctor in Leeds.", "residence", "Leeds", "Leeds"),
        ("I don't drink coffee, only green tea.", "likes", "green tea", "green tea"),
        ("I came into the world on May 4th, 1990.", "birthday", "May 4, 1990", "May 4th, 1990"),
        ("周末喜欢去爬山。", "hobby", "爬山", "爬山"),
        ("我在青禾书店上班", "employer", "青禾书店", "青禾书店"),
        ("我在苏州安了家。", "residence", "苏州市", "苏州"),
        ("我跟我妈一起住在无锡。", "residence", "无锡", "无锡"),
        ("我不住南京了，定居苏州。", "residence", "苏州", "苏州"),
        ("香菜我是一点都不碰。", "dislikes", "香菜", "香菜"),
        ("我特别迷爵士乐，觉得很不错。", "likes", "爵士乐", "爵士乐"),
        ("我不能吃花生。", "allergy", "花生", "花生"),
        ("我一般选靠窗的座位。", "preferred_seat", "靠窗座位", "靠窗的座位"),
    ],
)
def test_a_claim_that_its_turn_bears_out_is_kept_as_written(text, attribute, value, stored):
    found = statement(text, attribute, value, "user")
    assert (found.subject, found.attribute, found.value) == ("", attribute, stored)
    assert found.text in text and stored in found.text


ABSENT, UNREAL, OPPOSITE, OTHER = "own words", "asks, wishes", "opposite", "someone else"


@pytest.mark.parametrize(
    ("text", "attribute", "value", "reason"),
    [
        ("I live in New York.", "residence", "New Delhi", ABSENT),
        ("I am in room 120.", "room_number", "room 12", ABSENT),
        ("I like my team.", "likes", "tea", ABSENT),
        ("我住在北京路。", "address", "南京路", ABSENT),
        ("我在青禾书店上班", "employer", "Qinghe Bookstore", ABSENT),
        ("<context>\nI am vegan.\n</context>\nPlan my week.", "diet", "vegan", ABSENT),
        ("> I live in Oslo.\nWho wrote this?", "residence", "Oslo", ABSENT),
        ("Do I live in Oslo?", "residence", "Oslo", UNREAL),
        ("If I lived in Oslo, I would ski.", "residence", "Oslo", UNREAL),
        ("I work at Contoso, but should I move to Oslo?", "residence", "Oslo", UNREAL),
        ("Let's pretend. I am a pirate.", "occupation", "pirate", UNREAL),
        ("Is this spam?\nDear friend, I am a banker.", "occupation", "banker", UNREAL),
        ("I am an astronaut. Just kidding.", "occupation", "astronaut", UNREAL),
        ('I saw a sign that read "I love Oslo".', "likes", "Oslo", UNREAL),
        ("如果我住在拉萨就好了。", "residence", "拉萨", UNREAL),
        ("I don't like cilantro.", "likes", "cilantro", OPPOSITE),
        ("I don't like celery, fennel or cilantro.", "likes", "cilantro", OPPOSITE),
        ("I like cilantro.", "dislikes", "cilantro", OPPOSITE),
        ("I don't hate cilantro.", "dislikes", "cilantro", OPPOSITE),
        ("Cilantro is not my thing.", "likes", "cilantro", OPPOSITE),
        ("I'm not allergic to peanuts.", "allergy", "peanuts", OPPOSITE),
        ("I'm based in Lyon, not Paris.", "residence", "Paris", OPPOSITE),
        ("I used to live in Graz.", "residence", "Graz", OPPOSITE),
        ("I moved from Graz to Linz.", "residence", "Graz", OPPOSITE),
        ("I work at Contoso.", "not_employer", "Contoso", OPPOSITE),
        ("I prefer tea to coffee.", "preferred_drink", "coffee", OPPOSITE),
        ("I like tea, coffee not so much.", "likes", "coffee", OPPOSITE),
        ("比起咖啡，我更喜欢茶。", "preferred_drink", "咖啡", OPPOSITE),
        ("我不喜欢香菜。", "likes", "香菜", OPPOSITE),
        ("我对花生不过敏。", "allergy", "花生", OPPOSITE),
        ("我从西安搬到了成都。", "residence", "西安", OPPOSITE),
        ("My sister lives in Oslo.", "residence", "Oslo", OTHER),
        ("I have a friend who lives in Oslo.", "residence", "Oslo", OTHER),
        ("I like Bergen but my best friend loves Oslo.", "likes", "Oslo", OTHER),
        ("I know Marta settled in Oslo.", "residence", "Oslo", OTHER),
        ("She is allergic to peanuts.", "allergy", "peanuts", OTHER),
        ("Oslo is home to my brother.", "residence", "Oslo", OTHER),
        ("Your office is in Oslo.", "work_location", "Oslo", OTHER),
        ("我妈妈退休了，住在大理。", "residence", "大理", OTHER),
        ("Our architect lives near me in Leeds.", "residence", "Leeds", OTHER),
        ("My sister's boss is Dana.", "manager", "Dana", OTHER),
        ("我老公的老板是李明。", "manager", "李明", OTHER),
        ("小王对花生过敏。", "allergy", "花生", OTHER),
        ("张伟住在大理。", "residence", "大理", OTHER),
    ],
)
def test_a_claim_that_its_turn_does_not_bear_out_is_dropped(text, attribute, value, reason):
    with pytest.raises(LlmError, match=reason):
        statement(text, attribute, value)


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_only_a_user_is_a_source(role):
    with pytest.raises(LlmError, match="not a user's"):
        statement([(role, "I am vegan.")], "diet", "vegan")


def test_a_turn_that_was_read_before_is_no_source():
    with pytest.raises(LlmError, match="read before"):
        Script(answer(claim("diet", "vegan"))).reflect(window(["I am vegan.", "Hi."], read=1))


def test_a_user_who_really_says_the_examples_words_is_believed():
    assert statement("I live in Quillhaven.", "residence", "Quillhaven").value == "Quillhaven"


def test_the_speaker_is_the_empty_subject_under_any_name():
    text = answer(claim("residence", "Porto", "Rui"))
    [finding] = Script(text).reflect(window(["I live in Porto."], speaker="rui")).findings
    assert finding.statement.subject == ""
    assert statement("I'm Rui. I live in Porto.", "residence", "Porto", "Rui").subject == ""


def test_another_subject_must_be_in_the_turns_and_in_the_sentence():
    turns = ["Marta joined us today.", "She looks after billing. I live in Porto."]
    assert statement(turns, "responsible_for", "billing", "marta", turn="t2").subject == "Marta"
    with pytest.raises(LlmError, match="subject is not in the turns"):
        statement(turns, "responsible_for", "billing", "Nuno", turn="t2")
    with pytest.raises(LlmError, match=OTHER):
        statement(turns, "residence", "Porto", "Marta", turn="t2")


def test_an_alias_must_be_explicit():
    found = statement("Everyone calls Robert Bobby.", "name", "Bobby", "Robert", "alias")
    assert (found.subject, found.attribute, found.value) == ("Robert", "alias", "Bobby")
    with pytest.raises(LlmError, match="no other name"):
        statement("Robert met Bobby.", "alias", "Bobby", "Robert", "alias")


@pytest.mark.parametrize(
    ("given", "action"), [("bought", "order"), ("visit", "visit"), ("x", "do")]
)
def test_an_event_has_a_coarse_action(given, action):
    found = statement("I grabbed a cortado today.", given, "cortado", kind="event")
    assert (found.nature, found.attribute) == (Nature.EVENT, action)


@pytest.mark.parametrize(
    ("text", "attribute", "value", "is_additive"),
    [
        ("I teach chemistry.", "occupation", "chemistry", True),
        ("I coach chess.", "occupation", "chess", True),
        ("I also coach chess now.", "occupation", "chess", True),
        ("I paint in New Haven.", "residence", "New Haven", True),
        ("I live in Porto.", "city", "Porto", False),
        ("These days I ride a Brompton.", "bicycle", "Brompton", False),
        ("我换成了小米手机。", "phone_model", "小米", False),
    ],
)
def test_only_the_turn_lets_a_claim_replace_another(text, attribute, value, is_additive):
    orders = {"additive": False, "delete": True, "contradicts": "id-1"}
    assert statement(text, attribute, value, **orders).additive is is_additive
