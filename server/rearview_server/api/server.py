"""The life of the server process: listen, serve, and drain on a signal."""

import asyncio
import gc
import logging
import os
import signal
import sys
import time
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import grpc
from google.rpc import error_details_pb2  # noqa: F401  Lets reflection describe our error details.
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection

from rearview_server.access.keyring import Keyring
from rearview_server.api.exposure import check_before_opening, check_exposure
from rearview_server.api.grpc_health import add_health
from rearview_server.api.grpc_services import add_services
from rearview_server.api.http.guard import AllowList
from rearview_server.api.http.server import HttpServer
from rearview_server.api.listening import address_of, bind
from rearview_server.api.metrics import Metrics
from rearview_server.api.opening import Opening
from rearview_server.api.operations import Operations
from rearview_server.api.reception import Reception
from rearview_server.api.services import SERVICES
from rearview_server.api.symbols import pool_with_methods
from rearview_server.api.tls import ServerTls, load_tls
from rearview_server.engine import Engine
from rearview_server.errors import StartupError
from rearview_server.settings import Settings
from rearview_server.telemetry.readiness import DRAINING, STARTING, Readiness

if TYPE_CHECKING:  # It needs the driver.
    from rearview_server.api.freshness import Freshness

log = logging.getLogger(__name__)

_ROOM_FOR_REFUSALS = 1024
_LAST_REPLIES_SECONDS = 3.0
_DRAIN_STEP_SECONDS = 0.1


def run_server(settings: Settings) -> None:
    if sys.platform == "win32":
        run = asyncio.run
    else:
        from uvloop import run

    # These come first: a mistake should not wait for a model to download.
    check_before_opening(settings)
    allowed, tls = AllowList.of(settings), load_tls(settings)
    bind(settings.host, settings.grpc_port, "--grpc-port").close()
    if settings.http_port >= 0:
        bind(settings.host, settings.http_port, "--http-port").close()
    with ExitStack() as opened:
        run(_serve(settings, allowed, tls, opened))
    log.info("Stopped")


async def _serve(
    settings: Settings, allowed: AllowList, tls: ServerTls | None, opened: ExitStack
) -> None:
    """The ports open first, so that liveness answers while a model downloads."""
    stop, readiness, opening = _stop_on_signal(), Readiness(), Opening[Reception]()
    server, http = _new_server(settings), None
    add_services(server, opening, settings.limits)
    await add_health(server, readiness)
    _add_reflection(server)
    banner = f"Rearview is serving gRPC on {_listen(server, settings, tls)}"
    if settings.http_port >= 0:
        listener = bind(settings.host, settings.http_port, "--http-port")
        http = HttpServer(listener, readiness, allowed, settings, tls.for_http if tls else None)
        address = address_of(settings.host, listener.getsockname()[1])
        scheme = "https" if tls else "http"
        banner += f" and HTTP on {address}\nIts console is at {scheme}://{address}/"
    await server.start()
    try:
        engine = opened.enter_context(closing(await _open_engine(settings, stop)))
        keyring = Keyring(engine.api_keys, settings)
        check_exposure(settings, keyring.needs_key)
    except Exception:
        await server.stop(None)
        if http is not None:
            await http.stop(0)
        raise

    freshness = _freshness_of(engine, keyring, readiness, settings)
    with closing(Operations(engine, keyring, settings, freshness)) as operations:
        opening.open(reception := Reception(operations, keyring, settings))
        if http is not None:
            http.open(reception, Metrics(engine, reception, readiness, settings))
        await readiness.release(STARTING)
        gc.freeze()  # What start-up made lives for good. The collector need not walk it again.
        print(banner, flush=True)

        await stop.wait()
        gc.unfreeze()
        log.info("Draining")
        await readiness.hold(DRAINING)
        operations.release_waiters()
        await asyncio.gather(
            _drain_grpc(server, reception, settings.drain_seconds),
            _drain_http(http, reception, settings.drain_seconds),
        )


async def _open_engine(settings: Settings, stop: asyncio.Event) -> Engine:
    engine = asyncio.create_task(asyncio.to_thread(Engine, settings))
    stopped = asyncio.create_task(stop.wait())
    await asyncio.wait([engine, stopped], return_when=asyncio.FIRST_COMPLETED)
    stopped.cancel()
    if not engine.done():
        # A download cannot be interrupted. No call has been served, and the store outlives a kill.
        log.info("Stopped before it was ready")
        os._exit(0)
    return engine.result()


def _freshness_of(
    engine: Engine, keyring: Keyring, readiness: Readiness, settings: Settings
) -> "Freshness | None":
    if engine.node is None:
        return None
    from rearview_server.api.freshness import Freshness

    return Freshness(engine.node, keyring, readiness, settings.limits)


async def _drain_grpc(server: grpc.aio.Server, reception: Reception, seconds: float) -> None:
    """Waits for calls that are at work, but only briefly for a caller that does not read."""
    stopped = asyncio.create_task(server.stop(seconds))
    idle_seconds = 0.0
    while not stopped.done() and idle_seconds < _LAST_REPLIES_SECONDS:
        await asyncio.wait([stopped], timeout=_DRAIN_STEP_SECONDS)
        idle_seconds = 0 if reception.is_at_work else idle_seconds + _DRAIN_STEP_SECONDS
    await server.stop(None)
    await stopped


async def _drain_http(http: HttpServer | None, reception: Reception, seconds: float) -> None:
    """The port stays open meanwhile, so that probes and new calls hear why they are refused."""
    if http is None:
        return
    end = time.monotonic() + seconds
    while reception.is_at_work and time.monotonic() < end:
        await asyncio.sleep(_DRAIN_STEP_SECONDS)
    await http.stop(0 if reception.is_at_work else _LAST_REPLIES_SECONDS)


def _new_server(settings: Settings) -> grpc.aio.Server:
    keepalive_ms = int(settings.keepalive_seconds * 1000)
    most_rpcs = settings.max_concurrent_calls + settings.max_streams
    return grpc.aio.server(
        # Above our own limits, which give a reason and a delay. This one bounds unread requests.
        maximum_concurrent_rpcs=most_rpcs + _ROOM_FOR_REFUSALS,
        options=[
            # By default a second server would silently share the port.
            ("grpc.so_reuseport", 0),
            # Above our own limit, so that a request just past it gets our clearer error.
            ("grpc.max_receive_message_length", 2 * settings.max_request_bytes),
            # Go and Java clients ping as often as every 10 seconds, and while idle.
            ("grpc.keepalive_permit_without_calls", 1),
            ("grpc.http2.min_ping_interval_without_data_ms", 5000),
            # A peer that has vanished closes nothing. Only a ping that it misses frees its streams.
            ("grpc.keepalive_time_ms", keepalive_ms),
            ("grpc.keepalive_timeout_ms", keepalive_ms),
            ("grpc.http2.ping_timeout_ms", keepalive_ms),
            ("grpc.http2.max_pings_without_data", 0),
        ],
    )


def _add_reflection(server: grpc.aio.Server) -> None:
    names = [service.full_name for service in SERVICES]
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server, pool_with_methods()
    )


def _stop_on_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        else:
            loop.add_signal_handler(number, stop.set)
    return stop


def _listen(server: grpc.aio.Server, settings: Settings, tls: ServerTls | None) -> str:
    wanted = address_of(settings.host, settings.grpc_port)
    try:
        if tls is None:
            return address_of(settings.host, server.add_insecure_port(wanted))
        return address_of(settings.host, server.add_secure_port(wanted, tls.for_grpc))
    except RuntimeError:
        or_tls = ", or is --tls-key of a kind other than RSA, P-256 or P-384" if tls else ""
        raise StartupError(f"cannot listen on {wanted}: is the port in use{or_tls}?") from None
