"""Stores the uses that searches have noted, every few seconds and with no sync."""

from rearview_server.background import BackgroundLoop
from rearview_server.index.uses import combined
from rearview_server.resources import Resources
from rearview_server.write.transaction import changing

_PAUSE_SECONDS = 5.0


def uses_loop(resources: Resources) -> BackgroundLoop:
    def save() -> float:
        save_all_uses(resources)
        return _PAUSE_SECONDS

    return BackgroundLoop("uses", save)


def save_all_uses(resources: Resources) -> None:
    for owner in resources.uses.owners():
        with changing(resources.namespaces, owner[0], syncs=False) as transaction:
            uses, ledger = resources.uses.take(owner), transaction.ledger
            if transaction.changes.namespace.incarnation == owner[1]:
                for sequence in transaction.stored.existing(list(uses)):
                    ledger.set_use(sequence, combined(ledger.use(sequence), uses[sequence]))
