"""Opens the store and the model, and runs the background work. It knows no operation."""

import logging
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rearview_server.cluster.driver import check_driver
from rearview_server.errors import CallError, StartupError
from rearview_server.index.index_files import IndexFiles
from rearview_server.index.loading import IndexLoader
from rearview_server.index.namespaces import Namespaces
from rearview_server.index.tracer import Tracer
from rearview_server.index.upkeep import IndexUpkeep
from rearview_server.index.uses import Uses
from rearview_server.lifecycle.archiving import Archiver
from rearview_server.lifecycle.backfill import Backfill
from rearview_server.lifecycle.mover import Mover
from rearview_server.lifecycle.purging import Purger
from rearview_server.lifecycle.retention import retention_loop
from rearview_server.lifecycle.uses import save_all_uses, uses_loop
from rearview_server.limits import MIB
from rearview_server.models.embedder import Embedder, EmbedderError
from rearview_server.models.endpoint_llm import EndpointLlm
from rearview_server.models.llm import Llm, LlmError
from rearview_server.models.loading import EmbedderSettings, load_embedder
from rearview_server.models.reranker import Reranker
from rearview_server.policy import default_policy
from rearview_server.reflect.runner import JobRunner
from rearview_server.resources import LlmJobRules, Resources
from rearview_server.safekeeping.backups import Backups
from rearview_server.settings import Settings
from rearview_server.storage import keys
from rearview_server.storage.api_keys import KeyStore, LocalKeyStore
from rearview_server.storage.data_folder import INDEXES
from rearview_server.storage.database import Database
from rearview_server.storage.expiry import remove_expired

if TYPE_CHECKING:  # They need the driver.
    from rearview_server.cluster.copies import Arrival
    from rearview_server.cluster.node import Node

log = logging.getLogger(__name__)


class Engine:
    def __init__(self, settings: Settings) -> None:
        data_dir = Path(settings.data_dir).expanduser().absolute()
        with ExitStack() as opened:
            self.node = node = _open_node(settings, data_dir)
            database = Database(data_dir) if node is None else node.cache
            opened.callback((node or database).close)
            llm = _connect_llm(settings)
            embedder = _load_embedder(settings, "embedder")
            previous_embedder = _load_embedder(settings, "previous_embedder")
            reranker = None if settings.reranker == "none" else Reranker(settings.reranker)
            loader = IndexLoader(IndexFiles(data_dir / INDEXES), settings.exact_vectors)
            if node is None:
                namespaces = Namespaces(database, loader, settings.cache_mib * MIB)
            else:
                namespaces = node.open_copies(loader)
            self.resources = Resources(
                namespaces,
                Uses(),
                Tracer(settings.trace_events),
                embedder,
                previous_embedder,
                llm,
                reranker,
                settings.limits,
                settings.embedding_wait_seconds,
                LlmJobRules(
                    settings.llm_concurrency,
                    settings.llm_max_attempts,
                    settings.llm_retry_seconds,
                    settings.llm_window_tokens,
                ),
                default_policy(
                    reflect_every_turns=settings.reflect_every_turns,
                    reflect_every_tokens=settings.reflect_every_tokens,
                    llm_daily_tokens=settings.llm_daily_tokens,
                    quota_memories=settings.quota_memories,
                    quota_bytes=settings.quota_bytes,
                ),
            )

            self.purger = Purger(database, loader.files)
            whole_store = node.whole_store if node else lambda _: nullcontext(database)
            self.backups = Backups(whole_store, data_dir, settings)
            self.jobs = JobRunner(self.resources)
            self.backfill = backfill = Backfill(self.resources)
            upkeep = IndexUpkeep(namespaces, loader)
            archiver = Archiver(self.resources)
            mover = Mover(self.resources, settings.exact_vectors)
            namespaces.on_commit += [self.jobs.notice, backfill.notice, archiver.notice]
            namespaces.on_commit += [upkeep.notice_growth, self.purger.notice, mover.notice]
            namespaces.on_index_change.append(upkeep.notice)
            remover = node.remover if node else lambda it: partial(remove_expired, database, it)
            loops = [
                *self.jobs.loops,
                backfill.loop,
                upkeep.loop,
                archiver.loop,
                mover.loop,
                self.purger.loop,
                self.backups.loop,
                retention_loop(remover(keys.EXPIRIES), settings.retention_seconds),
                retention_loop(remover(keys.LOG_EXPIRIES), settings.watch_retention_seconds),
                uses_loop(self.resources),
            ]
            if node is not None:
                workers = [it.take_up for it in (self.jobs, backfill, archiver, mover)]
                loops += node.join(self.resources, self.purger, workers)
                node.copies.on_arrival.append(self._notice_arrival)
            self.api_keys: KeyStore = node.keys if node else LocalKeyStore(database)
            opened.callback(_save_last_uses, self.resources)
            for loop in loops:
                loop.start()
                opened.callback(loop.join)
            self._loops = loops
            opened.callback(self.interrupt)  # Closing runs upwards from here.
            self._opened = opened.pop_all()
        log.info("Data folder: %s. Embedder: %s", data_dir, embedder.name if embedder else "none")

    def interrupt(self) -> None:
        """Ends background work and calls to the models, so that no thread holds up the exit."""
        for loop in self._loops:
            loop.ask_to_stop()
        if self.node is not None:
            self.node.hurry()
        held = self.resources
        for model in (held.embedder, held.previous_embedder, held.llm, held.reranker):
            if model is not None:
                model.close()

    def close(self) -> None:
        self._opened.close()

    def _notice_arrival(self, arrival: "Arrival") -> None:
        self.jobs.notice_endings(arrival.name, arrival.after)
        self.backfill.count(arrival.name, arrival.after)


def _open_node(settings: Settings, data_dir: Path) -> "Node | None":
    if not settings.database_url:
        return None
    check_driver()
    from rearview_server.cluster.node import Node

    return Node(settings, data_dir)


def _save_last_uses(resources: Resources) -> None:
    with suppress(CallError):  # A full disk has been logged, and must not spoil the exit.
        save_all_uses(resources)


def _connect_llm(settings: Settings) -> Llm | None:
    if not (settings.llm_base_url or settings.llm_model):
        return None
    if not (settings.llm_base_url and settings.llm_model):
        raise StartupError("an LLM needs both --llm-base-url and --llm-model")
    try:
        return EndpointLlm(
            settings.llm_base_url,
            settings.llm_model,
            settings.llm_api_key,
            settings.llm_timeout_seconds,
            settings.llm_concurrency,
        )
    except LlmError as error:
        raise StartupError(str(error)) from None


def _load_embedder(settings: Settings, role: str) -> Embedder | None:
    """`role` is the setting that names the model. The model's other settings start with it."""
    parts = ("backend", "base_url", "api_key", "dimensions", "query_prefix", "passage_prefix")
    try:
        return load_embedder(
            EmbedderSettings(
                model=getattr(settings, role),
                timeout_seconds=settings.embedder_timeout_seconds,
                **{part: getattr(settings, f"{role}_{part}") for part in parts},
            )
        )
    except EmbedderError as error:
        raise StartupError(str(error)) from None
