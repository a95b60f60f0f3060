import os
import subprocess
import sys

from rearview_server.bench.targets.cluster.cpu import cpu_seconds

SPIN = "import time\nwhile time.process_time() < 0.15: pass"


def test_a_child_that_has_ended_still_counts():
    before = cpu_seconds([os.getpid()])
    subprocess.run([sys.executable, "-c", SPIN], check=True)
    assert cpu_seconds([os.getpid()]) - before > 0.1
