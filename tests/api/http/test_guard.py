import pytest

from rearview_server.api.http.guard import AllowList
from rearview_server.errors import StartupError
from rearview_server.settings import Settings
from rearview_server.testing import LocalServer
from tests.json_calls import JsonCalls

_PATHS = ["/", "/healthz", "/openapi.json", "/v1/list_namespaces", "/mcp", "/sse", "/nothing"]
_CONFIG = """
embedder: none
allowed_hosts:
  - Memory.example.com:8765
  - "*.internal.example"
allowed_origins: https://app.example.com:443/, http://localhost:3000
"""


@pytest.fixture(scope="module")
def allowing(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "rearview.yaml"
    config.write_text(_CONFIG)
    with LocalServer(None, "--config", str(config)) as server, JsonCalls(server) as calls:
        yield calls


def reason_for(http, **headers):
    return http.post("/v1/list_namespaces", headers=headers).json().get("reason")


@pytest.mark.parametrize("path", _PATHS)
@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS"])
def test_every_path_refuses_a_foreign_host_or_origin_and_names_the_setting(http, method, path):
    for header, value in [("Host", "other.example"), ("Origin", "https://other.example")]:
        reply = http.request(method, path, headers={header: value})
        assert reply.status_code == 403
        assert f"--allowed-{header.lower()}s" in reply.json()["message"]
        assert "access-control-allow-origin" not in reply.headers


def test_a_form_posted_from_another_site_changes_nothing(http, api):
    write = {"namespace": api.namespace, "memories": [{"text": "planted"}]}
    headers = {"Origin": "https://other.example", "Content-Type": "text/plain"}
    assert http.post("/v1/write", json=write, headers=headers).status_code == 403
    assert api.texts() == []


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:9000", "127.0.0.1:1", "[::1]:8765"])
def test_loopback_is_allowed_on_any_port_as_a_tunnel_may_change_it(http, host):
    assert reason_for(http, Host=host) is None
    assert reason_for(http, Host=host, Origin=f"http://{host}") is None


@pytest.mark.parametrize(
    "host",
    ["localhost.other.example", "127.0.0.1.other.example", "localhost@other.example", "192.0.2.1"],
)
def test_a_host_that_only_looks_like_ours_is_foreign(http, host):
    assert reason_for(http, Host=host, Origin=f"http://{host}") == "FOREIGN_HOST"


@pytest.mark.parametrize("origin", ["null", "", "http://127.0.0.1:1", "http://localhost:3000"])
def test_another_port_of_this_machine_is_another_origin(http, origin):
    assert reason_for(http, Origin=origin) == "FOREIGN_ORIGIN"


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        ("memory.example.com", None),
        ("a.b.internal.example:80", None),
        ("localhost", None),
        ("notinternal.example", "FOREIGN_HOST"),
        ("x.memory.example.com", "FOREIGN_HOST"),
    ],
)
def test_hosts_can_be_allowed_by_name_or_by_domain(allowing, host, reason):
    assert reason_for(allowing, Host=host) == reason


def test_the_console_works_behind_a_proxy_that_ends_tls(allowing):
    host = "memory.example.com"
    assert reason_for(allowing, Host=host, Origin=f"https://{host}") is None


def test_an_allowed_origin_may_call_from_a_browser_and_read_the_errors(allowing):
    origin = {"Origin": "https://app.example.com"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-a"}
    for reply in (
        allowing.options("/v1/search", headers=origin | asking),
        allowing.post("/v1/search", headers=origin),
    ):
        assert reply.headers["access-control-allow-origin"] == origin["Origin"]
    assert reason_for(allowing, Origin="http://app.example.com") == "FOREIGN_ORIGIN"


def test_on_all_interfaces_the_address_that_was_reached_is_allowed_and_no_other():
    allowed = AllowList.of(Settings(host="0.0.0.0"))
    assert allowed.has_host("192.0.2.7:8765", reached_at="192.0.2.7")
    assert allowed.has_host("192.0.2.7", reached_at="::ffff:192.0.2.7")
    assert not allowed.has_host("192.0.2.8", reached_at="192.0.2.7")
    assert not allowed.has_host("other.example", reached_at="192.0.2.7")


def test_a_star_allows_any():
    allowed = AllowList.of(Settings(allowed_hosts="*", allowed_origins="*"))
    assert allowed.has_host("other.example", reached_at="127.0.0.1")
    assert allowed.has_origin("https://third.example", "other.example")


@pytest.mark.parametrize(
    "setting",
    [
        {"allowed_hosts": "https://a.example"},
        {"allowed_hosts": "a*.example"},
        {"allowed_origins": "a.example"},
        {"allowed_origins": "https://a.example/page"},
    ],
)
def test_an_entry_that_could_never_match_is_an_error(setting):
    with pytest.raises(StartupError) as caught:
        AllowList.of(Settings(**setting))
    assert repr(*setting.values()) in str(caught.value)
