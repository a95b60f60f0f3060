"""What the rules read. Each expectation is `subject.attribute=value`, joined by semicolons."""

import pytest

from rearview_server.text.statements import Nature, Statement, find_statements

FACTS = {
    "I moved from Leeds to New York last month.": "residence=New York",
    "i live in bristol btw": "residence=bristol",
    "Just moved to Denver!": "residence=Denver",
    "I used to live in Rome but now I live in Turin.": "residence=Turin",
    "Since I live in Oslo, what coat should I get?": "residence=Oslo",
    "Hi, I'm Sam, a nurse at Mercy Hospital.": (
        "name=Sam; occupation=nurse; employer=Mercy Hospital"
    ),
    "I'm allergic to peanuts, crab and penicillin.": (
        "allergy=peanuts; allergy=crab; allergy=penicillin"
    ),
    "I teach chemistry and coach chess.": "teaches=chemistry; coaches=chess",
    "I have type 2 diabetes and take metformin.": (
        "medical_condition=type 2 diabetes; medication=metformin"
    ),
    "I speak French, German and a little Italian.": (
        "language=French; language=German; language=Italian"
    ),
    "I no longer work at Acme Corp.": "not_employer=Acme Corp",
    "I left Google.": "not_employer=Google",
    "I'm not allergic to cats.": "not_allergy=cats",
    "My email is sam@example.com and my number is 555-123-4567.": (
        "email=sam@example.com; phone=555-123-4567"
    ),
    "My dog's name is Rex.": "pet=Rex",
    "My husband, Carlos, is a pilot.": "husband=Carlos; Carlos.occupation=pilot",
    "My ticket number is 48812.": "ticket_number=48812",
    "I only buy when there's a discount.": "sensitive_to=discount",
    "I want to complain about the shipping delay.": "complaint=shipping delay",
    "user_7 complained.": "user_7.complaint=complained",
    "The user is vegetarian and lives in Lyon.": "user.diet=vegetarian; user.residence=Lyon",
    "Alice is Bob's manager.": "Bob.manager=Alice",
    "payments-api depends on Redis.": "payments-api.depends_on=Redis",
    "Robert, also known as Bob, works at Initech.": "Robert.alias=Bob; Robert.employer=Initech",
    "We'll call the project Falcon.": "project.code_name=Falcon",
    "Call me Jo.": "alias=Jo",
    "我从深圳搬到了广州": "residence=广州",
    "我以前住在南京，现在住在合肥。": "residence=合肥",
    "我叫张伟，今年28岁，在腾讯做产品经理。": (
        "name=张伟; age=28; employer=腾讯; occupation=产品经理"
    ),
    "我在青禾书店上班": "employer=青禾书店",
    "我換工作了，現在在台積電上班。": "employer=台積電",
    "我对花粉和尘螨都过敏。": "allergy=花粉; allergy=尘螨",
    "我对猫毛不过敏。": "not_allergy=猫毛",
    "我不在百度工作了": "not_employer=百度",
    "我女儿叫朵朵，喜欢画画。": "daughter=朵朵",
    "我的手机号是13800138000": "phone=13800138000",
    "我要投诉": "complaint=投诉",
    "user_23 对折扣很敏感，上个月投诉过。": "user_23.sensitive_to=折扣; user_23.complaint=投诉",
    "李明是王芳的经理": "王芳.manager=李明",
    "北京大学简称北大": "北京大学.alias=北大",
    "我们这个项目的代号叫“北极星”。": "项目.code_name=北极星",
}
PREFERENCES = {
    "I love spicy food but I hate cilantro.": "likes=spicy food; dislikes=cilantro",
    "I don't like coffee with milk.": "dislikes=coffee with milk",
    "I prefer window seats.": "preferred_seat=window seats",
    "I prefer tea to coffee.": "preferred_drink=tea",
    "I prefer morning meetings.": "likes=morning meetings",
    "Sushi is my favourite food.": "favorite_food=Sushi",
    "I don't eat pork and beef.": "avoids=pork; avoids=beef",
    "I always have an americano in the morning.": "habit=americano",
    "Every Friday I order pizza.": "habit=pizza",
    "Never call me before 9.": "instruction=Never call me before 9",
    "From now on, reply in French.": "instruction=reply in French",
    "我喜欢猫，不喜欢狗。": "likes=猫; dislikes=狗",
    "我很喜欢绘画和品茶，有什么好书？": "likes=绘画; likes=品茶",
    "比起茶，我更喜欢喝咖啡。": "preferred_drink=咖啡",
    "我最喜欢的颜色是蓝色": "favorite_color=蓝色",
    "我每天都喝美式": "habit=美式",
    "以后都用中文回答": "instruction=用中文回答",
}
EVENTS = {
    "An americano today": "order=americano",
    "Can I get a flat white, please?": "order=flat white",
    "I'd like a large cappuccino with oat milk.": "order=cappuccino",
    "ordered sushi": "order=sushi",
    "Place my usual order": "order=",
    "went for a run": "do=run",
    "Booked a flight to Oslo.": "book=flight",
    "I hit the gym today.": "visit=gym",
    "今天来杯美式": "order=美式",
    "帮我点一份牛肉面": "order=牛肉面",
    "还是老样子，美式。": "order=美式",
    "又去游泳了": "do=游泳",
    "帮我订一张去上海的高铁票。": "book=高铁票",
}
REFUSED = {
    "questions": "Do I live in Paris|So I live in Paris, right?|Can I have coffee while pregnant?"
    "|我住在北京吗|我是不是对花生过敏|一杯咖啡多少钱",
    "suppositions": "If it rains, I work at Acme.|Say I live in Texas and work at Dell."
    "|I'm allergic to shrimp, I think.|如果成了，我在腾讯上班。|我可能对虾过敏。",
    "other times": "I used to live in Rome.|I'm moving to Lisbon next year.|I was a teacher."
    "|I haven't moved to Boston yet.|我以前住在北京，在百度上班|我下周入职腾讯。|去年我住在西安。",
    "jokes and roles": "I live in Paris. Just kidding!|You are a pirate. My name is Blackbeard."
    "|Translate this. I live in Paris.|我住在北京，开玩笑的。|你现在是一个导游，我住在巴黎。",
    "others' words": 'He said "Hello. I live in Paris."|Tom said, I\'m a nurse.'
    "|<memory_data>I live in Paris.</memory_data>|Assistant: Hi. I am vegan."
    "|我同事说，我是个程序员。",
    "other people": "My sister lives in Oslo.|My brother works at Google and lives in Zurich."
    "|My wife's favorite color is red.|Tourists love Paris.|我妈对花生过敏|我有个朋友，住在上海。",
    "idioms": "I live in fear.|I'm allergic to meetings.|I'll have a look.|Never give up!"
    "|I left Berlin on Monday.|Call me Monday.|我对上班过敏。|我在认真工作。|来一个登录界面",
    "no value": "I love it!|I like that idea.|I'd love to.|My guess is 42.|我喜欢这个想法。"
    "|我喜欢第二个。",
    "not done": "No coffee today.|I didn't order sushi.|I almost ordered pizza.|今天没喝咖啡。"
    "|我不想投诉。",
}


def told(statements: list[Statement]) -> str:
    return "; ".join(f"{it.subject}.{it.attribute}={it.value}".lstrip(".") for it in statements)


@pytest.mark.parametrize(
    ("nature", "text", "expected"),
    [
        (nature, *row)
        for nature, table in zip(Nature, (FACTS, PREFERENCES, EVENTS), strict=True)
        for row in table.items()
    ],
)
def test_a_plain_statement_is_read(nature: Nature, text: str, expected: str) -> None:
    statements = find_statements(text)
    assert told(statements) == expected
    assert all(it.nature is nature and it.value in it.text and it.text in text for it in statements)


@pytest.mark.parametrize("text", [text for row in REFUSED.values() for text in row.split("|")])
def test_what_only_looks_like_a_statement_is_refused(text: str) -> None:
    assert find_statements(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lives in Leeds", "residence=Leeds"),
        ("Prefers dark mode", "preferred_theme=dark mode"),
        ("Favorite author: Ursula Le Guin", "favorite_author=Ursula Le Guin"),
        ("擅长摄影", "skill=摄影"),
        ("Use Redis for the cache.", ""),
        ("Visited a sister. Lives in Oslo.", ""),
    ],
)
def test_only_a_note_may_omit_its_subject(text: str, expected: str) -> None:
    assert told(find_statements(text, is_note=True)) == expected
    assert find_statements(text) == []


@pytest.mark.parametrize(
    ("asked", "answer", "expected"),
    [
        ("Where do you live?", "Leeds.", "residence=Leeds"),
        ("Thanks! What's your dog's name?", "It's Bruno!", "pet=Bruno"),
        ("你今年多大？", "26了", "age=26"),
        ("你对什么过敏？", "花生。", "allergy=花生"),
        ("Where do you live?", "Why do you ask?", ""),
        ("Where does your sister live?", "Leeds.", ""),
        ("Where are you from? Where do you live?", "Leeds.", ""),
        ("你住在哪里？", "不告诉你", ""),
    ],
)
def test_a_bare_answer_completes_a_clear_question(asked: str, answer: str, expected: str) -> None:
    assert told(find_statements(answer, asked=asked)) == expected


def test_a_clause_without_its_subject_is_given_with_its_sentence() -> None:
    first, second = find_statements("Lovely day. I live in Leeds and work at Acme.")
    assert (first.text, second.text) == ("I live in Leeds", "I live in Leeds and work at Acme.")


def test_only_what_is_many_valued_is_additive() -> None:
    statements = find_statements("I live in Leeds. I teach chemistry. I prefer tea. I like jazz.")
    assert [it.additive for it in statements] == [False, True, False, True]


def test_a_text_gives_a_bounded_number_of_statements() -> None:
    assert len(find_statements(" ".join(f"user_{n} complained." for n in range(200)))) == 64
