import os

import pytest
from click.testing import CliRunner

from rearview_server.cli.main import rearview
from tests.client.conftest import certificates, llm, llm_server  # noqa: F401


@pytest.fixture
def variables(server, namespace):
    """The environment of a user who has chosen a server and a namespace."""
    return {**os.environ, "REARVIEW_ADDRESS": server.address, "REARVIEW_NAMESPACE": namespace}


@pytest.fixture
def run(variables):
    """Runs `rearview` in this process, which is quicker, and checks its exit code."""

    def run(*arguments, input=None, code=0):
        result = CliRunner().invoke(
            rearview, arguments, input=input, env=variables, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return run
