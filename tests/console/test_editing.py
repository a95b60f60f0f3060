import pytest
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
    console.field("Tags").fill("新\n\nnew")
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


def test_a_part_of_an_experience_changes_alone(console, editing, stored):
    editing(experience={"problem": "It is slow", "solution": "Cache", "pitfalls": ["a", "b"]})
    console.field("Solution").fill("Add an index")
    save(console)
    assert stored().experience.pitfalls == ["a", "b"]
    assert console.facts()["Solution"] == "Add an index"


def test_a_change_made_meanwhile_is_shown_and_nothing_typed_is_lost(console, api, editing, stored):
    editing(text="first")
    console.field("Text").fill("mine")
    api.Update(memory={"id": "m", "text": "theirs", "tags": ["kept"]})
    console.click("Save")
    alert = console.dialog.get_by_role("alert")
    expect(alert).to_contain_text("it changed to version 2")
    expect(alert).to_contain_text("theirs")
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
