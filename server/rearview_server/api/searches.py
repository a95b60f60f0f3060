"""Chooses where each part of a search runs."""

import math
from functools import partial

from rearview.v1.search_pb2 import SearchRequest, SearchResponse
from rearview_server.api.loop_lane import LoopLane
from rearview_server.api.pools import Pool
from rearview_server.models.local import LocalEmbedder
from rearview_server.precedence import note_searching
from rearview_server.replies import ReplyBudget
from rearview_server.resources import Resources
from rearview_server.search.brevity import is_brief, needs_embedding
from rearview_server.search.search import PreparedSearch, prepare_search
from rearview_server.write.pacing import usable_cores


class Searches:
    """A query is embedded on a thread, as the model lets go of the GIL. The rest holds it.

    So a brief search is ranked on the event loop, and any other on the readers' threads.
    """

    def __init__(self, resources: Resources, readers: Pool, askers: Pool) -> None:
        self._resources, self._readers, self._askers = resources, readers, askers
        self._lane = LoopLane()
        # More threads than cores would only push one another's weights out of the caches.
        self.embedders = Pool("embed", usable_cores(), waits=False)
        self._embeds_here = isinstance(resources.embedder, LocalEmbedder)
        self._in_progress = 0

    async def search(self, request: SearchRequest, most_wait_seconds: float) -> SearchResponse:
        if request.rewrite or request.rerank or not (self._embeds_here or self._is_plain(request)):
            return await self.finish(await self.prepare(request, most_wait_seconds), ReplyBudget())
        self._in_progress += 1
        note_searching(True)
        try:
            prepared = await self.prepare(request, most_wait_seconds)
            return await self.finish(prepared, ReplyBudget(), most_wait_seconds)
        finally:
            self._in_progress -= 1
            if not self._in_progress:
                note_searching(False)

    async def prepare(
        self, request: SearchRequest, most_wait_seconds: float = math.inf
    ) -> PreparedSearch:
        work = partial(prepare_search, self._resources, request)
        if request.rewrite or request.rerank:
            pool = self._askers
        elif not is_brief(request):
            pool = self._readers
        elif self._is_plain(request):
            return work()
        else:
            pool = self.embedders if self._embeds_here else self._readers
        return await pool.run(request.namespace, work, most_wait_seconds)

    async def finish(
        self, prepared: PreparedSearch, budget: ReplyBudget, most_wait_seconds: float = math.inf
    ) -> SearchResponse:
        if prepared.is_brief():
            reply = await self._lane.run(
                partial(prepared.finish_at_once, budget), most_wait_seconds
            )
            if reply is not None:
                return reply
        work = partial(prepared.finish, budget)
        return await self._readers.run(prepared.namespace, work, most_wait_seconds)

    def _is_plain(self, request: SearchRequest) -> bool:
        return self._resources.embedder is None or not needs_embedding(request)
