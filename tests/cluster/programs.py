"""Finds and runs the programs that scripts/install_cluster_tools.sh provides."""

import atexit
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".cluster-tools"
# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else ""
HANG_SECONDS = 120

_given_ports = set()


def find(name):
    if (TOOLS / ".ready").exists():
        return within_reach(TOOLS) / "bin" / name
    if found := shutil.which(name):
        return Path(found).resolve()
    raise RuntimeError(f"{name} is missing: run scripts/install_cluster_tools.sh")


@cache
def within_reach(folder):
    """The folder, or a copy if it lies where USER cannot go, such as in root's home."""
    if not USER or all(each.stat().st_mode & 0o001 for each in (folder, *folder.parents)):
        return folder
    copy = new_folder("tools")
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    shutil.copytree(folder, copy / folder.name, symlinks=True, copy_function=_link_or_copy)
    (copy / folder.name).chmod(0o755)
    return copy / folder.name


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def new_folder(name):
    """A temporary folder that USER owns. pytest's own are closed to other users."""
    parent = Path(tempfile.gettempdir())
    if USER and not all(each.stat().st_mode & 0o001 for each in (parent, *parent.parents)):
        parent = Path("/tmp")
    folder = Path(tempfile.mkdtemp(prefix=f"rearview-{name}-", dir=parent))
    if USER:
        shutil.chown(folder, USER)
    return folder


def free_port():
    """Below the range of outgoing connections, so that none takes it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


class Running:
    """A program and all that it starts. None outlives this process, however that ends."""

    def __init__(self, folder, *command, env=None):
        self.name = Path(command[0]).name
        self._log = folder / f"{self.name}.log"
        keeper = [sys.executable, "-P", Path(__file__).with_name("keeper.py"), folder, USER]
        with self._log.open("ab") as log:
            self._keeper = subprocess.Popen(
                [str(word) for word in (*keeper, *command)],
                cwd=folder,
                # A developer's PGHOST or ETCD_ settings must not reach it.
                env={"PATH": os.environ["PATH"], "HOME": str(folder), **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                start_new_session=True,
            )
        with self._keeper.stdout as output:
            line = output.readline()
        if not line:
            self.kill()
            raise RuntimeError(f"{self.name} did not start:\n{self.log}")
        self.pid = int(line)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def until(self, condition):
        """Waits for a true result, and fails with the log if the program ends or hangs."""
        deadline = time.monotonic() + HANG_SECONDS
        while not (result := condition()):
            if self._keeper.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.name} did not become ready:\n{self.log[-8000:]}")
            time.sleep(0.05)
        return result

    def wait(self):
        try:
            self._keeper.wait(HANG_SECONDS)
        finally:
            self.kill()

    def stop(self, request):
        if self._keeper.poll() is None:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.pid).send_signal(request)
        self.wait()

    def kill(self):
        """Ends every process at once, as the loss of their machine would."""
        if not self._keeper.stdin.closed:
            with suppress(BrokenPipeError), self._keeper.stdin as requests:
                requests.write(b"k")
        self._keeper.wait()
