import json

import pytest

from rearview_server.bench.load.connection import BenchError
from rearview_server.bench.targets.figure import Figure
from rearview_server.bench.targets.suite import CLUSTER_SCENARIOS, SCENARIOS


@pytest.fixture
def targets(run, tmp_path):
    def targets(*options, code=0):
        result = run("bench", "targets", f"--output={tmp_path}/t.json", *options, code=code)
        return result.stdout, json.loads((tmp_path / "t.json").read_text())["scenarios"]

    return targets


def test_a_text_search_is_set_against_both_parts_of_its_floor(targets):
    table, scenarios = targets("text-search", "--scale=0.01")
    (figure,) = scenarios["text-search"]["figures"]
    cpu = figure["details"]["cpu"]
    assert min(cpu.values()) > 0
    assert figure["measured"] == cpu["search_ms"] / (cpu["empty_rpc_ms"] + cpu["embedding_ms"])
    assert "at most 1.5×" in table


def test_live_memories_stay_findable_through_churn(targets):
    *levels, findable = targets("churn", "--scale=0.01")[1]["churn"]["figures"]
    assert (findable["measured"], findable["met"]) == (100, True)
    assert all(min(level["details"]["mb_by_round"]) > 0 for level in levels)


def test_a_failed_scenario_does_not_cost_the_others_their_figures(targets, monkeypatch, tmp_path):
    pytest.importorskip("matplotlib")

    async def failing(_):
        raise BenchError("the disk is full")

    async def missing(_):
        slow, plain = Figure("Slow", 30, "ms", at_most=20), Figure("Plain", 5, "ms")
        return [slow, plain, Figure("Lost", None, "ms", 20, fault="none")]

    monkeypatch.setitem(SCENARIOS, "million", failing)
    monkeypatch.setitem(SCENARIOS, "churn", missing)
    table, scenarios = targets("million", "churn", f"--plot={tmp_path}/t.svg", code=1)
    assert scenarios["million"]["failure"] == "the disk is full"
    assert "missed" in table
    assert "0 of 2 targets met" in (tmp_path / "t.svg").read_text()


def test_only_the_flag_brings_in_the_cluster_scenarios(targets, monkeypatch):
    async def nothing(_):
        return []

    for name in SCENARIOS:
        monkeypatch.setitem(SCENARIOS, name, nothing)
    monkeypatch.setenv("REARVIEW_DATABASE_URL", "postgresql:///unused")
    assert set(targets()[1]) == set(SCENARIOS) - set(CLUSTER_SCENARIOS)
    assert set(targets("--database-url=postgresql:///unused")[1]) == set(SCENARIOS)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["cluster-load"], "`cluster-load` needs --database-url"),
        (["--database-pid=1"], "--database-pid needs --database-url"),
        (["--database-url="], "is empty"),
        (["--database-url=unused", "churn"], "only for the `cluster-` scenarios"),
        (["--database-url=unused", f"--database-pid={2**30}"], "there is no process"),
    ],
)
def test_database_options_are_checked_before_the_run(run, options, complaint):
    assert complaint in run("bench", "targets", *options, code=2).stderr
