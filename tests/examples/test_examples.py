import re
import subprocess
import sys
from pathlib import Path

import pytest

from rearview_server.testing import LocalServer

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def default_server():
    """As a user starts it, so it reflects by itself."""
    with LocalServer() as running:
        yield running
    assert "Traceback" not in running.log, running.log


def run(name, *arguments):
    command = [sys.executable, "-X", "utf8", EXAMPLES / f"{name}.py", *arguments]
    return subprocess.check_output(command, encoding="utf-8")


def test_the_support_agent_recalls_last_weeks_order_on_a_server_of_its_own():
    _, opening, follow_up = run("support_agent").split("Customer: ")
    best = re.findall("Recalled from (.*)", opening)[0]
    assert best.startswith("June 11")
    assert "espresso machine" in best
    assert re.search("Searched for: .*EM-48213", follow_up)
    assert "EM-48213 should arrive on June 20" in re.findall("Recalled from (.*)", follow_up)[0]


@pytest.fixture(scope="module")
def stories(default_server):
    return run("personal_assistant", default_server.address).strip().split("\n\n")


@pytest.mark.parametrize(
    ("story", "old", "new"), [(0, "Manchester", "Bristol"), (1, "南京", "深圳")]
)
def test_the_assistant_follows_a_move_and_keeps_the_past(stories, story, old, new):
    assert re.search(f"Now: .*{new}", stories[story])
    assert re.search(f"As of March: .*{old}", stories[story])


@pytest.mark.parametrize(("story", "coffee"), [(0, "flat white"), (1, "拿铁")])
def test_the_assistant_sees_a_habit_on_the_third_occasion_and_drills_down(stories, story, coffee):
    before, after = stories[story].split("2025-05-21")
    assert before.count("No habit yet.") == 2
    assert re.search(f"^  pattern: .*{coffee}.*\n    summary: .*\n      turn: ", after, re.M)
    assert len(set(re.findall(f"turn: (.*{coffee}.*)", after))) == 3


def test_a_second_agent_finds_the_first_ones_case_and_rates_it(default_server):
    learned, reused = run("operations_agents", default_server.address).split("Agent B is told")
    assert float(re.search(r"importance (\d\.\d+)", learned)[1]) >= 0.6
    best = reused.split("Reference case")[1]
    for part in ("payments-db", "Restarting the pods", "egress rule"):
        assert part in learned
        assert part in best
    assert "success rate is now 0.67" in reused


def test_a_code_name_from_turn_3_outlasts_its_turn(default_server):
    printed = run("long_conversation", default_server.address)
    context, report = printed.split("\nAt turn 40")
    assert "Blue Heron" in context
    assert "Certainly. I will keep it to a few lines" in context
    assert "[user] The project's code name" not in context
    assert int(re.search(r"takes (\d+) of 600", report)[1]) <= 600
    assert re.search("turn 3 is in: .*(summary|entities)", report)
