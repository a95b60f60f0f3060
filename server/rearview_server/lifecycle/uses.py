"""Stores the uses and the trace that searches have noted, every few seconds and with no sync."""

from rearview_server.background import BackgroundLoop
from rearview_server.index.uses import Owner, combined
from rearview_server.precedence import giving_way, let_searches_pass
from rearview_server.resources import Resources
from rearview_server.storage.trace import append_events
from rearview_server.write.transaction import changing

_PAUSE_SECONDS = 5.0
_USES_PER_CHANGE = 200  # Each change holds the write lock, and the GIL, for a moment.


def uses_loop(resources: Resources) -> BackgroundLoop:
    def save() -> float:
        save_all_uses(resources)
        return _PAUSE_SECONDS

    return BackgroundLoop("uses", save)


def save_all_uses(resources: Resources) -> None:
    for owner in {*resources.uses.owners(), *resources.tracer.owners()}:
        with giving_way():
            for _ in range(1 + resources.uses.count(owner) // _USES_PER_CHANGE):
                let_searches_pass()
                save_uses(resources, owner)


def save_uses(resources: Resources, owner: Owner) -> None:
    name, incarnation = owner
    with changing(resources.namespaces, name, syncs=False) as transaction:
        uses, events = resources.uses.take(owner, _USES_PER_CHANGE), resources.tracer.take(owner)
        if transaction.changes.namespace.incarnation != incarnation:
            return
        used, ledger = transaction.stored.existing(list(uses)), transaction.ledger
        for sequence in used:
            ledger.set_use(sequence, combined(ledger.use(sequence), uses[sequence]))
        # An index that was loaded after they were noted has not heard of them.
        if used and (index := resources.namespaces.open(name).index) is not None:
            index.mark_retrieved(index.rows_of(used), [uses[sequence].micros for sequence in used])
        append_events(transaction.changes, events, resources.tracer.capacity)
