"""One agent solves a DNS fault. A second, with a similar fault in other words, finds the case.

    python examples/operations_agents.py [HOST:PORT]

With no address it starts a temporary server. It empties the namespaces examples/ops-team and
examples/ops-agent-b first.
"""

import sys

from rearview import Client, Memory
from rearview_server.testing import LocalServer

TEAM = "examples/ops-team"

TRAJECTORY = [
    ("user", "Checkout has been failing since 09:10. Its pods can't reach payments-db."),
    ("assistant", "I'll start with the logs: kubectl logs deploy/checkout --tail=20"),
    ("tool", "ERROR dial tcp: lookup payments-db.prod.svc.cluster.local: i/o timeout"),
    ("assistant", "Maybe they hold stale connections. kubectl rollout restart deploy/checkout"),
    ("tool", "deployment restarted\nERROR lookup payments-db.prod.svc.cluster.local: i/o timeout"),
    ("assistant", "Restarting the pods didn't help. Let me test DNS itself: nslookup payments-db"),
    ("tool", ";; connection timed out; no servers could be reached"),
    ("assistant", "So no name resolves. kubectl get networkpolicy -n prod"),
    ("tool", "NAME           AGE\nrestrict-egress   47m"),
    (
        "assistant",
        "The root cause is the new restrict-egress NetworkPolicy, which blocks port 53 to CoreDNS. "
        "I added an egress rule that allows UDP and TCP 53 to kube-system.",
    ),
    ("tool", "networkpolicy/restrict-egress configured\npayments-db has address 10.96.14.7"),
    ("assistant", "That fixed it. Names resolve again, and checkout is healthy."),
    ("user", "Confirmed, orders are going through. Thanks!"),
]
NEW_FAULT = "The invoice worker times out resolving internal hostnames since today's deploy."


def first_agent(client: Client) -> None:
    """Hands its trajectory to the team's namespace, where Reflect draws the lesson."""
    turns = [Memory(text, role=role) for role, text in TRAJECTORY]
    job = client.reflect("incident-311", turns=turns, namespace=TEAM)
    for memory in job.memories:
        if memory.experience:
            print(f"Agent A's experience, of importance {memory.importance:.2f}:\n{memory.text}\n")


def second_agent(client: Client) -> None:
    """Has a namespace of its own, and reads the team's too."""
    print(f"Agent B is told: {NEW_FAULT}")
    client.write(NEW_FAULT, kind="turn", role="user", session_id="incident-348")
    context = client.build_context(session_id="incident-348", shared_namespaces=TEAM)
    for case in context.experiences:
        print(f"Reference case, with confidence {case.confidence:.2f}:\n{case.text}\n")

    best = context.experiences[0]
    record = client.feedback(best.id, helpful=True, namespace=best.namespace)
    print(f"It helped, so its success rate is now {record.success_rate:.2f}.")


def main(address: str) -> None:
    with Client(address, "examples/ops-agent-b") as client:
        client.delete_namespace(client.namespace)
        client.delete_namespace(TEAM)
        # An experience can also be committed directly. This one is no help with DNS.
        client.commit_experience(
            problem="The nightly backup failed because the disk was full.",
            solution="Rotate the audit logs, and alert at 80% of the disk.",
            namespace=TEAM,
        )
        first_agent(client)
        second_agent(client)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with LocalServer() as server:
            main(server.address)
