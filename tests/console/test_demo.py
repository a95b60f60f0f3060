import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

PAGE = Path(__file__).parents[2] / "docs" / "console.md"


def press_control_c(process):
    """A terminal signals the demo and its server together."""
    os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize("stop", [press_control_c, subprocess.Popen.terminate])
def test_the_demo_stays_with_its_console_filled_and_cleans_up(console, tmp_path, stop):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = re.search(r"^rearview (demo .*?) +#", PAGE.read_text("utf-8"), re.MULTILINE)[1].split()
    with subprocess.Popen(
        [sys.executable, "-m", "rearview_server.cli", *flags, "--http-port", str(port)],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as demo:
        try:
            line = next(line for line in demo.stdout if line.startswith("The console is at"))
            console.url = f"http://127.0.0.1:{port}/"
            console.page.goto(line.split()[-1])
            expect(console.row("我不喜欢吃香菜。").first).to_contain_text("Conflict")
            assert list(tmp_path.glob("rearview*"))
        finally:
            stop(demo)
        assert "The temporary server is gone" in demo.stdout.read()
    assert demo.returncode == 0
    assert not list(tmp_path.glob("rearview*"))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
