"""Drives the console as a person would, and watches for what must never happen."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.console.chromium import settle

_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`Violation of ${event.violatedDirective}`))"""
# What the browser logs of a failed call, which the console shows in its own way.
_FAILED_CALL = "Failed to load resource"
_SERVER_AWAY = "ERR_CONNECTION_REFUSED"


class Console:
    def __init__(self, page):
        self.page = page
        self.url = self.namespace = ""
        self.requests = []
        self.faults = []
        self.leave_prompts = 0
        page.add_init_script(_REPORT_VIOLATIONS)
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", self._decline)
        page.on("console", self._heed)
        self.main = page.locator("main")
        self.panel = page.get_by_role("complementary", name="Memory")
        self.dialog = page.get_by_role("dialog")

    def use(self, server, namespace):
        self.url, self.namespace = f"http://{server.http_address}/", namespace

    def open(self, view, **params):
        self.page.goto(f"{self.url}#/{view}?{urlencode({'ns': self.namespace, **params})}")
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def back(self):
        self.page.go_back()
        self.settle()

    def settle(self):
        settle(self.page)

    def click(self, target):
        """Takes a locator, or the name of a button. An open dialog has the only ones in reach."""
        if isinstance(target, str):
            within = self.dialog if self.dialog.count() else self.page
            target = within.get_by_role("button", name=target, exact=True)
        target.click()
        self.settle()

    def field(self, label):
        within = self.dialog if self.dialog.count() else self.main
        return within.locator("input, select, textarea").and_(within.get_by_label(label)).first

    def items(self, label):
        """The boxes of a list in the editor. The last is for a new item."""
        return self.dialog.get_by_role("textbox", name=label)

    def enter(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")
        self.settle()

    def section(self, title, within=None):
        heading = self.page.get_by_role("heading", name=title, exact=True)
        return (within or self.panel).locator("section").filter(has=heading).last

    def rows(self, within=None):
        """The texts of the memories that are listed."""
        return (within or self.main).locator(".memory-row .excerpt").all_text_contents()

    def row(self, text):
        return self.main.locator(".memory-row").filter(has_text=text)

    def facts(self, within=None):
        terms = (within or self.panel).locator("dt").all_text_contents()
        return dict(zip(terms, (within or self.panel).locator("dd").all_inner_texts(), strict=True))

    def params(self):
        return dict(parse_qsl(urlsplit(self.page.url).fragment.partition("?")[2]))

    def sent(self, rpc):
        return [it.post_data_json for it in self.requests if it.url.endswith(f"/v1/{rpc}")]

    def copied(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def overflowing(self):
        """The frames that scroll sideways, which none should."""
        frames = self.page.locator("html, main, .panel, .session-body, .graph-aside, dialog")
        return frames.evaluate_all(
            """(frames) => frames.filter((it) => it.scrollWidth > it.clientWidth + 1)
                .map((it) => `${it.tagName}.${it.className}`)"""
        )

    def _decline(self, dialog):
        if dialog.type == "beforeunload":
            self.leave_prompts += 1
        else:
            self.faults.append(dialog.message)
        dialog.dismiss()

    def _heed(self, message):
        is_failed_call = _FAILED_CALL in message.text and "/v1/" in message.location["url"]
        if message.type == "error" and not (is_failed_call or _SERVER_AWAY in message.text):
            self.faults.append(message.text)
