"""deploy/haproxy.cfg as it is shipped, before nodes that it finds by DNS. HAPROXY names another."""

import os
import shutil
import socket
import struct
import threading
from socketserver import BaseRequestHandler, UDPServer
from urllib.parse import quote

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.calls import Calls
from tests.cluster import programs

CONFIGURATION = programs.ROOT / "deploy" / "haproxy.cfg"
HEADER = "x-rearview-namespace"


class Directory:
    """Where nodes are, as in a cluster: on the same ports, at addresses that share a DNS name."""

    def __init__(self):
        self.grpc_port, self.http_port = programs.free_port(), programs.free_port()
        self.hosts = []
        self._dns = UDPServer(("127.0.0.1", 0), _Lookup)
        self._dns.hosts = self.hosts
        self.address = "{}:{}".format(*self._dns.server_address)

    def __enter__(self):
        threading.Thread(target=self._dns.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._dns.shutdown()
        self._dns.server_close()

    def enrol(self):
        """Adds an address to the name, and gives the flags for a node there."""
        self.hosts.append(host := f"127.0.0.{len(self.hosts) + 2}")
        ports = [f"--grpc-port={self.grpc_port}", f"--http-port={self.http_port}"]
        return [f"--host={host}", *ports]


class _Lookup(BaseRequestHandler):
    """Answers any question for an IPv4 address with all the hosts."""

    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(0, 12) + 5]
        hosts = list(self.server.hosts) if question.endswith(b"\0\1\0\1") else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 1, 4)
        answers = b"".join(record + socket.inet_aton(host) for host in hosts)
        connection.sendto(header + question + answers, self.client_address)


class Proxy:
    """It has a LocalServer's addresses and key, so that what calls one can call it."""

    def __init__(self, directory, api_key="", **variables):
        ports = {name: programs.free_port() for name in ("GRPC", "HTTP", "STATUS")}
        self.address, self.http_address, self.status_address = (
            f"127.0.0.1:{port}" for port in ports.values()
        )
        self.api_key = api_key
        self._variables = {
            **{f"PROXY_{name}_PORT": port for name, port in ports.items()},
            "PROXY_HOST": "127.0.0.1",
            "PROXY_MOST_CONNECTIONS": 400,
            "NODES_NAME": "nodes.test",
            "NODES_NAMESERVER": directory.address,
            "NODES_GRPC_PORT": directory.grpc_port,
            "NODES_HTTP_PORT": directory.http_port,
            "NODES_MOST": 8,
            "NODES_CHECK_EVERY": "300ms",
            **variables,
        }

    def __enter__(self):
        self._folder = programs.new_folder("proxy")
        # The checkout may be closed to the user that it runs as.
        copy = self._folder / CONFIGURATION.name
        copy.write_bytes(CONFIGURATION.read_bytes())
        copy.chmod(0o644)
        self.running = programs.Running(
            self._folder,
            os.environ.get("HAPROXY") or programs.find("haproxy"),
            *("-db", "-f", copy),
            env={name: str(value) for name, value in self._variables.items()},
        )
        self._status = httpx2.Client(base_url=f"http://{self.status_address}", trust_env=False)
        return self

    def __exit__(self, *_):
        self._status.close()
        self.running.kill()
        shutil.rmtree(self._folder)

    def calls(self, namespace):
        """Calls that carry the header, as the clients' do."""
        calls = Calls(self, namespace)
        calls.metadata.append((HEADER, quote(namespace, safe="")))
        return calls

    def await_nodes(self, in_use, ready=None):
        """Waits until it sends calls to so many, of which all are ready unless it says."""
        ready = in_use if ready is None else ready
        wanted = {f"{it}_nodes": in_use for it in ("grpc", "unshared", "http")}
        wanted["ready_nodes"] = ready
        self.running.until(lambda: self._nodes_up() == wanted)

    def _nodes_up(self):
        try:
            text = self._status.get("/metrics?scope=backend").text
        except httpx2.TransportError:
            return None
        return {
            sample.labels["proxy"]: sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == "haproxy_backend_active_servers"
        }
