"""Each package, installed in an empty project, runs the quick start of its own README."""

import subprocess

import pytest

from clients.scenarios.drivers import CLIENTS, environment
from tests.calls import Calls


@pytest.mark.timeout(900)
@pytest.mark.parametrize("folder", ["python", "go", "typescript", "java"])
def test_the_quick_start_runs(server, folder):
    with Calls(server, "alice") as api:
        api.DeleteNamespace()
        run = subprocess.run(
            ["make", "--silent", "-C", CLIENTS / folder, "quick-start"],
            env=environment(REARVIEW_ADDRESS=server.address),
            capture_output=True,
            encoding="utf-8",
        )
        assert run.returncode == 0, run.stdout + run.stderr
        assert "I live in Berlin" in run.stdout
        assert "I live in Berlin" in api.texts()
