"""An assistant learns a city that then changes, and a coffee habit, in English and in Chinese.

    python examples/personal_assistant.py [HOST:PORT]

With no address it starts a temporary server. It empties the namespaces examples/emma and
examples/xiaolin first.
"""

import sys
from dataclasses import dataclass
from datetime import datetime

from rearview import Client, Filter, Memory
from rearview_server.testing import LocalServer


@dataclass
class Story:
    """Each conversation is what the user said, and what the assistant answered."""

    namespace: str
    home: tuple[str, str]
    move: tuple[str, str]
    where: str
    coffees: list[tuple[str, str]]


ENGLISH = Story(
    namespace="examples/emma",
    home=("I live in Manchester. Will I need an umbrella tomorrow?", "Yes, rain is likely."),
    move=("Big news, I've just moved to Bristol!", "Congratulations! How is the new place?"),
    where="Where do I live?",
    coffees=[
        ("Could you order me a flat white? I barely slept.", "It's on its way."),
        ("I'll have a flat white before the meeting.", "Ordered. It will be ready at nine."),
        ("Just got a flat white from the place downstairs.", "Enjoy it!"),
    ],
)
CHINESE = Story(
    namespace="examples/xiaolin",
    home=("我住在南京，明天要带伞吗？", "明天有雨，记得带伞。"),
    move=("跟你说一声，我搬到深圳了。", "恭喜乔迁！新家还习惯吗？"),
    where="我住在哪里？",
    coffees=[
        ("帮我点一杯拿铁吧，昨晚没睡好。", "好的，已经下单了。"),
        ("开会前来杯拿铁。", "好的，九点送到。"),
        ("刚在楼下买了一杯拿铁。", "慢慢喝！"),
    ],
)


def talk(client: Client, day: str, conversation: tuple[str, str]) -> None:
    said, answered = conversation
    print(f"{day}  {said}")
    client.write(
        [Memory(said, role="user"), Memory(answered, role="assistant")],
        kind="turn",
        session_id=day,
        event_time=datetime.fromisoformat(f"{day}T08:30Z"),
    )
    client.reflect(day)


def learn_the_city(client: Client, story: Story) -> None:
    talk(client, "2025-01-14", story.home)
    talk(client, "2025-05-03", story.move)
    print(f"  {story.where}")
    print(f"  Now: {client.search(story.where)[0].text}")
    march = datetime.fromisoformat("2025-03-01T00:00Z")
    print(f"  As of March: {client.search(story.where, as_of=march)[0].text}")


def learn_the_habit(client: Client, story: Story) -> None:
    for day, coffee in zip(["2025-05-12", "2025-05-15", "2025-05-21"], story.coffees, strict=True):
        talk(client, day, coffee)
        habits = list(client.list(filter=Filter(kinds="pattern")))
        if not habits:
            print("  No habit yet.")
        for habit in habits:
            drill(client, habit.id)


def drill(client: Client, pattern_id: str) -> None:
    """Go down the layers: from a pattern to its sessions' summaries, and from each to its turns."""
    pattern = client.get(pattern_id, include_sources=True)
    print(f"  pattern: {pattern.text}")
    for summary in pattern.sources:
        if summary.kind == "summary":
            print(f"    summary: {' '.join(summary.text.split())}")
            for turn in client.get(summary.id, include_sources=True).sources:
                print(f"      turn: {turn.text}")


def main(address: str) -> None:
    for story in (ENGLISH, CHINESE):
        with Client(address, story.namespace) as client:
            client.delete_namespace(client.namespace)
            learn_the_city(client, story)
            learn_the_habit(client, story)
        print()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with LocalServer() as server:
            main(server.address)
