"""Each server here has a temporary home and free ports, and is stopped by its process id."""

import json
import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.api.mcp.agents import (
    HANDSHAKE,
    REARVIEW,
    connected,
    over_stdio,
    own_environment,
    tool_call,
)

PAGE = Path(__file__).parents[3] / "docs" / "mcp.md"


class Home:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.data = folder / ".rearview"
        self.errors = (folder / "stderr").open("a+", encoding="utf-8")
        self.env = {
            "HOME": str(folder),
            "REARVIEW_GRPC_PORT": str(self.port),
            "REARVIEW_HTTP_PORT": "0",
            "REARVIEW_EMBEDDER": "none",
        }

    def launch(self, *arguments, mode="legacy", **options):
        return connected(over_stdio(*arguments, env=self.env, errors=self.errors, **options), mode)

    def said(self):
        return Path(self.errors.name).read_text("utf-8")

    def started(self):
        return [int(pid) for pid in re.findall(r"Started .* as process (\d+)", self.said())]

    def close(self):
        for pid in self.started():
            with suppress(psutil.Error):
                if str(self.data) in (process := psutil.Process(pid)).cmdline():
                    process.kill()
        self.errors.close()


@pytest.fixture
def home(tmp_path):
    with closing(Home(tmp_path)) as home:
        yield home


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def configurations():
    blocks = re.findall(r"```json\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    return [json.loads(it)["mcpServers"]["rearview"] for it in blocks if "mcpServers" in it]


def test_two_clients_of_the_pages_configuration_share_one_server_that_outlives_them(home):
    (entry,) = [each for each in configurations() if "command" in each]
    assert Path(entry["command"]).name == "rearview"
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        taken = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        home.env["REARVIEW_HTTP_PORT"] = str(taken.getsockname()[1])
        command = [REARVIEW, *entry["args"]]
        launches = [home.launch(command=command, mode=mode) for mode in ("auto", "legacy")]
        one, other = pool.map(stack.enter_context, launches)
        one.write(text="我对花生过敏")
        assert other.texts(namespace=entry["args"][-1]) == ["我对花生过敏"]
        (first,) = home.started()
        assert "is taken, so HTTP gets a free one" in home.said()

        psutil.Process(first).kill()
        assert list(pool.map(lambda agent: agent.texts(), [one, other])) == [["我对花生过敏"]] * 2
        _, second = home.started()

    assert is_running(second) and os.getsid(second) == second
    assert "Rearview is serving" in (home.data / "server.log").read_text("utf-8")
    stop = subprocess.run([REARVIEW, "mcp", "--stop"], env=home.env, capture_output=True)
    assert (stop.returncode, stop.stderr, is_running(second)) == (0, b"Stopped.\n", False)


def test_the_pages_url_reaches_its_namespace(server, api):
    (entry,) = [each for each in configurations() if "url" in each]
    with connected(entry["url"].replace("127.0.0.1:8765", server.http_address)) as agent:
        memory_id = agent.write(text="Written by the page's URL")["id"]
    assert api.Get(namespace=entry["url"].partition("=")[2], id=memory_id).memory.id == memory_id


def test_the_page_lists_each_tools_arguments(agent):
    rows = re.findall(r"^\| `(memory_\w+)` \|.*\|(.*)\|$", PAGE.read_text("utf-8"), re.MULTILINE)
    listed = {tool: [*re.findall(r"`(\w+)`", cell), "namespace"] for tool, cell in rows}
    tools = agent.ask("list_tools").tools
    assert listed == {tool.name: list(tool.input_schema["properties"]) for tool in tools}


def test_it_answers_while_the_model_downloads_and_gives_the_cause_if_that_fails(home, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        config = tmp_path / "rearview.yaml"
        config.write_text(f"grpc_port: {home.port}\nhttp_port: 0\nembedder: some/model\n")
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        home.env = {"HOME": str(tmp_path), "REARVIEW_CONFIG": str(config), "HF_ENDPOINT": endpoint}
        hub.settimeout(120)
        with home.launch() as agent:
            download, _ = hub.accept()
            assert len(agent.ask("list_tools").tools) == 7
            assert is_running(*home.started())
            hub.close()
            download.close()
            error = agent.error("search", query="tea")
    assert "did not start: Cannot download the model some/model" in error
    assert str(home.data / "server.log") in error


def test_no_server_is_started_for_another_address(home):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        with home.launch("--address", address, "--timeout", "0.5") as agent:
            assert f"Cannot reach a Rearview server at {address}" in agent.error("list")
    assert not home.data.exists()


def test_a_gbk_console_gets_utf8_and_only_protocol_whatever_is_sent(server, api, namespace):
    name, text = f"{namespace}/梅", "龙井茶 🍵\x00"
    environment = own_environment(
        PYTHONIOENCODING="gbk",
        PYTHONPROFILEIMPORTTIME="1",
        REARVIEW_ADDRESS=server.address,
        REARVIEW_NAMESPACE=name,
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen([REARVIEW, "mcp"], env=environment, **pipes) as process,
    ):
        errors = pool.submit(process.stderr.read)

        def ask(message, encoding="utf-8", ensure_ascii=False, before=b""):
            line = json.dumps(message, ensure_ascii=ensure_ascii).encode(encoding)
            process.stdin.write(before + line + b"\r\n")
            process.stdin.flush()
            return process.stdout.readline().decode() if "id" in message else None

        assert "serverInfo" in ask(HANDSHAKE[0], "utf-8-sig")
        ask(HANDSHAKE[1])
        assert "stored" in ask(tool_call(1, "write", text=text), before=b"secret words\n\n")
        for refusal in (
            ask(tool_call(2, "write", text="secret words 茶"), "gbk"),
            ask(tool_call(2, "write", text="secret words \ud83d"), ensure_ascii=True),
        ):
            assert json.loads(refusal).keys() == {"jsonrpc", "id", "error"}
            assert json.loads(refusal)["id"] == 2
        assert "龙井茶 🍵" in ask(tool_call(3, "list"))
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)
        log = errors.result().decode()

    assert [memory.text for memory in api.listed(namespace=name)] == [text]
    assert all(line.startswith("import time:") for line in log.splitlines())
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "mcp" in imported and not imported & {"faiss", "rocksdict", "rearview_server.engine"}
