"""A real disk of a few megabytes, which a child process mounts where no other can see it."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

MOUNT = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && cat'


@contextmanager
def small_disk(folder):
    if shutil.which("unshare") is None:
        pytest.skip("needs Linux's unshare")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"mounted\n":
            pytest.skip("this machine lets no user mount a disk")
        yield Path(f"/proc/{holder.pid}/root{folder}")


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
