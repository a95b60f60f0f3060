"""Takes a picture of every view of the console, in light and dark, filled with the demo's story.

    .venv/bin/python -m scripts.screenshots FOLDER [--only NAME] [--docs]

It needs Chromium and a CJK font. With --docs it also renews the pictures in docs/images.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from rearview import Client, Filter
from rearview_server.cli.demo_story import play_story
from rearview_server.testing import LocalServer
from tests.chat_endpoint import ChatEndpoint
from tests.console.chromium import launch, settle

DOCS = Path(__file__).parents[1] / "docs" / "images"
FOR_DOCS = {"console.png": "memory-light.png", "console-replay.png": "replay-dark.png"}
WIDE, NARROW = (1440, 900), (390, 844)


@dataclass
class Shot:
    name: str
    view: str
    params: dict[str, str]
    act: Callable[[Page], object] = lambda page: None
    size: tuple[int, int] = WIDE


def shots(client: Client) -> list[Shot]:
    def memory(kind: str, words: str) -> dict[str, str]:
        listed = client.list(filter=Filter(kinds=[kind]))
        return {"memory": next(each.id for each in listed if words in each.text)}

    def click(*names: str) -> Callable[[Page], object]:
        return lambda page: [page.get_by_role("button", name=it).first.click() for it in names]

    def open_last(selector: str) -> Callable[[Page], None]:
        return lambda page: page.locator(selector).last.click()

    trip = {"session": "trip-to-chengdu"}
    weighted = {"plan": "weighted", "q": "妈妈喜欢的茶 tea for mother", "entity": "林慧"}
    return [
        Shot("memories", "memories", {}),
        Shot("memory", "memories", memory("preference", "不喜欢吃香菜")),
        Shot("superseded", "memories", {"superseded": "1", **memory("fact", "Shanghai")}),
        Shot("drill-down", "memories", memory("pattern", "latte"), open_last(".branch summary")),
        Shot("experience", "memories", {"layer": "summary", "memory": "raise-limit"}),
        Shot("history", "memories", {"layer": "raw", "memory": "dentist"}),
        Shot("edit", "memories", memory("fact", "林慧住在"), click("Edit")),
        Shot("delete", "memories", memory("turn", "橘猫"), click("Delete")),
        Shot("conflicts", "conflicts", {}),
        Shot("graph", "graph", {}),
        Shot("entity", "graph", {"entity": "林慧"}),
        Shot("replay", "sessions", trip, click("First step", "Next step")),
        Shot("activity", "sessions", {}, click("Previous step")),
        Shot("jobs", "jobs", {}, lambda page: page.get_by_text("readme-typo").click()),
        Shot("search", "search", {"q": "Which seat does Mei prefer? 喜欢吃香菜吗"}),
        Shot("weighted", "search", weighted),
        Shot("context", "context", {**trip, "budget": "400"}),
        Shot("namespaces", "memories", {}, click("Namespace")),
        Shot("narrow-memories", "memories", {}, size=NARROW),
        Shot("narrow-replay", "sessions", trip, size=NARROW),
        Shot("narrow-search", "search", weighted, size=NARROW),
    ]


def take(browser: Browser, url: str, shot: Shot, folder: Path) -> None:
    width, height = shot.size
    viewport = {"width": width, "height": height}
    with browser.new_context(viewport=viewport, device_scale_factor=1.5) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: print(f"{shot.name}: {error}"))
        page.goto(f"{url}#/{shot.view}?{urlencode(shot.params)}")
        settle(page)
        shot.act(page)
        page.mouse.move(0, 0)
        settle(page)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=folder / f"{shot.name}-{scheme}.png", animations="disabled")


def fail_a_job(client: Client) -> None:
    """The story keeps its text from the LLM. This lets one job try an endpoint that is down."""
    client.configure_namespace(llm_daily_tokens=1_000_000)
    client.reflect("checkout-incident", force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--docs", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    flags = ["--llm-daily-tokens", "0", "--llm-retry-seconds", "600"]
    with (
        ChatEndpoint(status=503) as llm,
        LocalServer(None, *llm.flags, *flags) as server,
        sync_playwright() as playwright,
        launch(playwright) as browser,
    ):
        url = f"http://{server.http_address}/"
        take(browser, url, Shot("welcome", "", {}), arguments.folder)
        with Client(server.address, play_story(server.address)) as client:
            for shot in shots(client):
                if shot.name == "jobs":
                    fail_a_job(client)
                if not arguments.only or shot.name in arguments.only:
                    take(browser, url, shot, arguments.folder)
    if arguments.docs:
        DOCS.mkdir(exist_ok=True)
        for name, source in FOR_DOCS.items():
            with Image.open(arguments.folder / source) as picture:
                few = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
                few.save(DOCS / name, optimize=True)


if __name__ == "__main__":
    main()
