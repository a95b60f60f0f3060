"""Counts the items of an answer that were kept, and why the others were not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rearview.v1.job_pb2 import PassedOver
from rearview_server.reflect.llm.answer import DroppedError
from rearview_server.reflect.llm.grounding import Ground

_MAX_LINES = 100


class Drops:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, item: str, reason: str, count: int = 1) -> None:
        if count > 0:
            self._counts[item, reason] += count

    @contextmanager
    def vetting(self, item: str) -> Iterator[None]:
        try:
            yield
        except DroppedError as error:
            self.add(item, str(error))

    def grounded(self, item: str, lines: Iterable[str], ground: Ground) -> list[str]:
        """The distinct lines that the ground supports."""
        kept, distinct = [], list(dict.fromkeys(lines))
        self.add(item, "there are too many", len(distinct) - _MAX_LINES)
        for line in distinct[:_MAX_LINES]:
            with self.vetting(item):
                ground.check(line)
                kept.append(line)
        return kept

    def reasons(self) -> list[str]:
        return [
            f"{item.capitalize()} from the LLM was dropped, because {reason}"
            + (f" ({count} times)." if count > 1 else ".")
            for (item, reason), count in self._counts.items()
        ]

    def passed_over(self, session_id: str) -> list[PassedOver]:
        return [PassedOver(session_id=session_id, reason=it) for it in self.reasons()]
