import pytest
from playwright.sync_api import expect, sync_playwright

from rearview_server.cli.demo_story import play_story
from tests.console.chromium import launch
from tests.console.driver import Console

WINDOW = {"width": 1440, "height": 900}

# Only to end a wait that would never end.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright, launch(playwright) as running:
        yield running


@pytest.fixture(scope="session")
def tab(browser):
    """One for all the tests, since loading the page takes longer than most of them."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(
        viewport=WINDOW, permissions=permissions, timezone_id="Asia/Shanghai"
    ) as context:
        yield Console(context.new_page())


@pytest.fixture
def console(tab, server, namespace):
    """Every test also proves that the page had no error, and asked nothing of another origin."""
    tab.use(server, namespace)
    tab.requests.clear()
    tab.faults.clear()
    yield tab
    foreign = [it.url for it in tab.requests if not it.url.startswith(tab.url)]
    faults = list(tab.faults)
    tab.page.unroute_all(behavior="ignoreErrors")
    tab.page.set_viewport_size(WINDOW)
    # The next test starts from no view, with no dialog or toast.
    tab.page.evaluate(
        """() => {
            for (const it of document.querySelectorAll("dialog, .toast")) it.remove();
            location.hash = "#/none?ns=none";
        }"""
    )
    tab.settle()
    assert foreign == []
    assert faults == []


@pytest.fixture(scope="session")
def story_namespace(server):
    return play_story(server.address)


@pytest.fixture
def story(console, api, story_namespace):
    """Turns the console and `api` to the demo's story. It is shared, so only look."""
    console.namespace = api.namespace = story_namespace
