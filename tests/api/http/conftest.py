import pytest

from tests.json_calls import JsonCalls


@pytest.fixture
def http(server, namespace):
    with JsonCalls(server, namespace) as calls:
        yield calls
