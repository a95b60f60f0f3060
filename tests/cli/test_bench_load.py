import json
import signal
import subprocess
import sys
import time

import pytest

from tests.client.conftest import dead_address  # noqa: F401

BRIEF = ("--seconds=0.4", "--warm-up=0.1", "--recall-queries=8")


def left_behind(api):
    return list(
        api.rpc("ListNamespaces")(api.request("ListNamespaces", prefix="bench/")).namespaces
    )


@pytest.fixture
def load(run, server, tmp_path):
    def load(*options):
        output = tmp_path / "load.json"
        result = run("bench", "load", f"--address={server.address}", f"--output={output}", *options)
        return result.stdout, json.loads(output.read_text())

    return load


def test_a_mix_is_measured_and_only_its_own_namespaces_are_deleted(load, api, server, run):
    run("write", "mine")
    mix = "--mix=search=2,write,reflect", "--rate=40", f"--server-pid={server.pid}"
    table, report = load(*BRIEF, *mix, "--memories=30", "--namespaces=2")
    assert (report["all"]["calls"], report["all"]["errors"]) == (16, {})
    for rpc in ("Search", "Write", "Reflect"):
        assert 0 < report["by_rpc"][rpc]["p50_ms"] <= report["by_rpc"][rpc]["p99_ms"]
        assert rpc in table
    assert report["recall_at_10"] == 1
    assert report["server"]["cpu_ms_per_call"] > 0
    assert not left_behind(api)
    assert "mine" in run("list").stdout


def test_filtered_hybrid_search_runs_in_a_closed_loop(load):
    search = "--search=hybrid", "--filter-share=0.1", "--dimension=32"
    table, report = load(*BRIEF, *search, "--memories=200", "--callers=2")
    assert report["all"]["per_second"] > 0
    assert (report["recall_at_10"], report["server"], report["all"]["errors"]) == (1, None, {})
    assert "under a 10% filter" in table
    assert "The filter passes" not in table


def test_a_filter_that_passes_next_to_nothing_is_warned_of(load):
    table, _ = load(*BRIEF, "--search=vector", "--filter-share=0.001", "--memories=20")
    assert "Warning: The filter passes under 10" in table


def test_failed_calls_are_reported_and_plotted(load, tmp_path):
    pytest.importorskip("matplotlib")
    refused = "--mix=write", "--batch=1001", "--rate=5", "--search=vector", "--dimension=8"
    table, report = load(*BRIEF, *refused, "--memories=5", f"--plot={tmp_path}/load.svg")
    assert (report["all"]["errors"], report["all"]["p50_ms"]) == ({"INVALID_ARGUMENT": 2}, None)
    assert "2 INVALID_ARGUMENT" in table
    assert "memories" in report["causes"]["INVALID_ARGUMENT"]
    assert report["causes"]["INVALID_ARGUMENT"] in table
    assert "failed" in (tmp_path / "load.svg").read_text()


def test_ctrl_c_cleans_up(api, server):
    command = [sys.executable, "-m", "rearview_server.cli", "bench", "load"]
    command += [f"--address={server.address}", "--memories=2", "--mix=write", "--seconds=1"]
    with subprocess.Popen([*command, "--warm-up=10"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and sum(it.memory_count for it in left_behind(api)) < 5:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert not left_behind(api)


def test_a_server_that_is_not_there_is_named(run, dead_address):  # noqa: F811
    assert "UNAVAILABLE" in run("bench", "load", f"--address={dead_address}", code=1).stderr


def test_a_bad_flag_for_the_server_is_explained_once(run):
    assert run("bench", "load", "--serve=--absent-flag", code=1).stderr.count("absent-flag") == 1


def test_a_missing_matplotlib_is_reported_before_the_run(run, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for command in ("load", "targets"):
        assert "[bench]" in run("bench", command, f"--plot={tmp_path}/a.png", code=2).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--mix=delete=1", "'delete'"),
        ("--mix=search=x", "not a number"),
        ("--mix=search=0", "not all 0"),
        ("--mix=search=nan", "finite"),
        ("--rate=nan", "finite"),
        ("--filter-share=0.0015", "multiple of 0.001"),
        ("--rate=5 --callers=2", "not both"),
        ("--server-pid=1", "needs --address"),
        ("--serve='", "quotation"),
        ("--output=absent/load.json", "not a folder"),
        ("--plot=load.txt", ".png"),
    ],
)
def test_bad_options_are_explained(run, options, words):
    assert words in run("bench", "load", *options.split(), code=2).stderr
