"""A TCP relay on loopback that can fall silent, as a peer does whose machine has lost power."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    """It accepts the first `ignoring` connections, and leaves them unanswered."""

    def __init__(self, upstream, ignoring=0):
        host, _, port = upstream.rpartition(":")
        self._upstream, self._ignoring = (host, int(port)), ignoring
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._peers = {}
        self._silent = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.fall_silent()
        for each in self._sockets:
            each.close()

    def fall_silent(self):
        self._silent.set()
        self._thread.join()

    def _run(self):
        while not self._silent.is_set():
            for ready in select.select([self._listener, *self._peers], [], [], 0.05)[0]:
                if ready is self._listener:
                    self._accept()
                elif ready in self._peers:
                    self._carry(ready)

    def _accept(self):
        client, _ = self._listener.accept()
        self._sockets.append(client)
        self._ignoring -= 1
        if self._ignoring < 0:
            server = socket.create_connection(self._upstream)
            self._sockets.append(server)
            self._peers |= {client: server, server: client}

    def _carry(self, source):
        with suppress(OSError):
            if data := source.recv(65536):
                self._peers[source].sendall(data)
                return
        for each in (source, self._peers[source]):
            del self._peers[each]
            each.close()
