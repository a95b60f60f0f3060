"""Real nodes on one database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from rearview_server.testing import LocalServer
from tests.calls import Calls
from tests.conftest import ONLY_WHEN_ASKED


class Nodes:
    """`nodes[0]` gives calls to the first node, and `nodes[0].server` is its process.

    `flags` and `options` are LocalServer's, for every node.
    """

    def __init__(self, url, *flags, namespace="test", **options):
        self.url = url
        self.namespace = namespace
        self._flags = [*ONLY_WHEN_ASKED, "--database-url", url, *flags]
        self._options = options
        self._calls = []
        self._stack = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()
        for calls in self:
            assert "Traceback" not in calls.server.log, calls.server.log

    def __getitem__(self, index):
        return self._calls[index]

    def __len__(self):
        return len(self._calls)

    def start(self, count, *flags):
        """Starts more nodes, together and with empty caches, and gives calls to each."""
        servers = [LocalServer(None, *self._flags, *flags, **self._options) for _ in range(count)]
        for server in servers:
            self._stack.push(server)
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(LocalServer.start, servers))
        started = [self._stack.enter_context(Calls(server, self.namespace)) for server in servers]
        self._calls += started
        return started

    def add(self, *flags):
        return self.start(1, *flags)[0]
