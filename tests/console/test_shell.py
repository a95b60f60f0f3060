import subprocess

from playwright.sync_api import expect

TITLES = ["Memories", "Conflicts", "Entity graph", "Sessions", "Jobs", "Search", "Context"]


def test_each_view_has_a_link_an_empty_state_and_a_way_back(console, api):
    api.ConfigureNamespace()
    console.open("memories")
    for title in TITLES:
        console.click(console.page.get_by_role("link", name=title, exact=True))
        expect(console.main.get_by_role("heading", level=1)).to_have_text(title)
        expect(console.main.locator(".empty")).to_be_visible()
        expect(console.main.get_by_role("alert")).to_have_count(0)
    console.back()
    assert console.page.title() == f"Search · {api.namespace} · Rearview"


def test_the_picker_pages_and_finds_by_prefix(console, api):
    for number in range(52):
        api.ConfigureNamespace(namespace=f"{api.namespace}/{number:02}")
    console.open("jobs")
    console.page.keyboard.press("Control+k")
    console.field("Start of a namespace").fill(api.namespace)
    console.settle()
    options = console.dialog.get_by_role("link")
    assert options.count() == 50
    console.click("Next page")
    assert [text[-12:-10] for text in options.all_text_contents()] == ["50", "51"]

    console.field("Start of a namespace").fill(f"{api.namespace}/3")
    console.settle()
    for key in ["ArrowDown", "ArrowDown", "Enter"]:
        console.page.keyboard.press(key)
    console.settle()
    assert console.params() == {"ns": f"{api.namespace}/31"}
    expect(console.main.get_by_role("heading", level=1)).to_have_text("Jobs")


def test_any_name_survives_the_address(console, api):
    for name in ["__proto__", "a/b#c?d=%2F&e+f %", "小王 🐈"]:
        api.write({"id": name, "text": f"in {name}", "session_id": name}, namespace=name)
        console.open("memories")
        console.click(console.page.locator(".namespace-button"))
        console.enter("Start of a namespace", name)
        console.click(console.row(f"in {name}"))
        assert console.params() == {"ns": name, "memory": name}
        console.click(console.panel.get_by_role("link", name=name))
        expect(console.main.locator(".trace-item")).to_contain_text(f"in {name}")
    console.reload()
    expect(console.main.locator(".trace-item")).to_contain_text(f"in {name}")


def test_a_wrong_link_says_what_is_wrong(console, api):
    console.open("memories")
    expect(console.main).to_contain_text(f"No namespace is named {api.namespace}")
    api.write("tea")
    console.open("constructor", memory="missing")
    expect(console.main).to_contain_text("There is no such page")
    expect(console.panel).to_contain_text("No such memory")
    console.open("graph", start="tea", hops="many")
    assert console.sent("explore")[-1]["hops"] == 2


def test_the_theme_follows_the_system_until_one_is_chosen(console):
    def is_dark():
        colour = console.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    console.open("memories")
    assert not is_dark()
    console.page.emulate_media(color_scheme="dark")
    assert is_dark()
    console.click("Use the light theme")
    console.reload()
    assert not is_dark()
    console.click("Use the system theme")
    assert is_dark()
    console.page.emulate_media(color_scheme="light")


def test_a_new_server_shows_a_first_write_and_its_absence_shows_too(console, own_server):
    server = own_server("--embedder", "none").server
    console.use(server, "")
    console.page.goto(console.url)
    console.click("Copy: In a terminal")
    subprocess.run(["sh", "-c", f"{console.copied()} --noproxy '*' -sf"], check=True)
    expect(console.row("I live in Berlin")).to_be_visible()
    assert console.params() == {"ns": "default"}

    server.stop()
    console.click(console.page.get_by_role("link", name="Jobs"))
    console.back()
    expect(console.main.get_by_role("alert")).to_contain_text("Cannot reach the server")
    assert console.page.locator(".brand img").evaluate("(logo) => logo.naturalWidth")
    server.start()
    console.click("Try again")
    assert console.rows() == ["I live in Berlin"]


def test_the_keyboard_opens_and_closes_a_memory_and_keeps_its_place(console, api):
    api.write("tea")
    console.open("memories")
    console.field("Archived").press("Space")
    console.settle()
    expect(console.field("Archived")).to_be_focused()
    console.row("tea").press("Enter")
    expect(console.panel).to_be_focused()
    console.page.keyboard.press("Escape")
    expect(console.panel).to_be_hidden()
    expect(console.row("tea")).to_be_focused()
