"""The turns of phrase that are peculiar to Chinese. Expectations are `subject.attribute=value`."""

import pytest

from rearview_server.text.statements import find_statements

READ = {
    "no subject": {
        "喜欢爬山和摄影": "likes=爬山; likes=摄影",
        "不能吃辣": "avoids=辣",
        "老家在山东临沂": "hometown=山东临沂",
        "身高165 体重52kg 穿什么码": "height=165; weight=52kg",
        "家里养了两只猫": "pet=猫",
        "推荐几部电影，喜欢科幻的": "likes=科幻",
        "在深圳做程序员，压力好大": "occupation=程序员",
        "坐标杭州 求推荐牙医": "residence=杭州",
    },
    "topic first": {
        "榴莲我超爱": "likes=榴莲",
        "恐怖片我是真的受不了": "dislikes=恐怖片",
        "海鲜我过敏": "allergy=海鲜",
        "编辑器我一直用vim": "uses=vim",
        "比起咖啡我更喜欢茶": "preferred_drink=茶",
    },
    "no punctuation": {
        "我对花生过敏能吃这个吗": "allergy=花生",
        "我是老师帮我出几道题": "occupation=老师",
        "我叫张伟今年28岁住在北京": "name=张伟; age=28; residence=北京",
        "我不喝酒也不抽烟": "avoids=酒; avoids=烟",
        "你们客服态度太差了我要投诉": "complaint=投诉",
    },
    "before a request": {
        "我叫何静，住在大连，帮我写个请假条": "name=何静; residence=大连",
        "账单发到我邮箱 lin@example.com 吧": "email=lin@example.com",
        "帮我改下地址，我搬到成都了": "residence=成都",
    },
    "values in no list": {
        "我对桦树过敏": "allergy=桦树",
        "我在半亩方塘上班": "employer=半亩方塘",
        "我是一名验光师": "occupation=验光师",
        "我是做跨境物流的": "occupation=跨境物流",
        "我每天晚上都背单词": "habit=背单词",
    },
    "others by name": {
        "订单服务依赖 user-service": "订单服务.depends_on=user-service",
        "搜索服务由基础架构组负责": "搜索服务.owner=基础架构组",
        "周启航是孙婉的直属领导": "孙婉.manager=周启航",
        "王建国，大家都叫他老王": "王建国.alias=老王",
        "这次项目的代号是极光": "项目.code_name=极光",
        "推荐系统的内部代号是天枢": "推荐系统.code_name=天枢",
    },
    "prices and complaints": {
        "没有优惠券我是不会买的": "sensitive_to=优惠券",
        "我买东西主要看性价比": "sensitive_to=性价比",
        "我对你们的售后非常不满意": "complaint=售后",
        "噪音的问题我上周反映过": "complaint=噪音",
    },
    "orders": {
        "老样子一杯拿铁": "order=拿铁",
        "今天还是美式": "order=美式",
        "来杯拿铁少冰": "order=拿铁",
        "下单了一台加湿器": "order=加湿器",
    },
}
REFUSED = {
    "about anyone": "对花生过敏怎么办|住在北京压力大|喜欢跑步的人适合什么鞋|不吃早饭，有什么危害",
    "about another": "绿萝很好养，喜欢阳光|帮我查下张伟，住在北京|他很挑食。不吃香菜。"
    "|给我妈买的，对羊毛过敏|我家那位也不吃香菜|女，28岁，喜欢旅游，帮我想个礼物",
    "commands": "用python写个爬虫|搬家公司推荐一下|喜欢的话就下单吧",
    "not meant": "我怕我对花生过敏|谁说我喜欢吃辣|大学那会儿我喜欢打篮球",
    "figures of speech": "我对早起过敏|我每天都吃土|我在努力工作|我在本地做测试|我是一名普通用户",
    "text to work on": "帮我润色一下：\n我叫王芳，住在上海。|检查下这段有没有错别字\n我喜欢春天。"
    "|我住在北京，用英语怎么说|下面这段帮我精简一下。我在一家银行工作。",
}


def told(text: str, asked: str = "") -> str:
    statements = find_statements(text, asked=asked)
    return "; ".join(f"{it.subject}.{it.attribute}={it.value}".lstrip(".") for it in statements)


@pytest.mark.parametrize(("text", "expected"), [it for row in READ.values() for it in row.items()])
def test_everyday_chinese_is_read(text: str, expected: str) -> None:
    assert told(text) == expected


@pytest.mark.parametrize("text", [text for row in REFUSED.values() for text in row.split("|")])
def test_what_is_not_said_of_the_speaker_is_refused(text: str) -> None:
    assert told(text) == ""


@pytest.mark.parametrize(
    ("asked", "answer", "expected"),
    [
        ("您现在住在哪个城市呢？", "无锡", "residence=无锡"),
        ("您是做什么工作的？", "送外卖的", "occupation=送外卖"),
        ("您有过敏史吗？", "有，青霉素", "allergy=青霉素"),
        ("您有什么忌口吗？", "香菜", "avoids=香菜"),
        ("您有什么忌口吗？", "没有", ""),
        ("您想去哪个城市？", "成都", ""),
        ("您母亲有过敏史吗？", "对青霉素过敏", ""),
    ],
)
def test_an_answer_is_of_whom_the_question_asks(asked: str, answer: str, expected: str) -> None:
    assert told(answer, asked) == expected
