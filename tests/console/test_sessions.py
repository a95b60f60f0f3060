from playwright.sync_api import expect


def item(console, effect):
    badge = console.page.locator(".badge").get_by_text(effect, exact=True)
    return console.main.locator(".trace-item").filter(has=badge)


def tallies(console):
    return console.facts(console.main.locator(".tallies"))


def test_a_replay_tells_what_was_stored_merged_passed_over_superseded_and_retrieved(console, story):
    console.open("sessions")
    console.click(console.main.locator(".session-list").get_by_text("trip-to-chengdu"))
    expect(item(console, "Merged")).to_contain_text("叫年糕")
    expect(item(console, "Passed over")).to_contain_text("ok, sounds good")
    expect(item(console, "Passed over")).to_contain_text("write_threshold is 0.3")
    expect(item(console, "Stored").filter(has_text="as usual?")).to_contain_text("never retrieved")
    search = console.main.get_by_role("listitem").filter(has_text="Which seat does Mei prefer?")
    scores = [float(text) for text in search.locator(".score").all_inner_texts()]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    expect(item(console, "Superseded")).to_contain_text("Hangzhou")
    console.click(item(console, "Superseded").get_by_role("link", name="Newer fact"))
    assert console.facts()["Value"] == "Shanghai"


def test_the_replay_steps_scrubs_and_plays(console, api):
    api.write("tea", "milk", session_id="s")
    api.write("elsewhere", session_id="other")
    api.Search(query="tea", session_id="s", limit=1)
    api.write("sugar", session_id="s")
    console.open("sessions", session="s")
    position = console.main.locator("output")
    for button, step, stored, retrieved in [
        ("First step", 1, "2", "0"),
        ("Next step", 2, "2", "1"),
        ("Last step", 3, "3", "1"),
        ("Previous step", 2, "2", "1"),
    ]:
        console.click(button)
        assert position.inner_text() == f"{step} / 3"
        assert (tallies(console)["Stored"], tallies(console)["Retrieved"]) == (stored, retrieved)
        assert console.main.locator("li.ahead").count() == 3 - step
    console.field("Step").fill("1")
    expect(console.main.locator("li[aria-current=step]")).to_contain_text("milk")
    console.click("Play")
    expect(position).to_have_text("3 / 3")
    expect(console.main.get_by_role("button", name="Play", exact=True)).to_be_visible()

    console.click("Never retrieved")
    assert console.rows() == ["milk", "sugar"]
    console.click(console.main.get_by_role("link", name="All activity"))
    assert console.rows() == ["milk", "elsewhere", "sugar"]
    console.back()
    assert console.rows() == ["milk", "sugar"]


def test_any_session_opens_by_its_id_and_shows_in_the_list(console, api):
    api.write(
        *({"text": f"n{it}", "kind": "KIND_TURN", "session_id": f"s{it}"} for it in range(52))
    )
    api.Search(query="who asked", session_id="只问 #1")
    *_, lowest, _, on_next_page = (session.id for session in api.ListSessions().sessions)
    current = console.main.locator(".session-list [aria-current]")
    console.open("sessions", session=lowest)
    expect(current).to_be_in_viewport()
    for session in [on_next_page, lowest, "只问 #1"]:
        console.enter("Open a session by its id", session)
        assert console.params()["session"] == session
        expect(current).to_contain_text([session])
        expect(current).to_be_in_viewport()
    expect(console.main.locator("q")).to_have_text("who asked")


def test_a_deleted_memory_and_a_shared_one_are_told_as_such(console, api):
    team = f"{api.namespace}/team"
    api.write("the team's tea", namespace=team)
    api.Delete(ids=api.write("a secret"))
    api.found("tea", shared_namespaces=[team])
    console.open("sessions")
    expect(item(console, "Stored")).to_contain_text("has since been deleted")
    console.click(item(console, "Retrieved").get_by_role("link"))
    expect(console.panel).to_contain_text("the team's tea")


def test_a_long_trace_loads_in_parts_and_a_truncated_one_says_so(console, own_server):
    api = own_server("--embedder", "none", "--trace-events", "203")
    api.write("said long ago", session_id="old")
    for number in range(203):
        api.found(f"query {number}")
    console.use(api.server, api.namespace)
    console.open("sessions")
    expect(console.main).to_contain_text("starts after 3 earlier events")
    console.click("Load earlier")
    expect(console.main.locator("output")).to_have_text("203 / 203")
    expect(console.main.locator("q").first).to_have_text("query 0")

    console.open("sessions", session="old")
    expect(console.main.get_by_role("note")).to_contain_text("does not reach back")
    assert console.rows() == ["said long ago"]
