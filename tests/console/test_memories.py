from playwright.sync_api import expect

LAYERS = {
    "Core": ["CORE"],
    "Pattern": ["PATTERN"],
    "Entity": ["FACT", "PREFERENCE"],
    "Summary": ["SUMMARY", "EXPERIENCE"],
    "Raw": ["TURN", "NOTE"],
}


def fact(id, attribute, value, month, subject="Ann"):
    claim = {"subject": subject, "attribute": attribute, "value": value}
    time = f"2025-{month:02}-01T00:00:00Z"
    return {"id": id, "text": id, "kind": "KIND_FACT", "claim": claim, "event_time": time}


def test_each_layer_counts_and_lists_its_kinds(console, api, story):
    console.open("memories")
    for title, kinds in LAYERS.items():
        texts = api.texts(kinds=[f"KIND_{kind}" for kind in kinds])
        card = console.main.locator(".layer").filter(
            has=console.page.get_by_text(title, exact=True)
        )
        console.click(card)
        assert card.locator(".region").inner_text() == str(len(texts))
        assert [row[:200] for row in console.rows()] == [text[:200] for text in reversed(texts)]
        assert texts


def test_pages_turn_both_ways(console, api):
    api.write(*({"text": f"n{number}", "kind": "KIND_TURN"} for number in range(53)))
    console.open("memories")
    first = console.rows()
    console.click("Next page")
    assert console.rows() == ["n2", "n1", "n0"]
    expect(console.main).to_contain_text("51–53 of 53")
    console.click("Previous page")
    assert console.rows() == first

    console.click("Next page")
    api.Delete(ids=[memory.id for memory in api.listed()[:3]])
    console.click("Refresh")
    assert console.rows() == first


def test_filters_narrow_and_widen_the_list(console, api):
    api.write(
        {"text": "found", "session_id": "s"},
        {"text": "tagged", "tags": ["茶"]},
        {"text": "archived", "state": "STATE_ARCHIVED"},
        {"text": "expired", "expire_time": "2020-01-01T00:00:00Z"},
        fact("superseded", "city", "Leeds", 1),
        fact("current", "city", "York", 2),
    )
    api.Search(query="found", limit=1)
    console.open("memories")
    shown = {"found", "tagged", "current"}
    for state in ["Archived", "Superseded", "Expired"]:
        assert set(console.rows()) == shown
        console.click(console.field(state))
        shown.add(state.lower())
        expect(console.row(state.lower()).locator(".details .badge")).to_have_text(state)
    console.click(console.field("Never retrieved"))
    assert set(console.rows()) == shown - {"found"}
    console.enter("Tag", "茶")
    assert console.rows() == ["tagged"]
    console.enter("Session", "s")
    expect(console.main).to_contain_text("Nothing matches")
    console.click(console.main.get_by_role("link", name="Clear the filters"))
    console.enter("Session", "s")
    assert console.rows() == ["found"]

    console.open("memories")
    console.field("Tag").fill("茶")
    console.main.locator("[data-key='layer:raw']").click(delay=100)
    console.settle()
    assert console.params() == {"ns": api.namespace, "tag": "茶", "layer": "raw"}
    assert console.rows() == ["tagged"]


def test_a_superseded_fact_cannot_be_archived(console, api):
    api.write(fact("old", "city", "Leeds", 1), fact("new", "city", "York", 2))
    console.open("memories", memory="old")
    expect(console.panel.locator(".actions button")).to_have_text(["Edit", "Pin", "Delete"])


def test_the_panel_shows_fields_usage_and_evidence(console, api):
    note = {"text": "Ann's desk is by the window", "tags": ["office"], "metadata": {"floor": 3}}
    [id] = api.write({**note, "importance": 0.5})
    api.write(note)
    api.found("desk")
    api.Feedback(id=id, helpful=True)
    console.open("memories", memory=id)
    facts = console.facts()
    assert (facts["Id"], facts["Tags"], facts["Weight"]) == (id, "office", "1.00")
    assert facts["Retrieved"].startswith("Once")
    assert facts["Success rate"] == "67% · 1 helpful, 0 not"
    expect(console.section("Evidence")).to_contain_text("Seen twice")
    expect(console.section("Metadata")).to_contain_text('"floor": 3')
    console.click(console.panel.get_by_text("Vector"))
    expect(console.panel).to_contain_text("384 dimensions")


def test_sources_lead_down_to_theirs(console, api):
    api.write(
        {"id": "turn", "text": "said"},
        {"id": "middle", "text": "summed up", "source_ids": ["turn"]},
        {"id": "top", "text": "concluded", "source_ids": ["middle", "lost"]},
    )
    console.open("memories", memory="top")
    assert console.rows(console.panel) == ["summed up"]
    expect(console.section("Sources")).to_contain_text("lost no longer exists")
    console.click(console.panel.get_by_text("From 1 source"))
    assert console.rows(console.panel) == ["summed up", "said"]
    console.click(console.panel.get_by_text("said"))
    assert console.facts()["Id"] == "turn"
    console.back()
    assert console.facts()["Id"] == "top"


def test_a_fact_leads_to_what_it_superseded_and_what_superseded_it(console, api):
    api.write(*(fact(f"other {n}", "residence", f"Town {n}", 1, f"P{n}") for n in range(3)))
    api.write(fact("Leeds", "city", "Leeds", 1), fact("York", "居住地", "York", 2))
    api.write(fact("Hull", "residence", "Hull", 3))
    console.open("memories", memory="York")
    assert console.rows(console.section("Supersedes")) == ["Leeds"]
    assert console.rows(console.section("Superseded by")) == ["Hull"]


def test_history_shows_what_each_version_changed(console, api):
    unchanged = {f"key {number}": {"a": 1, "b": 2, "c": 3} for number in range(30)}
    api.write({"id": "m", "text": "Tuesday", "importance": 0.5, "metadata": unchanged})
    api.Update(memory={"id": "m", "text": "Thursday"})
    api.Update(memory={"id": "m", "tags": ["health"]})
    console.open("memories", memory="m")
    history = console.section("History")
    assert history.locator(".badge").all_inner_texts() == ["Version 3", "Version 2", "Version 1"]
    assert history.locator("ins").all_inner_texts() == ["health", "Thursday"]
    assert history.locator("del").all_inner_texts() == ["Tuesday"]


def test_rival_preferences_and_solutions_are_badged_listed_and_shown(console, story):
    rivals = [
        ["我不喜欢吃香菜。", "我喜欢吃香菜。"],
        ["I prefer aisle seats.", "I prefer window seats."],
        [
            "Send files straight to object storage with a signed URL",
            "Raise client_max_body_size in nginx to 50m",
        ],
    ]
    console.open("conflicts")
    cards = console.main.locator(".conflict").all()
    assert [card.locator(".excerpt").all_text_contents() for card in cards] == rivals
    for card, sides in zip(cards, rivals, strict=True):
        console.click(card.get_by_role("link").last)
        assert console.section("Conflicts").locator(".excerpt").all_text_contents() == sides
    for layer, badged in [("entity", 4), ("summary", 2), ("raw", 0)]:
        console.open("memories", layer=layer)
        assert console.main.get_by_text("Conflict", exact=True).count() == badged


def test_an_allergy_rivals_a_liking_until_one_is_archived(console, api):
    liking = {**fact("liking", "likes", "peanuts", 1), "kind": "KIND_PREFERENCE"}
    wordless = {"text": "!!!", "kind": "KIND_PREFERENCE"}
    api.write(liking, fact("allergy", "allergy", "peanuts", 2), wordless)
    console.open("conflicts", memory="liking")
    assert console.main.locator(".excerpt").all_text_contents() == ["allergy", "liking"]
    console.click("Archive")
    expect(console.main).to_contain_text("No conflicts")


def test_a_large_namespace_is_checked_for_conflicts_a_part_at_a_time(console, api):
    def preference(id, attribute, value, subject="Ann"):
        return {**fact(id, attribute, value, 1, subject), "kind": "KIND_PREFERENCE"}

    api.ConfigureNamespace(settings={"vector_source": "VECTOR_SOURCE_CALLER"})
    api.write(preference("for", "likes", "tea"), preference("against", "dislikes", "tea"))
    api.write(*(preference(f"m{n}", "likes", f"v{n}", f"P{n}") for n in range(200)))
    console.open("conflicts")
    expect(console.main).to_contain_text("None disagree, among the latest 200 of 202")
    console.click("Check more")
    assert set(console.main.locator(".excerpt").all_text_contents()) == {"for", "against"}
