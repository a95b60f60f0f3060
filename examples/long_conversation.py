"""A project's code name from turn 3 is still in a small context at turn 40.

    python examples/long_conversation.py [HOST:PORT]

With no address it starts a temporary server. It empties the namespace examples/planning first.
"""

import sys

from rearview import Client
from rearview_server.testing import LocalServer

# The user and the assistant take turns, a line each.
CONVERSATION = """\
Morning! Can you help me plan the relaunch of our booking app?
Happy to. Tell me what has been decided so far, and we can work through the rest.
The project's code name is Blue Heron. Nothing is public yet, so use that in anything you write.
Understood. Who is on the team, and how much time do you have?
There are four engineers and one designer, and we have to ship by October 15.
That is about sixteen weeks. I would keep the last three for testing and store review.
Makes sense. What should we build first?
Start with search and checkout, since every booking passes through them. Profiles can wait.
Checkout worries me. About a third of people drop out on the payment page.
That often comes from a forced sign-up. A guest checkout usually wins a good share of them back.
Would wallets help too, or is that a distraction?
They help most on phones, where typing a card number is slow. Add them after guest checkout.
OK. How do we move the old accounts across without annoying everyone?
Migrate each account at its first sign-in, and keep the old database read-only for a few months.
And the people who never sign in again?
Move them in one batch at the end, and send them a single email about it.
Our designer wants to redo the whole colour scheme as well.
I would change it only on the screens that you rebuild, so that it never blocks a release.
She won't love that, but fine. What about offline mode?
Only the tickets need to work offline. Cache them on the device when a booking is confirmed.
How much testing is enough for the payment flow?
Cover success, decline, timeout and refund automatically, then try real cards before each release.
Should we run a beta?
Yes. Two weeks with a few hundred regular customers will find most of the serious problems.
How would you pick them?
Invite people who booked at least three times this year, on a mix of old and new phones.
Support is nervous about the launch week.
Give them the beta early, and write answers to the ten likeliest questions together.
What do we measure afterwards?
Completed bookings per visit, drop-out at payment, crashes, and support requests per booking.
And if the numbers get worse?
Roll out in stages, to a tenth of your users first, so that you can pause without a new release.
Do we need to translate everything for launch?
Only the booking path and the emails. The help pages can follow a month later.
Anything I've forgotten?
Accessibility. Check the booking path with a screen reader and with large text, well before beta.
Good catch. I think that's a plan.
It is. I can turn it into a schedule or a note for the team whenever you like.
Great, draft a short kickoff email for the team.
Certainly. I will keep it to a few lines, with the dates at the top.
""".splitlines()


def main(address: str) -> None:
    with Client(address, "examples/planning") as client:
        client.delete_namespace(client.namespace)
        for number, text in enumerate(CONVERSATION, start=1):
            role = "user" if number % 2 else "assistant"
            written = client.write(text, kind="turn", role=role, session_id="plan")
            # The server reflects by itself every few turns. A real conversation leaves it the time.
            for job_id in written.job_ids:
                client.get_job(job_id, wait=True)

        context = client.build_context(session_id="plan", max_tokens=600)
        print(context.text)
        print(f"\nAt turn {number}, the context takes {context.tokens} of 600 tokens.")
        for warning in context.warnings:
            print(f"Warning: {warning}")
        holders = [section.kind for section in context.sections if "Blue Heron" in section.text]
        print(f"The code name from turn 3 is in: {', '.join(holders) or 'no section'}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with LocalServer() as server:
            main(server.address)
