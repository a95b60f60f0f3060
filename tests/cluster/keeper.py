"""Runs a command, and kills all that it started when told to, or when the tests' process is gone.

Usage: keeper.py FOLDER USER COMMAND... It prints the command's pid. A byte on standard input asks
for the kill. The end of the input means that nobody is left to remove FOLDER, so it does that too.
"""

import ctypes
import os
import pwd
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def main(folder, user, *command):
    # PostgreSQL's processes leave their group, and outlive Patroni. Orphans now become ours.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    account = {}
    if user:
        entry = pwd.getpwnam(user)
        account = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, **account)
    with suppress(BrokenPipeError):
        os.write(1, b"%d\n" % child.pid)
    while has_children():
        if select.select([0], [], [], 0.05)[0]:
            is_abandoned = not os.read(0, 1)
            kill_descendants()
            if is_abandoned:
                shutil.rmtree(folder, ignore_errors=True)


def has_children():
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def kill_descendants():
    segments = set()
    while has_children():
        processes = psutil.Process().children(recursive=True)
        # All stop first, so that none can act on another's death.
        send(processes, signal.SIGSTOP)
        segments |= shared_memory_of(processes)
        send(processes, signal.SIGKILL)
        select.select([], [], [], 0.005)
    for segment in segments:
        ctypes.CDLL(None).shmctl(segment, 0, None)  # IPC_RMID


def send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def shared_memory_of(processes):
    """A killed PostgreSQL would leave its System V segment until the machine restarts."""
    pids = {process.pid for process in processes}
    with suppress(OSError), open("/proc/sysvipc/shm") as table:  # noqa: PTH123
        rows = [line.split() for line in table][1:]
        return {int(row[1]) for row in rows if int(row[4]) in pids}
    return set()


if __name__ == "__main__":
    main(*sys.argv[1:])
