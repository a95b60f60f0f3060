"""Copies a single machine's store into a cluster, each namespace in one transaction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from rearview_server.clock import now_micros
from rearview_server.cluster.differences import Values, in_batches
from rearview_server.cluster.work import duty_of
from rearview_server.errors import StartupError, quote
from rearview_server.policy import default_policy, filled_in
from rearview_server.storage import keys
from rearview_server.storage.api_keys import LocalKeyStore
from rearview_server.storage.commit import Edits
from rearview_server.storage.database import Database
from rearview_server.storage.postgres import api_keys
from rearview_server.storage.postgres.claims import post_duty
from rearview_server.storage.postgres.commits import write_commit, write_rows
from rearview_server.storage.postgres.heads import Commit, Head, lock_head, read_head
from rearview_server.storage.postgres.rows import Rows, sort_edits
from rearview_server.storage.postgres.session import Session
from rearview_server.storage.records_pb2 import Erasure, NamespaceRecord

_NAMES_IN_AN_ERROR = 5


@dataclass(slots=True)
class Moved:
    namespace_count: int = 0
    memory_count: int = 0
    key_count: int = 0
    already_there_count: int = 0
    """Namespaces that an earlier run copied."""


def move_in(store: Database, session: Session, on_progress: Callable[[Moved], None]) -> Moved:
    """It can be run again after a failure. It replaces nothing, and leaves the store as it is."""
    tables = (keys.NAMESPACES, keys.ERASURES, keys.erasure_receipts(b""))
    namespaces = sorted(
        {key[len(it) :][: keys.DIGEST_BYTES] for it in tables for key, _ in store.scan(it)}
    )
    _check_no_clash([(_head_in(store, it), read_head(session, it)) for it in namespaces])
    # First, so that no namespace is ever served without the keys that guarded it.
    moved = Moved(key_count=_copy_keys(store, session))
    for namespace in namespaces:
        own = _head_in(store, namespace)
        session.run("BEGIN")
        there = lock_head(session, namespace)
        _check_no_clash([(own, there)])
        if there.origin == own.origin:
            moved.already_there_count += own.record is not None
        elif own.record is not None or not there.commit.number:
            _copy_namespace(store, session, namespace, own, there)
            moved.namespace_count += own.record is not None
            moved.memory_count += own.record.info.memory_count if own.record else 0
        session.commit()
        on_progress(moved)
    return moved


def _head_in(store: Database, namespace: bytes) -> Head:
    record, erasure = store.get(keys.NAMESPACES + namespace), store.get(keys.ERASURES + namespace)
    origin = keys.digest((record or b"") + (erasure or b""))
    if record is None:
        return Head(Commit(), erasure=erasure, origin=origin)
    parsed = NamespaceRecord.FromString(record)
    has_jobs = any(store.scan(keys.NamespaceKeys(parsed.incarnation).unfinished_jobs))
    return Head(Commit(), record=parsed, erasure=erasure, has_jobs=has_jobs, origin=origin)


def _check_no_clash(pairs: list[tuple[Head, Head]]) -> None:
    names = [
        quote(there.record.info.name)
        for own, there in pairs
        # The store may also have erased, since an earlier run, what that run copied.
        if there.record and own.origin != there.origin and (own.record or there.origin)
    ]
    if names:
        more = len(names) - _NAMES_IN_AN_ERROR
        raise StartupError(
            f"the cluster has other contents under {', '.join(sorted(names)[:_NAMES_IN_AN_ERROR])}"
            f"{f' and {more:,} more' if more > 0 else ''}, and a migration replaces nothing. Delete"
            " them on one side, or merge them with `rearview export` and `rearview import`"
        )


def _copy_keys(store: Database, session: Session) -> int:
    session.run("BEGIN")
    api_keys.lock_keys(session)
    is_revoked = {it.key.id: it.key.HasField("revoke_time") for it in api_keys.read_keys(session)}
    news = [
        it
        for it in LocalKeyStore(store).records()
        if it.key.id not in is_revoked or it.key.HasField("revoke_time") > is_revoked[it.key.id]
    ]
    for record in news:
        api_keys.write_key(session, record)
    session.commit()
    return len(news)


def _copy_namespace(
    store: Database, session: Session, namespace: bytes, own: Head, there: Head
) -> None:
    prefixes, record = [keys.erasure_receipts(namespace)], own.record
    if record is not None:
        prefixes += keys.NamespaceKeys(record.incarnation).prefixes()
        # A name that the cluster has erased must not give its revisions out again.
        erased = Erasure.FromString(there.erasure or b"").revision
        record.info.revision += erased if erased >= record.info.revision else 0
    for values, _ in in_batches(chain.from_iterable(map(store.scan, prefixes))):
        values |= dict.fromkeys(_expiries(store, record, values), b"")
        write_rows(session, namespace, sort_edits(Edits(values))[0])
    head = replace(own, commit=there.commit)
    write_commit(session, namespace, head, Rows(), purges=False, lists_keys=False)
    if record is not None:
        policy = filled_in(record.info.settings, default_policy())
        may_fill = record.info.pending_vector_count > 0
        post_duty(session, namespace, duty_of(record, own.has_jobs, policy, may_fill))


def _expiries(store: Database, record: NamespaceRecord | None, values: Values) -> Iterator[bytes]:
    """Their time starts afresh, as the store keeps it in order of time and not by namespace."""
    table, now = keys.NamespaceKeys(record.incarnation if record else b""), now_micros()
    for key in filter(lambda it: not it.startswith(table.histories), values):
        if keys.is_past(key):
            queue = keys.LOG_EXPIRIES if key.startswith(table.log) else keys.EXPIRIES
            yield keys.expiry(queue, now, key)
        elif keys.is_job(key) and store.get(table.unfinished_jobs + key[len(table.jobs) :]) is None:
            yield keys.expiry(keys.EXPIRIES, now, key)
