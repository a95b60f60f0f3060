"""A support agent recalls last week's order among others, and follows a vague question.

    python examples/support_agent.py [HOST:PORT]

With no address it starts a temporary server. It empties the namespace examples/support first.
"""

import sys
from datetime import datetime

from rearview import Client, Filter, Memory
from rearview_server.testing import LocalServer

NOW = datetime.fromisoformat("2025-06-18T10:00Z")

# The customer and the agent take turns.
EARLIER = {
    "2025-04-22T18:30Z": [
        "I'd like to order the trail running shoes in size 42.",
        "Done. Your order TR-20871 for the trail running shoes is confirmed.",
        "When will they arrive?",
        "Order TR-20871 should arrive on April 25, by post.",
    ],
    "2025-05-27T12:10Z": [
        "Can I order two of the linen pillowcases, in grey?",
        "Of course. The pillowcases are order LN-33054.",
        "And how long does delivery take?",
        "Order LN-33054 should arrive on May 30, at your parcel locker.",
    ],
    "2025-06-11T20:45Z": [
        "I want to order the steel espresso machine, the one with the milk frother.",
        "Good choice. I have placed order EM-48213 for the espresso machine.",
        "Please don't leave it outside, it's a birthday present.",
        "Noted. Order EM-48213 should arrive on June 20, and the courier will ask for a signature.",
    ],
    "2025-06-17T08:15Z": [
        "Please order me a phone charger as well.",
        "That's order PC-51990, for one USB-C charger. It should arrive on June 24.",
    ],
}


def record(client: Client, texts: list[str], when: datetime, session: str) -> None:
    turns = [Memory(text, role="assistant" if n % 2 else "user") for n, text in enumerate(texts)]
    client.write(turns, kind="turn", session_id=session, event_time=when)


def recall(client: Client, question: str, rewrite: bool = False) -> None:
    print(f"\nCustomer: {question}")
    hits = client.search(
        question,
        filter=Filter(kinds="turn", end_time=NOW),  # Today's turns are in the prompt already.
        reference_time=NOW,
        rewrite=rewrite,
        session_id="today",
        limit=2,
    )
    if hits.rewritten_query:
        print(f"  Searched for: {hits.rewritten_query}")
    for hit in hits:
        print(f"  Recalled from {hit.memory.event_time:%B %d}: {hit.text}")


def main(address: str) -> None:
    with Client(address, "examples/support") as client:
        client.delete_namespace(client.namespace)
        for time, texts in EARLIER.items():
            record(client, texts, datetime.fromisoformat(time), session=time)

        question = "Hi, I have a question about the order I placed last week."
        recall(client, question)

        # Your LLM would write this from what was recalled.
        answer = "Sure, that's the espresso machine, order EM-48213. How can I help?"
        print(f"Agent: {answer}")
        record(client, [question, answer], NOW, session="today")

        # Four orders have a delivery date. Only today's conversation says which "it" is.
        recall(client, "When is it going to arrive?", rewrite=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with LocalServer() as server:
            main(server.address)
