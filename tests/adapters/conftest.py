import pytest

import rearview


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """A developer's own LangSmith settings must not send these runs anywhere."""
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING", "false")
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")


@pytest.fixture
def client(server, namespace):
    with rearview.Client(server.address, namespace) as connected:
        yield connected


@pytest.fixture
def store(client, namespace):
    from rearview.adapters.langgraph import RearviewStore

    return RearviewStore(client, root=namespace)
