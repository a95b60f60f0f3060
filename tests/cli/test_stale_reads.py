import json

import pytest
from google.protobuf.message_factory import GetMessageClass

from rearview.v1.memory_service_pb2 import ListResponse
from tests.calls import METHODS
from tests.client.scripted import ScriptedServer, refusing

READS = {
    "Search": ["search", "tea"],
    "Get": ["get", "home"],
    "List": ["list"],
    "BuildContext": ["context", "tea"],
    "Explore": ["explore", "Alice"],
}
WARNING = "may be out of date"


@pytest.fixture
def node():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def variables(node):
    return {"REARVIEW_ADDRESS": node.address}


@pytest.mark.parametrize("rpc", READS)
def test_a_stale_answer_comes_with_a_warning(run, node, rpc):
    reply_type = GetMessageClass(METHODS[rpc].output_type)
    node.on(rpc, lambda request, _: reply_type(stale=request.allow_stale))
    assert WARNING not in run(*READS[rpc]).stderr
    assert WARNING in run(*READS[rpc], "--allow-stale").stderr
    result = run(*READS[rpc], "--allow-stale", "--json")
    [line] = result.stderr.splitlines()
    assert WARNING in line
    assert json.loads(result.stdout)["stale"]


def test_a_listing_is_stale_if_any_of_its_pages_is(run, node):
    stale = ListResponse(stale=True, next_page_token="next")
    node.on("List", lambda *_: stale, lambda *_: stale, lambda *_: ListResponse())
    result = run("list", "--all", "--allow-stale", "--json")
    assert result.stderr.count(WARNING) == 1
    assert json.loads(result.stdout)["stale"]


def test_the_option_is_suggested_only_where_it_may_help(run, node):
    # A delay past the timeout, so that the command gives up at once.
    outage = refusing("UNAVAILABLE", "DATABASE_UNAVAILABLE", delay=3600)
    node.on("Search", outage)
    node.on("Write", outage)
    assert "--allow-stale" in run("search", "tea", code=1).stderr
    assert "--allow-stale" not in run("search", "tea", "--allow-stale", code=1).stderr
    assert "--allow-stale" not in run("write", "tea", code=1).stderr
