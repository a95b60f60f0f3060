"""Starts the system's Chromium, for the tests and for scripts/screenshots.py."""

import os
import shutil

_NAMES = ["chromium", "chromium-browser", "google-chrome"]
# Without these it calls its maker's hosts by itself.
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


def launch(playwright):
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else _NAMES
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        raise RuntimeError(
            f"found none of {', '.join(names)}: install Chromium, or set CHROMIUM to its path"
        )
    return playwright.chromium.launch(executable_path=path, args=_FLAGS)


def settle(page):
    """Waits until the page shows what its address names, and has loaded all of it."""
    page.evaluate(_SETTLE)


# Two quiet frames in a row, since a change of address and an opened disclosure act a task later.
_SETTLE = """async () => {
    const deadline = Date.now() + 60_000;
    for (let quiet = 0; quiet < 2; ) {
        await new Promise(requestAnimationFrame);
        const isBusy = document.querySelector("[aria-busy=true], body:not(:has(main))");
        quiet = isBusy ? 0 : quiet + 1;
        if (Date.now() > deadline) throw new Error("The page is still loading");
    }
}"""
