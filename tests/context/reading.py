"""Builds sessions, and reads contexts."""

from rearview.v1.context_pb2 import ContextSection, SectionKind
from tests.calls import turn

CUT = "…[cut]"


def section(context, name):
    kind = SectionKind.Value(f"SECTION_KIND_{name}")
    return next((each for each in context.sections if each.kind == kind), ContextSection())


def held(context, name):
    kind = SectionKind.Value(f"SECTION_KIND_{name}")
    return [each for each in context.memories if each.section == kind]


def texts(context, name):
    return [each.memory.text for each in held(context, name)]


def dialogue(lines, speaker="", session="chat"):
    """The user and the assistant take turns, and the ids are t1, t2 and so on."""
    return [
        turn(text, speaker, session, id=f"t{number}", role="ROLE_USER")
        if number % 2
        else turn(text, "", session, id=f"t{number}", role="ROLE_ASSISTANT")
        for number, text in enumerate(lines, 1)
    ]


def small_talk(count, in_chinese=False):
    """Lines that name other things, to compete with what a test looks for."""
    if in_chinese:
        cities = ["杭州", "成都", "深圳", "南京"]
        asks = "请帮我核对一下{city}仓库的工单 WO-{number}，看看发货日期有没有问题。"
        answers = "好的，我已经核对过第 {number} 项，没有发现问题，也留了备注。"
    else:
        cities = ["Lisbon", "Osaka", "Denver", "Nairobi"]
        asks = "Please check ticket WO-{number} with the warehouse in {city} before the review."
        answers = "I went through item {number}, found nothing wrong, and left a comment."
    return [
        (answers if place % 2 else asks).format(city=cities[place // 2 % 4], number=100 + place)
        for place in range(count)
    ]


def core(text, **fields):
    return {"text": text, "kind": "KIND_CORE", **fields}


def fact(text, subject, attribute, value, **fields):
    claim = {"subject": subject, "attribute": attribute, "value": value}
    return {"text": text, "kind": "KIND_FACT", "claim": claim, **fields}


def case(problem, solution, **fields):
    experience = {"problem": problem, "solution": solution}
    return {
        "text": f"{problem} {solution}",
        "kind": "KIND_EXPERIENCE",
        "experience": experience,
        **fields,
    }
