"""Real nodes on one database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import psutil

from rearview_server.testing import LocalServer
from tests.calls import Calls, eventually
from tests.conftest import ONLY_WHEN_ASKED

# So that a busy machine does not pass for a fault.
PATIENT = ("--database-timeout-seconds", "60", "--lease-seconds", "60")
NO_MODEL = ("--embedder", "none")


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
        return self.start_each([flags] * count)

    def start_each(self, flags_of_each):
        servers = [LocalServer(None, *self._flags, *it, **self._options) for it in flags_of_each]
        for server in servers:
            self._stack.push(server)
        with ThreadPoolExecutor(len(servers)) as pool:
            list(pool.map(LocalServer.start, servers))
        started = [self._stack.enter_context(Calls(server, self.namespace)) for server in servers]
        self._calls += started
        return started

    def add(self, *flags):
        return self.start(1, *flags)[0]


@contextmanager
def frozen(pid):
    """The process and its children answer nothing and close nothing, as in a partition."""
    processes = [parent := psutil.Process(pid)]
    parent.suspend()
    try:
        for child in parent.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.suspend()
                processes.append(child)
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def soon(call):
    """Retries, as a client does, while the call is UNAVAILABLE."""

    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise

    return eventually(attempt)[0]
