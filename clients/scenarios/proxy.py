"""A gRPC proxy on loopback that ends TLS, checks a key, records calls and breaks them."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import grpc
from google.protobuf.message_factory import GetMessageClass

from tests.calls import METHODS
from tests.client.scripted import refuse

_ANY_SIZE = [("grpc.max_receive_message_length", -1)]


@dataclass
class Seen:
    rpc: str
    headers: dict
    seconds_left: float
    arrival: float = field(default_factory=time.monotonic)
    requests: list = field(default_factory=list)
    ended: threading.Event = field(default_factory=threading.Event)


@dataclass
class Fault:
    status: str = "UNAVAILABLE"
    """Or "OK", to end a stream early, or "HANG"."""
    reason: str = ""
    retry_seconds: float = 0
    after_replies: int | None = None
    """The server gets the call, and its next reply is lost. With None, it never gets the call."""

    def strike(self, context, seen):
        if self.status == "HANG":
            seen.ended.wait()
        elif self.status != "OK":
            words, delay = "the proxy says no", self.retry_seconds
            refuse(context, self.status, self.reason, words=words, delay=delay)


class Proxy(grpc.GenericRpcHandler):
    """Each call takes the first of `faults`, while there are any.

    With `edit` set, each reply is passed to it, and sent on as it leaves it.
    """

    def __init__(self, upstream, credentials=None, key=None):
        self.seen, self.faults, self._key = [], [], key
        self.edit = None
        self._channel = grpc.insecure_channel(upstream, [*_ANY_SIZE, ("grpc.enable_http_proxy", 0)])
        self._server = grpc.server(ThreadPoolExecutor(16), [self], options=_ANY_SIZE)
        if credentials:
            self.port = self._server.add_secure_port("127.0.0.1:0", credentials)
        else:
            self.port = self._server.add_insecure_port("127.0.0.1:0")
        self.address = f"127.0.0.1:{self.port}"
        self._server.start()

    def close(self):
        self._server.stop(0).wait()
        self._channel.close()

    def service(self, details):
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, context: self._relay(details.method, requests, context)
        )

    def _relay(self, path, requests, context):
        rpc = path.rpartition("/")[2]
        seen = Seen(rpc, dict(context.invocation_metadata()), context.time_remaining())
        self.seen.append(seen)
        context.add_callback(seen.ended.set)
        if self._key and (given := seen.headers.get("authorization")) != f"Bearer {self._key}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, f"the proxy wants another key: {given}")
        requests = _recorded(requests, seen)
        fault = self.faults.pop(0) if self.faults else None
        if fault and fault.after_replies is None:
            next(requests, None)
            fault.strike(context, seen)
            return
        replies = self._channel.stream_stream(path)(requests)
        context.add_callback(replies.cancel)
        try:
            for count, reply in enumerate(replies):
                if fault and count == fault.after_replies:
                    fault.strike(context, seen)
                    return
                yield _edited(reply, rpc, self.edit) if self.edit else reply
        except grpc.RpcError as error:
            context.set_trailing_metadata(error.trailing_metadata() or ())
            context.abort(error.code(), error.details())


def _edited(data, rpc, edit):
    reply = GetMessageClass(METHODS[rpc].output_type).FromString(data)
    edit(reply)
    return reply.SerializeToString()


def _recorded(requests, seen):
    request_type = GetMessageClass(METHODS[seen.rpc].input_type)
    try:
        for data in requests:
            seen.requests.append(request_type.FromString(data))
            yield data
    except grpc.RpcError:
        return  # The client has gone, which cancels the server's side too.
