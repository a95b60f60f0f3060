"""`rearview demo`"""

import signal
import sys
import time
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import click

from rearview import Client, Filter, Memory, RearviewError
from rearview_server.cli import job_view, output, views
from rearview_server.cli.demo_story import play_story
from rearview_server.testing import LocalServer

_ZONE = ZoneInfo("Asia/Shanghai")

# Days ago, the session, and its turns.
_CONVERSATION = [
    (
        12,
        "moving",
        [
            ("Mei", "I have just moved from Leeds to Hangzhou, to start a job at Lanternfish."),
            ("Assistant", "Congratulations! How are you settling in?"),
            ("Mei", "Quite well. My flat is near West Lake, and I cycle to the office."),
            ("Mei", "One thing to remember: I am allergic to peanuts."),
            ("Assistant", "Noted. I will leave them out of any recipe."),
        ],
    ),
    (
        6,
        "shopping",
        [
            ("Mei", "The desk from order ZX-4417 arrived with a cracked leg."),
            ("Assistant", "I have asked the shop for a replacement."),
            ("Mei", "The lamp from order ZX-4471 is fine, so keep that one."),
        ],
    ),
    (
        3,
        "家里",
        [
            ("Mei", "我领养了一只橘猫，名字叫年糕。"),
            ("Assistant", "真可爱！记得带它去打疫苗。"),
            ("Mei", "好的。另外，妈妈最喜欢喝龙井茶，过年想给她带两盒。"),
        ],
    ),
    (1, "weekend", [("Mei", "I climbed Baoshi Hill with Tomas and watched the sunset.")]),
]

# Days ago, and what Mei said then, each in a conversation of its own.
_LATER = [
    (5, "Please order me an oat latte."),
    (4, "I had an oat latte on the way to work."),
    (2, "I'll have an oat latte, please."),
    (0, "I have moved to Suzhou, to be nearer my mother."),
]


@click.command()
@click.option("--stay", is_flag=True, help="Stay up afterwards, with the console filled.")
@click.option(
    "--http-port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port of the console.  [default: a free one]",
)
def demo(stay: bool, http_port: int) -> None:
    """Take a short tour, on a temporary server that is removed afterwards."""
    # Leave by an exception, so that the server and its folder are cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.echo("Starting a temporary server. The first run downloads the embedding model.")
    flags = ["--log-level", "warning", "--http-port", str(http_port)]
    try:
        with (
            LocalServer(None, *flags, show_log=True) as server,
            Client(server.address, "demo") as client,
        ):
            _tour(server, client)
            if stay:
                _stay(server)
    except (RearviewError, RuntimeError) as error:
        # A server that fails to start has shown its log already.
        raise click.ClickException(str(error).partition("\n")[0].rstrip(":")) from error
    _heading("The temporary server is gone. To keep memories of your own:")
    click.echo("  rearview serve")
    click.echo('  rearview write "I live in Berlin"')
    click.echo('  rearview search "where do I live?"')


def _stay(server: LocalServer) -> None:
    _heading("Fill the console: a month of Mei and her assistant")
    query = urlencode({"ns": play_story(server.address)})
    # From here on, either signal is the ordinary way to end.
    with suppress(KeyboardInterrupt, SystemExit):
        click.echo(f"The console is at http://{server.http_address}/#/memories?{query}")
        click.echo(f"gRPC is on {server.address}. Press Ctrl-C to stop, and to remove it all.")
        while True:
            time.sleep(60)


def _tour(server: LocalServer, client: Client) -> None:
    now = datetime.now(_ZONE)
    _heading("Write: four conversations, over twelve days")
    _write_conversation(client, now)

    _search(client, now, "Search by meaning", "Which foods are unsafe for her?")
    _search(client, now, "Search by identifier", "ZX-4417")
    _search(client, now, "Search by date", "What happened yesterday?")
    _search(client, now, "Search in Chinese", "我的猫叫什么名字？")
    _search(client, now, "Explain a score", "What did I do with Tomas yesterday?", explain=True)

    _heading("Reflect: distil the first conversation")
    job_view.show_job(client.reflect("moving"))

    _heading("Learn: a habit, and a fact that changes")
    _learn(client, now)
    _search(client, now, "Search for what is true now", "Where does Mei live?")

    _heading("Restart: kill the server, and start it again on the same folder")
    server.kill()
    server.start()
    click.echo(f"It holds {output.count(client.get_namespace().memory_count)}.")
    _search(client, now, "Search again", "What does she ride to the office?")


def _write_conversation(client: Client, now: datetime) -> None:
    stored = 0
    for days_ago, session, turns in _CONVERSATION:
        evening = (now - timedelta(days=days_ago)).replace(hour=19, minute=0)
        memories = [
            Memory(
                text,
                id=f"t{stored + position + 1}",
                speaker=speaker,
                role="assistant" if speaker == "Assistant" else "user",
                event_time=evening + timedelta(minutes=position),
            )
            for position, (speaker, text) in enumerate(turns)
        ]
        result = client.write(memories, kind="turn", session_id=session)
        output.warn(result.warnings)
        stored += len(result.ids)
        click.echo(output.dim(f"{evening:%Y-%m-%d}  session {session}"))
        for speaker, text in turns:
            click.echo(f"    {output.bold(speaker)}: {text}")


def _learn(client: Client, now: datetime) -> None:
    for days_ago, text in _LATER:
        turn = Memory(text, speaker="Mei", event_time=now - timedelta(days=days_ago))
        click.echo(f"{output.dim(f'{turn.event_time:%Y-%m-%d}')}  {output.bold('Mei')}: {text}")
        client.reflect(f"{turn.event_time:%A}".lower(), turns=turn)
    for memory in client.list(filter=Filter(kinds=["fact", "pattern"], include_superseded=True)):
        if memory.kind == "pattern" or (memory.claim and memory.claim.attribute == "residence"):
            views.show_memory(memory)


def _search(client: Client, now: datetime, title: str, query: str, explain: bool = False) -> None:
    _heading(f'{title}: "{query}"')
    result = client.search(query, limit=1, reference_time=now, explain=explain)
    output.warn(result.warnings)
    views.show_hits(result)


def _heading(text: str) -> None:
    click.echo("\n" + click.style(text, fg="green", bold=True))
