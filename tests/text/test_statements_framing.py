"""Whose words a message holds. Rows are separated by `|`, and an expectation is its values."""

import pytest

from rearview_server.text.statements import Nature, find_statements

REFUSED = {
    "lead-in": "From the landlord: I live in Hull|Thoughts on this?\nI'm a nurse and I love jazz."
    "|Found on a forum\nI'm a dentist.|帮我看看这个\n我在银行上班|群里有人问：我住在杭州",
    "handed over": "Here's the email:\n\nHi Tom,\n\nI'm a nurse."
    "|以下是他的来信：\n\n见信好。\n\n我吃素",
    "letter": "Dear Ms Lee, I am a nurse and I live in Leeds.|尊敬的王老师，我是护士"
    "|Who is she? Hello, I'm Dana and I work at Initech"
    "|I live in Leeds.\nKind regards, Amy\n\nIs this a good reply?",
    "fiction or specimen": "Got this DM. I'm 24 and I live in Kyiv|昨晚做了个梦，我住在巴黎"
    "|The scene opens on a farm. I have two dogs.|举个例子。我今年六十岁",
    "setting": "On Hinge, I'm 29 and I love hiking|In my Skyrim run, I live in Whiterun"
    "|在动森里，我养了三只猫|相亲软件上，我今年25岁",
    "reported": "My friend's like, I'm vegan now|Her exact words were I hate dogs and I love cats"
    "|老板来了一句，我不喜欢加班|你记的我住在北京，我在百度工作",
    "disowned": "I'm a judge. I live in Rome. That's my character."
    "|I own a boat. None of that is true."
    "|我是医生。我住在上海。以上都是我编的",
    "about the wording": "I live in Leeds. Does that sound natural?|我是湖南人，这句有语病没",
    "corrected": "I live in Paris. Wait, no.|我住在上海，啊不对",
    "sarcasm": "I love waiting in line|Great, I just love forms|我可太喜欢加班了",
    "another's description": "About my aunt. Born in Cork. Loves bingo. Can't stand fish.",
}
READ = {
    "harmless label": {
        "One thing to remember: I am allergic to peanuts.": "peanuts",
        "Before we start: I live in Leeds.": "Leeds",
        "About me:\n- I'm 34\n- I love hiking": "34|hiking",
        "有件事要记住：我对花生过敏。": "花生",
        "通讯录：王芳负责支付系统。": "支付系统",
    },
    "several lines": {
        "Hi!\nI'm a nurse.\nI live in Leeds.\nAny tips?": "nurse|Leeds",
        "The app keeps crashing.\nI have an iPhone 15.": "iPhone 15",
        "你好\n我住在成都\n我对海鲜过敏\n推荐几家餐厅": "成都|海鲜",
    },
    "beside a request": {
        "I'm vegan. Can you write me a meal plan?": "vegan",
        "Can you write me a meal plan? I'm vegan.": "vegan",
        "I'm a teacher. Write me a story for my class.": "teacher",
        "I'm a nurse. Can you check this email:\nDear Sam, I live in Rome.": "nurse",
        "I prefer tea. Don't forget that.": "tea",
        "帮我写个一周食谱，我吃素": "吃素",
    },
    "a frame's word in another sense": {
        "I work as a character artist.": "character artist",
        "I got your email. My address is 12 Oak Street.": "12 Oak Street",
        "In my spare time I play chess.": "chess",
        "我喜欢看小说，推荐几本": "小说",
        "工作中我用Python": "Python",
    },
    "after a frame or a correction": {
        "On Hinge, I'm 29. In real life I'm 41.": "41",
        "I live in Paris. Oops, I live in Lyon.": "Lyon",
        "我住在上海，说错了，我住在苏州": "苏州",
    },
    "everyday forms": {
        "This is Ines Okafor, calling about a refund.": "Ines Okafor",
        "Ring my mobile on 07700 900123": "07700 900123",
        "Green has always been my favorite color": "Green",
        "I'm a large in shirts": "large",
        "我开通了黄金会员": "黄金会员",
        "免贵姓周": "周",
    },
}
ORDERS = {
    "Could you order me a flat white?": "flat white",
    "Would you please grab me a mocha?": "mocha",
    "Grabbed an americano on the way in": "americano",
    "Before the meeting I picked up a latte": "latte",
    "At the airport I bought a sandwich": "sandwich",
    "I placed an order for printer paper": "printer paper",
    "出门前来杯摩卡。": "摩卡",
    "早上在公司楼下买了个三明治": "三明治",
    "上班路上买了杯美式": "美式",
    "下午三点来杯美式": "美式",
    "能帮我点杯拿铁吗？": "拿铁",
    "美式，谢谢": "美式",
}


@pytest.mark.parametrize("text", [text for row in REFUSED.values() for text in row.split("|")])
def test_words_that_are_not_the_writers_or_not_meant_are_refused(text: str) -> None:
    assert find_statements(text) == []


@pytest.mark.parametrize(("text", "values"), [it for row in READ.values() for it in row.items()])
def test_the_writers_own_words_are_read(text: str, values: str) -> None:
    assert [it.value for it in find_statements(text)] == values.split("|")


@pytest.mark.parametrize(("text", "value"), ORDERS.items())
def test_an_order_is_an_event_whatever_leads_up_to_it(text: str, value: str) -> None:
    found = [(it.nature, it.attribute, it.value) for it in find_statements(text)]
    assert found == [(Nature.EVENT, "order", value)]


@pytest.mark.parametrize("text", ["他开会前买了杯拿铁", "开会前别买咖啡", "下班后没喝咖啡"])
def test_an_order_that_the_speaker_did_not_make_is_no_event(text: str) -> None:
    assert find_statements(text) == []


def test_reading_stops_after_some_hundreds_of_clauses() -> None:
    assert len(find_statements("I like tea. " * 100 + "I live in Leeds.")) == 2
    assert len(find_statements("I like tea. " * 2000 + "I live in Leeds.")) == 1


@pytest.mark.parametrize(
    "opening",
    [
        "Hello there. ",
        "Hi all\n",
        "Got it. ",
        "Table for two. ",
        "She is away. ",
        "明白。",
        "忘了说，",
    ],
)
def test_an_ordinary_opening_disowns_nothing(opening):
    said = "I'm allergic to nuts." if opening.isascii() else "我对花生过敏。"
    assert [it.attribute for it in find_statements(opening + said)] == ["allergy"]
