import json
import re
import signal
import subprocess
from contextlib import contextmanager

from tests.cli.test_terminal import COMMAND, CONTROLS, PAGE


@contextmanager
def watching(variables, *options):
    """Gives the process once it has said that the watch has begun."""
    with subprocess.Popen(
        [*COMMAND, "watch", *options],
        env={name: value for name, value in variables.items() if name != "PYTHONUNBUFFERED"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            assert process.stderr.readline().startswith(b"Watching ")
            yield process
        finally:
            process.kill()


def test_json_is_one_line_a_change_as_it_happens(run, variables):
    run("write", "too early")
    with watching(variables, "--json", "--kind", "note") as process:
        run("write", "a turn", "--kind", "turn")
        run("write", "一\n二\u2028", "--id", "m")
        created = json.loads(process.stdout.readline())
        run("delete", "m")
        deleted = json.loads(process.stdout.readline())
    assert (created["type"], created["memory"]["text"]) == ("CHANGE_TYPE_CREATED", "一\n二\u2028")
    assert (deleted["type"], deleted["resume_revision"]) == ("CHANGE_TYPE_DELETED", "4")


def test_it_replays_with_text_escaped_and_ends_quietly_on_ctrl_c(run, variables):
    run("write", f"tea{CONTROLS}", "--id", "m", "--speaker", f"x{CONTROLS}x")
    run("configure", "--archive-after-days", "0")
    with watching(variables, "--after-revision", "0") as process:
        lines = [process.stdout.readline().decode() for _ in range(4)]
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
    assert lines[0].startswith("Revision 1: created  note  id m  version 1")
    assert r"tea\x1b]0;title" in lines[1]
    assert lines[3].startswith("Revision 2: namespace configured")
    assert not set("".join(lines)) & set("\x1b\x07\x9b\r\u202e")


def test_the_examples_in_the_docs_run(run, variables):
    examples = re.findall("^rearview watch(.*)", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert examples
    for number, options in enumerate(examples):
        with watching(variables, *options.split()) as process:
            run("write", "--claim", "Alice", f"attribute{number}", "value")
            assert b"created" in process.stdout.readline().lower()


def test_a_closed_pipe_ends_it_quietly(run, variables):
    with watching(variables) as process:
        process.stdout.close()
        run("write", "tea")
        assert (process.wait(), process.stderr.read()) == (1, b"")


def test_a_revision_that_is_not_reached_is_one_line(run):
    [line] = run("watch", "--after-revision", "99", code=1).stderr.splitlines()
    assert "revision" in line
