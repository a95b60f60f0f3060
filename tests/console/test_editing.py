import re

import pytest
from google.protobuf.json_format import MessageToDict
from playwright.sync_api import expect


@pytest.fixture
def stored(api):
    return lambda: api.Get(id="m").memory


@pytest.fixture
def editing(console, api):
    def open_editor(**fields):
        api.write({"id": "m", **fields})
        console.open("memories", memory="m")
        console.click("Edit")

    return open_editor


def save(console):
    console.click("Save")
    expect(console.dialog).to_have_count(0)
    console.settle()


def test_only_what_was_changed_is_sent(console, api, editing, stored):
    editing(text="one\r\ntwo", tags=["old"], event_time="2025-01-01T00:00:00.123456Z")
    console.items("Tags").last.fill("新")
    console.items("Tags").last.fill("new")
    console.click(console.dialog.get_by_role("button", name="Remove").first)
    save(console)
    assert console.sent("update") == [
        {
            "namespace": api.namespace,
            "memory": {"id": "m", "tags": ["新", "new"]},
            "update_mask": ["tags"],
            "expected_version": "1",
        }
    ]
    assert (stored().text, stored().tags) == ("one\r\ntwo", ["新", "new"])
    expect(console.main.locator(".tag")).to_have_text(["新", "new"])

    console.click("Edit")
    save(console)
    assert len(console.sent("update")) == 1


def test_each_sort_of_field_can_be_set_and_cleared(console, editing, stored):
    claim = {"subject": "Ann", "attribute": "city", "value": "Leeds"}
    editing(text="Ann's home", kind="KIND_FACT", claim=claim)
    typed = {"Value": "北京", "Importance": "0.25", "Expires": "2099-01-01T08:00"}
    for label, text in {**typed, "Metadata": '{"__proto__": {"a": 1}}'}.items():
        console.field(label).fill(text)
    console.field("Role").select_option(label="Tool")
    save(console)
    memory = stored()
    assert (memory.claim.subject, memory.claim.value, memory.importance) == ("Ann", "北京", 0.25)
    assert memory.expire_time.ToJsonString() == "2099-01-01T00:00:00Z"
    assert memory.metadata["__proto__"]["a"] == 1
    assert console.facts()["Role"] == "Tool"

    console.click("Edit")
    for label in ["Subject", "Attribute", "Value", "Expires", "Metadata"]:
        console.field(label).fill("")
    save(console)
    assert not (stored().HasField("claim") or stored().HasField("expire_time") or stored().metadata)


def test_a_part_of_an_experience_changes_alone_and_so_does_an_item(console, editing, stored):
    lists = {"symptoms": ["Traceback:\r\n  File a.py\n\nKeyError", "slow"], "pitfalls": ["a\nb"]}
    editing(experience={"problem": "It is slow", "solution": "Cache", **lists}, tags=["a\nb", "c"])
    console.field("Solution").fill("Add an index")
    console.items("Symptoms").nth(1).fill("slow\nat night")
    console.items("Tags").nth(1).fill("d")
    expect(console.dialog.get_by_role("note")).to_contain_text("experience but not the text")
    save(console)
    assert stored().experience.symptoms == [lists["symptoms"][0], "slow\nat night"]
    assert (stored().experience.pitfalls, stored().tags) == (["a\nb"], ["a\nb", "d"])
    assert console.facts()["Solution"] == "Add an index"


def test_each_line_keeps_its_ending(console, editing, stored):
    editing(text="one\r\ntwo\n\r\nthree\rend", speaker="Ann\r\nLee", session_id="a\nb")
    for label, place, typed in [
        ("Text", "Home", "zero\n"),
        ("Text", "End", "!"),
        ("Speaker", "End", "s"),
    ]:
        console.field(label).press(f"Control+{place}")
        console.page.keyboard.type(typed)
    save(console)
    assert stored().text == "zero\r\none\r\ntwo\n\r\nthree\rend!"
    assert (stored().speaker, stored().session_id) == ("Ann\r\nLees", "a\nb")


def test_metadata_is_saved_as_typed_or_refused(console, editing, stored):
    kept = {"big": 2**60, "more": [-(2**62), 1e300, 0.1], "text": " 1152921504606847000"}
    editing(text="order", metadata={**kept, "key": "old"})
    shown = console.field("Metadata").input_value()
    assert str(2**60) in shown
    for typed, cause in [
        ('{"b": 9007199254740993}', "a double cannot hold"),
        ('{"c": 1e999}', "too large"),
        ('{"d": 1, "d": 2}', "twice"),
        ('{}, "pinned": true', "not valid JSON"),
    ]:
        console.field("Metadata").fill(typed)
        console.click("Save")
        expect(console.dialog.get_by_role("alert")).to_contain_text(cause)
    console.field("Metadata").fill(shown.replace("old", "new"))
    save(console)
    assert MessageToDict(stored().metadata) == {**kept, "key": "new"}


def test_changing_only_the_text_or_only_the_claim_is_warned_of(console, editing):
    console.page.set_viewport_size({"width": 1366, "height": 800})
    claim = {"subject": "Mei", "attribute": "city", "value": "Paris"}
    editing(text="Mei lives in Paris", kind="KIND_FACT", claim=claim)
    expect(console.dialog.get_by_text("Rewording it withdraws")).to_be_in_viewport(ratio=1)
    note = console.dialog.get_by_role("note")
    console.field("Value").fill("Rome")
    expect(note).to_contain_text("the claim but not the text")
    console.field("Text").fill("Mei lives in Rome")
    expect(note).to_have_count(0)
    console.field("Value").fill("Paris")
    expect(note).to_contain_text("the text but not the claim")
    expect(note).to_be_in_viewport(ratio=1)
    # Every timer runs out at once, so what is left does not go by itself.
    console.page.evaluate(
        "() => { window.realTimeout = setTimeout; window.setTimeout = (act) => realTimeout(act) }"
    )
    try:
        save(console)
    finally:
        console.page.evaluate("() => { window.setTimeout = realTimeout }")
    toasts = console.page.locator(".toast")
    expect(toasts).to_have_text([re.compile("claim")])
    console.click("Dismiss")
    expect(toasts).to_have_count(0)


def test_leaving_closes_a_dialog_unless_it_holds_changes(console, api, stored):
    api.write({"id": "m", "text": "first"})
    console.open("memories", ns="another")
    for action in ["Delete", "Edit"]:
        console.open("memories", memory="m")
        console.click(action)
        console.back()
        expect(console.dialog).to_have_count(0)

    console.open("memories", memory="m")
    console.click("Edit")
    console.field("Text").fill("second")
    with console.page.expect_event("dialog"):
        console.page.evaluate("setTimeout(() => location.reload())")
    console.back()
    assert console.leave_prompts == 1
    save(console)
    assert stored().text == "second"


def test_a_change_made_meanwhile_is_shown_and_nothing_typed_is_lost(console, api, editing, stored):
    editing(text="first")
    console.field("Text").fill("mine")
    api.Update(memory={"id": "m", "text": "theirs", "tags": ["kept"]})
    console.click("Save")
    alert = console.dialog.get_by_role("alert")
    expect(alert).to_contain_text("it changed to version 2")
    expect(alert).to_contain_text("theirs")
    fates = alert.locator(".change > .muted").filter(has_not_text="Importance")
    expect(fates).to_have_text(["TextOverwritten by yours", "TagsKept"])
    console.field("Tags").fill("mine too")
    expect(fates.last).to_contain_text("Overwritten")
    console.field("Tags").fill("kept")
    assert stored().text == "theirs"
    console.page.keyboard.press("Escape")
    expect(console.field("Text")).to_have_value("mine")
    save(console)
    assert (stored().text, stored().tags, stored().version) == ("mine", ["kept"], 3)


def test_a_refused_edit_names_its_cause_and_stays_open(console, editing, stored):
    editing(text="first")
    console.field("Text").fill("second")
    console.field("Metadata").fill("{oops")
    console.click("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Metadata is not valid JSON")
    console.field("Metadata").fill("")
    console.field("Speaker").fill("x" * 300)
    console.click("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("memory.speaker")
    expect(console.field("Text")).to_have_value("second")
    console.click("Cancel")
    assert stored().version == 1


def test_a_memory_is_pinned_archived_and_restored(console, api, stored):
    api.write({"id": "m", "text": "tea"})
    console.open("memories", memory="m")
    console.click("Pin")
    expect(console.row("tea")).to_contain_text("Pinned")
    console.click("Unpin")
    expect(console.row("tea")).not_to_contain_text("Pinned")
    assert not stored().pinned
    console.click("Archive")
    expect(console.dialog).to_contain_text("what Reflect made from it is withdrawn")
    expect(console.dialog).to_contain_text("stays gone until the next Reflect")
    console.click("Archive")
    expect(console.row("tea")).to_have_count(0)
    assert api.texts() == []
    console.click("Restore")
    expect(console.row("tea")).to_have_count(1)


def test_deleting_asks_first_and_says_what_went_with_it(console, api):
    api.learn({"id": "m", "text": "I live in Leeds"})
    console.open("memories", memory="m")
    console.click("Delete")
    expect(console.dialog).to_contain_text("derived from it go too")
    expect(console.dialog.get_by_role("button", name="Cancel")).to_be_focused()
    console.click("Cancel")
    assert len(api.listed()) == 2
    console.click("Delete")
    console.click("Delete")
    expect(console.page.locator(".toast")).to_have_text("Deleted, with 1 memory derived from it.")
    expect(console.main).to_contain_text("No current memories")
    expect(console.panel).to_be_hidden()
    assert api.listed() == []
