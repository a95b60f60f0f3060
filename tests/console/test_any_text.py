"""Whatever users write shows as text, and breaks no layout. Looking changes nothing."""

import pytest
from playwright.sync_api import Error, expect

NARROW = {"width": 375, "height": 700}
MIB = 1024 * 1024


def markup(field):
    return f"""'"></textarea><img src=x onerror=alert(1)><script>alert("{field}")</script>"""


def fill(api, text_of):
    """Gives each field the text for its name, and returns every view that shows them."""
    about = {
        "session_id": text_of("session"),
        "speaker": text_of("speaker"),
        "tags": [text_of("tag")],
        "entities": [text_of("entity")],
        "metadata": {text_of("key"): text_of("metadata")},
    }

    def liking(id, attribute):
        claim = {"subject": text_of("subject"), "attribute": attribute, "value": text_of("value")}
        return {**about, "id": id, "text": text_of("text"), "claim": claim}

    def lesson(solution):
        parts = {"problem": text_of("problem"), "pitfalls": [text_of("pitfall")]}
        return {"id": solution, "experience": {**parts, "solution": solution}}

    id, session = text_of("id"), about["session_id"]
    api.write(
        {**about, "id": "turn", "text": text_of("turn"), "kind": "KIND_TURN"},
        {**liking(id, "likes"), "kind": "KIND_PREFERENCE", "text": text_of("earlier")},
        {**liking("rival", "dislikes"), "kind": "KIND_PREFERENCE"},
        liking("fact", text_of("attribute")),
        lesson("raise the timeout"),
        lesson("lower the timeout"),
    )
    api.Update(memory={"id": id, "text": text_of("text"), "source_ids": ["turn", text_of("lost")]})
    api.ConfigureNamespace(settings={"write_threshold": 0.1})
    api.write({"text": text_of("passed"), "importance": 0}, session_id=session)
    api.Search(query=text_of("query"), session_id=session)
    job = api.learn(session_id=session)
    panel = ["id", "text", "earlier", "turn", "lost", "tag", "entity", "subject", "value"]
    return [
        ("memories", {}, ["text", "turn", "speaker", "session", "tag"]),
        ("memories", {"memory": id}, [*panel, "speaker", "session"]),
        ("memories", {"memory": "raise the timeout"}, ["problem", "pitfall"]),
        ("conflicts", {}, ["text", "subject", "value"]),
        ("graph", {"entity": text_of("subject")}, ["subject", "attribute", "value"]),
        ("graph", {"start": text_of("start")}, []),
        ("sessions", {"session": session}, ["session", "turn", "speaker", "query", "passed"]),
        ("jobs", {"job": job.id}, ["session"]),
        ("search", {"q": text_of("query")}, ["text", "speaker", "tag"]),
        ("context", {"session": session, "q": text_of("query")}, ["turn"]),
    ]


def test_markup_in_every_field_shows_as_text_in_every_view(console, api):
    console.namespace = api.namespace = markup("namespace")
    body = console.page.locator("body")

    def assert_is_text(*fields):
        shown = body.text_content()
        assert [field for field in fields if markup(field) not in shown] == []
        assert body.locator("img:not(.brand img), script, [onerror]").count() == 0
        assert console.page.get_by_role("alert").count() == 0

    for view, params, fields in fill(api, markup):
        console.open(view, **params)
        assert_is_text("namespace", *fields)

    console.open("memories", memory=markup("id"))
    expect(console.section("Metadata")).to_contain_text('<script>alert(\\"key\\")</script>')
    console.click("Edit")
    expect(console.field("Text")).to_have_value(markup("text"))
    assert_is_text()
    console.click("Cancel")
    console.click("Delete")
    expect(console.dialog).to_contain_text(markup("text"))
    console.click("Cancel")
    console.click(console.page.locator(".namespace-button"))
    console.field("Start of a namespace").fill("'")
    expect(console.dialog.get_by_role("link")).to_contain_text([markup("namespace")])
    assert_is_text()


def test_no_string_can_become_html(console):
    console.open("memories")
    for attempt in ["document.body.innerHTML = '<p>'", "trustedTypes.createPolicy('default', {})"]:
        with pytest.raises(Error, match="Trusted"):
            console.page.evaluate(attempt)
    console.settle()
    assert any("Violation" in fault for fault in console.faults)
    console.faults.clear()


def test_long_and_right_to_left_text_breaks_no_layout(console, api):
    def awkward(field):
        return f"\u2069\u202eשלום{field}{'W' * 200}"

    console.namespace = api.namespace = awkward("namespace")
    views = fill(api, awkward)
    for view, params, _ in views:
        console.page.set_viewport_size({"width": 1440, "height": 900})
        console.open(view, **params)
        assert console.overflowing() == [], view
        console.page.set_viewport_size(NARROW)
        assert console.overflowing() == [], view


def test_a_megabyte_with_no_space_is_cut_until_asked_for(console, api):
    api.ConfigureNamespace(settings={"vector_source": "VECTOR_SOURCE_CALLER"})
    texts = [letter * (MIB - 3) + "end" for letter in "abcde"]
    for text in texts:
        api.write({"id": "huge", "text": text})
    console.open("memories", memory="huge")
    assert len(console.page.locator("body").text_content()) < 10_000
    text = console.panel.locator(".panel-text")
    console.click(text.get_by_role("button", name="Show all 1,048,576 characters"))
    assert text.text_content() == texts[-1]
    assert console.overflowing() == []
    # They do not all fit in one reply.
    console.click(console.panel.get_by_text("Earlier versions"))
    versions = console.section("History").locator(".badge")
    expect(versions).to_have_text([f"Version {number}" for number in (5, 4, 3, 2, 1)])


def test_looking_leaves_use_counts_and_the_trace_as_they_were(console, api):
    def observed():
        uses = {it.id: api.Get(id=it.id).usage.use_count for it in api.listed()}
        return uses, api.ListTrace(), api.GetNamespace().namespace.revision

    views = fill(api, lambda field: f"green {field}")
    before = observed()
    for view, params, _ in [*views, ("memories", {"memory": "fact"}, [])]:
        console.open(view, **params)
    assert all(console.sent(rpc) for rpc in ["search", "batch_search", "build_context", "explore"])
    assert observed() == before
