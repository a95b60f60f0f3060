import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rearview_server.text.entities import entity_candidates, entity_key, extract_entities

NAMES = {
    "Alice moved to Berlin": ["Alice", "Berlin"],
    "Thanks, Priya! Yesterday Tomás Núñez called.": ["Priya", "Tomás Núñez"],
    "Hey Omar, I'm at Alice Chen's place": ["Omar", "Alice Chen"],
    "Visit New York in May": ["New York"],
    "Central Park was cold": ["Central Park"],
    "She joined the Bank of England on Monday": ["Bank of England"],
    "Ask Dr. Baker and Mrs O'Neill": ["Baker", "O'Neill"],
    "Mark said so. Mark my words.": ["Mark"],
    "Emily met Theresa May": ["Emily", "Theresa May"],
    "NASA uses C++ on an iPad in the US": ["NASA", "C++", "iPad", "US"],
    "a Lisbon-based firm": ["Lisbon"],
    'I read "Of Mice and Men" twice': ["Of Mice and Men"],
    "Will Smith said so. Will Alice come?": ["Will Smith", "Alice"],
    "Photos of Paris": ["Paris"],
    "an iPhone 15 Pro": ["iPhone 15 Pro", "iPhone"],
    "我住在朝阳区，他住在市中心": ["朝阳区"],
    "my name is ravi": ["ravi"],
    "we use Redis; ＲＥＤＩＳ is fast": ["Redis"],
    "下周把Redis集群迁到杭州机房，顺便喂猫": ["Redis", "杭州"],
    "我们用 kafka 做队列": ["kafka"],
    "你好，我叫方一舟。": ["方一舟"],
    "我的猫叫团团": ["团团"],
    "王老师让小李去找老赵": ["王老师", "小李", "老赵"],
    "张伟明天和刘总开会": ["张伟", "刘总"],
    "她在浙江大学读书，常去晓风书店": ["浙江大学", "晓风书店"],
    "我去了北京协和医院": ["北京协和医院"],
    "最近在读《围城》": ["围城"],
}

IDENTIFIERS = {
    "订单号12345已发货": ["12345"],
    "order #12345 shipped": ["12345"],
    "Order 98761 is late, and my ticket number is 774": ["98761", "774"],
    "零件ＺＸ－４４１７缺货": ["ＺＸ－４４１７"],
    "Part ZX-4417 belongs to user_001": ["ZX-4417", "user_001"],
    "commit 9fceb02 broke it": ["9fceb02"],
    "Gate 31, then room 12 in building C": ["Gate 31", "room 12", "building C"],
    "从一号仓库坐3号线到二号仓库": ["一号仓库", "3号线", "二号仓库"],
    "在302会议室": ["302会议室"],
    "we start project Falcon": ["Falcon"],
    "Project Falcon is late": ["Falcon"],
    "the code name is bluebird": ["bluebird"],
    "the codename for the launch is thunder": ["thunder"],
    "code name: Night Owl": ["Night Owl"],
    "代号“天枢”": ["天枢"],
    "项目代号是北极星": ["北极星"],
    "代号为青鸟的项目": ["青鸟"],
    "v2.3.1 needs Python 3.11": ["v2.3.1", "Python 3.11", "Python"],
    "mail Jo.Lee@example.com or @jo_lee": ["Jo.Lee@example.com", "@jo_lee"],
}

NOTHING = [
    "Thanks! Wow, that's great. Yesterday was Friday.",
    "Don't worry. Sounds good. Gardening helps. Honestly, I'm SO HAPPY.",
    "Savour the view. Sooo nice. Last March it rained.",
    "I ran 10km on the 4th at 5pm, a 3-day trip in mid-2023 for $1500000",
    "order 500 pizzas on 2023-05-04",
    "see https://example.com/A1/Page",
    "感谢老师，我叫了外卖",
    "你叫什么名字？",
    "我在一家科技公司上班，喜欢逛公园",
    "如何平衡工作？紧张总是难免的",
    "这个小程序有点小毛病",
    "5月4号去看看",
]


@pytest.mark.parametrize(("text", "expected"), NAMES.items())
def test_names_are_found_as_written(text: str, expected: list[str]) -> None:
    assert extract_entities(text) == expected


@pytest.mark.parametrize(("text", "expected"), IDENTIFIERS.items())
def test_ids_numbers_and_code_names_are_found(text: str, expected: list[str]) -> None:
    assert extract_entities(text) == expected


@pytest.mark.parametrize("text", NOTHING)
def test_ordinary_words_are_not_entities(text: str) -> None:
    assert extract_entities(text) == []


def test_a_name_over_256_bytes_is_left_out() -> None:
    assert extract_entities("A1" * 200 + " 《" + "𠀀" * 70 + "》") == []


@pytest.mark.parametrize(
    "spellings",
    [
        ["Redis", "ＲＥＤＩＳ", " redis "],
        ["ZX-4417", "zx4417", "ＺＸ－４４１７", "zx 4417"],
        ["Alice  Chen", "alice chen", "Alice Chen's"],
        ["《围城》", "围城"],
        ["#12345", "12345"],
        ["U.S.A.", "USA"],
        ["v2.3.1", "2.3.1"],
        ["3 号线", "3号线"],
    ],
)
def test_spellings_of_one_name_share_a_key(spellings: list[str]) -> None:
    assert len(set(map(entity_key, spellings))) == 1


def test_different_things_have_different_keys() -> None:
    names = ["Gate 31", "Gate 32", "一号仓库", "二号仓库", "C", "C++", "C#", "v1.2", "v12"]
    names += ["1-12", "11-2", "Alice", "a lice", "a.b@c.com", "ab@c.com", "???", "!!!"]
    assert len(set(map(entity_key, names))) == len(names)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("who is alice chen", "Alice Chen"),
        ("where is alice chen's desk?", "Alice Chen"),
        ("news on the bank of england", "Bank of England"),
        ("what about gate 31", "Gate 31"),
        ("status of zx4417", "ZX-4417"),
        ("北极星什么时候上线", "北极星"),
        ("redis集群在哪", "Redis 集群"),
    ],
)
def test_a_query_offers_the_keys_of_names_that_no_rule_finds(query: str, name: str) -> None:
    assert entity_key(name) in entity_candidates(query)


def test_candidates_skip_lone_stop_words_and_are_bounded() -> None:
    assert not {"who", "is", "的"} & set(entity_candidates("who is 我的猫"))
    assert len(entity_candidates("".join(map(chr, range(0x4E00, 0x6000))))) <= 400


@settings(derandomize=True, deadline=None)
@given(st.text().filter(str.strip))
def test_a_name_that_is_not_blank_has_a_key(name: str) -> None:
    assert entity_key(name)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*NAMES, *IDENTIFIERS]) | st.text(max_size=3)).map("".join))
def test_entities_are_distinct_substrings(text: str) -> None:
    names = extract_entities(text)
    assert all(name in text for name in names)
    assert len(set(map(entity_key, names))) == len(names)
