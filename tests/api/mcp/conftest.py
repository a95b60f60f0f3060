import pytest

from tests.api.mcp.agents import connected, over_http


@pytest.fixture
def agent(server, namespace):
    with connected(over_http(server, f"/mcp/{namespace}")) as agent:
        yield agent
