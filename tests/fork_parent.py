"""A process that imports the server once, and forks a `rearview` command whenever it is asked.

It starts no thread and opens no channel, store or model, so a fork has nothing to share.
"""

import gc
import importlib
import os
import random
import signal
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from rearview_server.cli.main import main
from rearview_server.cli.serve import tune_native_libraries
from rearview_server.telemetry.logs import start_logging

MODULES = [
    "rearview_server.api.server",
    "rearview_server.cluster.node",
    "rearview_server.models.chat_client",
    "rearview_server.models.endpoint_embedder",
    "rearview_server.models.onnx_embedder",
]


def import_server():
    """After the same preparations as `rearview serve`."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    start_logging("text", "info")
    tune_native_libraries()
    for module in MODULES:
        importlib.import_module(module)


def fork_when_asked(tests):
    """Returns only in a fork, with what it is to run."""
    running = set()
    with suppress(EOFError, ConnectionError), Connection(os.dup(tests.fileno())) as requests:
        while True:
            match requests.recv():
                case "fork", command:
                    _, outputs, _, _ = socket.recv_fds(tests, 1, 2)
                    if (pid := os.fork()) == 0:
                        return command, outputs
                    running.add(pid)
                    for output in outputs:
                        os.close(output)
                    requests.send(pid)
                case "poll", pid:
                    ended, status = os.waitpid(pid, os.WNOHANG)
                    running.discard(ended)
                    requests.send(os.waitstatus_to_exitcode(status) if ended else None)
    for pid in running:
        os.kill(pid, signal.SIGKILL)
    os._exit(0)


def become_command():
    # Ctrl-C is for the tests, which need this process while they stop their servers.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    inherited = set(os.environ)
    gc.disable()
    import_server()
    defaults = {name: value for name, value in os.environ.items() if name not in inherited}
    generators = [it for it in gc.get_objects() if type(it) is random.Random]
    gc.freeze()
    gc.enable()

    with socket.socket(fileno=int(sys.argv[1])) as tests:
        (arguments, env, folder), outputs = fork_when_asked(tests)

    signal.signal(signal.SIGINT, on_interrupt)
    for number, output in enumerate(outputs, start=1):
        os.dup2(output, number)
        os.close(output)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    for generator in generators:
        generator.seed()
    os.environ.clear()
    os.environ.update(defaults | env)
    os.chdir(folder)
    sys.argv[1:] = arguments


if __name__ == "__main__":
    become_command()
    main()
