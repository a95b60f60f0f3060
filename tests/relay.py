"""A TCP relay on loopback that can fall silent, as a peer does whose machine has lost power."""

import select
import socket
import threading


class Relay:
    """It carries one connection, after it has accepted so many and left them unanswered."""

    def __init__(self, upstream, ignoring=0):
        self._ignoring = ignoring
        host, _, port = upstream.rpartition(":")
        self._upstream = socket.create_connection((host, int(port)))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._upstream, self._listener]
        self._silent = threading.Event()
        self._thread = threading.Thread(target=self._carry, daemon=True)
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

    def _carry(self):
        others = {}
        while not self._silent.is_set():
            for ready in select.select(list(others) or [self._listener], [], [], 0.05)[0]:
                if ready is self._listener:
                    others = self._accept()
                elif data := ready.recv(65536):
                    others[ready].sendall(data)
                else:
                    return

    def _accept(self):
        client, _ = self._listener.accept()
        self._sockets.append(client)
        self._ignoring -= 1
        return {} if self._ignoring >= 0 else {client: self._upstream, self._upstream: client}
