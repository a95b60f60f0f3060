"""Whether the server should be sent calls. That it is alive needs only that it answers."""

from collections.abc import Awaitable, Callable

STARTING, DRAINING = "starting", "draining"
DATABASE, DISK = "database", "disk"  # For a node of a cluster.


class Readiness:
    """It is ready when nothing holds it back. For the event loop alone."""

    def __init__(self) -> None:
        self._obstacles = {STARTING}
        self.on_change: list[Callable[[], Awaitable[None]]] = []

    @property
    def is_ready(self) -> bool:
        return not self._obstacles

    @property
    def obstacles(self) -> list[str]:
        return sorted(self._obstacles)

    async def hold(self, obstacle: str) -> None:
        """Anyone may read the obstacle's name, so it is a fixed word."""
        self._obstacles.add(obstacle)
        await self._announce()

    async def release(self, obstacle: str) -> None:
        self._obstacles.discard(obstacle)
        await self._announce()

    async def _announce(self) -> None:
        for listener in self.on_change:
            await listener()
