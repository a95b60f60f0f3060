"""A server with no key stays on loopback. None here is left listening beyond it."""

import pytest

from rearview_server.api.exposure import check_before_opening, check_exposure
from rearview_server.errors import StartupError
from rearview_server.settings import Settings
from rearview_server.testing import LocalServer


@pytest.mark.single_machine
def test_a_new_server_refuses_before_it_loads_a_model(tmp_path):
    with pytest.raises(RuntimeError, match=r"Set REARVIEW_API_KEY .* or pass --allow-no-key"):
        LocalServer(tmp_path, "--host", "0.0.0.0", "--embedder", str(tmp_path / "absent")).start()
    assert list(tmp_path.iterdir()) == []


def test_so_does_one_whose_folder_turns_out_to_hold_no_key(tmp_path):
    (tmp_path / "server.log").touch()
    with pytest.raises(RuntimeError, match="with no API key"):
        LocalServer(tmp_path, "--host", "0.0.0.0", "--embedder", "none").start()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "localhost.example.com"])
def test_any_other_host_needs_a_key_or_leave(host, caplog):
    with pytest.raises(StartupError):
        check_exposure(Settings(host=host), needs_key=False)
    check_exposure(Settings(host=host, allow_no_key=True), needs_key=False)
    check_exposure(Settings(host=host, api_key="short"), needs_key=True)
    assert [it.split()[0] for it in caplog.messages] == ["Anyone", "Keys", "The"]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_neither(host, caplog):
    check_exposure(Settings(host=host), needs_key=False)
    assert caplog.messages == []


@pytest.mark.parametrize("key", ["  ", "两把钥匙", "two\nlines"])
def test_a_key_that_no_header_could_carry_is_refused_unquoted(key):
    with pytest.raises(StartupError, match=r"must be printable ASCII, on one line$"):
        check_before_opening(Settings(api_key=key))
