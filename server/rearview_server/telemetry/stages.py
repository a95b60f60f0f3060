"""The stages of the server's work. Each is a histogram, and a span in a call that is traced.

They are counted for the process, so that code at any depth can be timed with nothing handed to it.
"""

from collections.abc import Callable
from functools import wraps
from time import perf_counter
from typing import ParamSpec, TypeVar

from rearview_server.telemetry.histogram import Histogram
from rearview_server.telemetry.spans import current_span, within

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Stage:
    def __init__(self, name: str) -> None:
        self.name = name
        self.durations = Histogram()

    def timed(self, work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        """A decorator, for a plain function."""
        observe = self.durations.observe

        @wraps(work)
        def timing(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
            started = perf_counter()
            try:
                if (parent := current_span.get()) is None:
                    return work(*arguments, **options)
                with within(parent.child(self.name)):
                    return work(*arguments, **options)
            finally:
                observe(perf_counter() - started)

        return timing

    def note_since(self, started: float) -> None:
        """For a wait that has just ended. `started` is a reading of `time.perf_counter`."""
        self.durations.observe(seconds := perf_counter() - started)
        if (parent := current_span.get()) is not None:
            parent.child(self.name, seconds).end()


STAGES: list[Stage] = []


def _listed(name: str) -> Stage:
    STAGES.append(stage := Stage(name))
    return stage


REWRITE = _listed("rewrite")
EMBED_QUERY = _listed("embed_query")
CATCH_UP = _listed("catch_up")
INDEX_LOAD = _listed("index_load")
RANK = _listed("rank")
RERANK = _listed("rerank")
ANALYSE = _listed("analyse")
EMBED_PASSAGES = _listed("embed_passages")
SCORE = _listed("score")
LOCK_WAIT = _listed("lock_wait")
COMMIT = _listed("commit")
SYNC = _listed("sync")
LLM = _listed("llm")
REFLECT = _listed("reflect")
INDEX_TRAIN = _listed("index_train")
INDEX_SAVE = _listed("index_save")
