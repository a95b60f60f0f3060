from playwright.sync_api import expect


def test_the_latest_session_shows_with_its_exact_text_and_token_use(console, api, story):
    console.open("context")
    expect(console.field("Session")).to_have_value("trip-to-chengdu")
    context = api.BuildContext(session_id="trip-to-chengdu", peek=True)
    assert console.main.locator(".prompt").text_content() == context.text
    console.click("Copy: Prompt")
    assert console.copied() == context.text
    expect(console.main.locator(".budget-total")).to_contain_text(f"{context.tokens} of 4,000")
    tokens = [int(text) for text in console.main.locator(".tokens").all_inner_texts()]
    assert tokens[:-1] == [section.tokens for section in context.sections]
    assert sum(tokens) == context.tokens


def test_a_small_budget_shows_what_it_left_out(console, api):
    turns = [f"Turn {number} is about the weather on the coast" for number in range(12)]
    api.write(*({"text": text, "kind": "KIND_TURN"} for text in turns), session_id="s")
    api.write({"text": "Be brief", "kind": "KIND_CORE"}, "the gate code is 4417")
    console.open("context", session="s")
    expect(console.main).not_to_contain_text("left out")
    console.field("Query").fill("gate code")
    console.field("Scale the budget").press("Home")
    expect(console.main.get_by_role("spinbutton")).to_have_value("50")
    console.main.get_by_role("spinbutton").fill("120")
    console.click("Build")
    expect(console.main.locator(".prompt")).to_contain_text("the gate code is 4417")
    console.click(console.main.locator("summary").filter(has_text="Latest turns"))
    left_out = console.rows(console.section("Left out, for want of room", console.main))
    included = console.rows(console.section("Included", console.main))
    assert turns[-1] in included
    assert left_out
    assert set(left_out) <= set(turns) - set(included)
    assert console.params()["budget"] == "120"
