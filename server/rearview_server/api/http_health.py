"""GET /healthz, for probes that do not speak gRPC."""

import socket
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


class HttpHealth(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.serving = False
        threading.Thread(target=self.serve_forever, name="http-health", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: HttpHealth
    timeout = 5

    def do_GET(self) -> None:
        if self.path != "/healthz":
            status = HTTPStatus.NOT_FOUND
        else:
            status = HTTPStatus.OK if self.server.serving else HTTPStatus.SERVICE_UNAVAILABLE
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"{status.phrase}\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Probes would fill the log."""
