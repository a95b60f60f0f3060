from itertools import combinations

from playwright.sync_api import expect

BOXES = """(nodes) => Object.fromEntries(nodes.map((node) =>
    [node.ariaLabel, [...node.querySelectorAll("rect, text")].map((it) =>
        it.getBoundingClientRect().toJSON())]))"""


def boxes(console):
    """For each entity, the box of its outline and of its label."""
    return console.main.locator(".node").evaluate_all(BOXES)


def overlap(one, other):
    across = one["left"] < other["right"] and other["left"] < one["right"]
    return across and one["top"] < other["bottom"] and other["top"] < one["bottom"]


def assert_readable(drawn):
    for outline, label in drawn.values():
        assert outline["left"] < label["left"] < label["right"] < outline["right"]
    assert not any(overlap(one[0], other[0]) for one, other in combinations(drawn.values(), 2))


def claim(subject, attribute, value):
    return {"claim": {"subject": subject, "attribute": attribute, "value": value, "additive": True}}


def test_every_entity_is_drawn_readably_and_always_alike(console, api, story):
    console.open("graph")
    drawn = boxes(console)
    assert set(drawn) == {entity.name for entity in api.Explore(peek=True).entities}
    assert len(drawn) >= 15
    assert_readable(drawn)
    captions = console.main.locator(".edge text").evaluate_all(
        "(texts) => texts.map((it) => it.getBoundingClientRect().toJSON())"
    )
    assert not any(overlap(text, node[0]) for text in captions for node in drawn.values())
    console.click("Refresh")
    assert boxes(console) == drawn


def test_a_crowded_graph_is_cut_and_still_readable(console, api):
    hub = [claim("Ann", "likes", f"很长很长的中文名字第{number}号") for number in range(70)]
    api.write(*hub, *(claim(f"user_{n}", "owns", f"thing {n}") for n in range(30)))
    console.open("graph")
    expect(console.main).to_contain_text("There are more")
    assert len(boxes(console)) == 100
    assert_readable(boxes(console))


def test_spellings_and_aliases_are_one_entity(console, api):
    api.write(
        claim("Robert", "alias", "Bobby"),
        claim("Bobby", "likes", "Café"),
        claim("ＣＡＦＥ", "located_in", "Leeds"),
    )
    console.open("graph", start="bobby")
    assert set(boxes(console)) == {"Robert", "Café", "Leeds"}
    assert console.main.locator(".edge").all_text_contents() == ["likes", "located in"]


def test_an_entity_opens_its_relations_and_memories_and_can_be_the_start(console, story):
    console.open("graph")
    console.click("林慧")
    relations = console.section("Relations", console.main).get_by_role("link")
    assert set(relations.all_text_contents()) == {
        "Meimother林慧",
        "林慧residence苏州",
        "林慧likes龙井茶",
    }
    assert "林慧住在苏州。" in console.rows()
    console.click("Start here")
    assert "Shanghai" in boxes(console)
    console.field("Hops").select_option("1")
    console.settle()
    assert set(boxes(console)) == {"林慧", "Mei", "苏州", "龙井茶"}
    console.click(relations.filter(has_text="苏州"))
    assert console.facts()["Attribute"] == "residence"
    hops = console.field("Hops").element_handle()
    console.enter("Start", "nobody")
    assert hops.is_visible(), "drawn anew, it would lose a click that left Start"
    expect(console.main).to_contain_text("No claim names")


def test_it_pans_zooms_and_fits_again(console, story):
    def place():
        return boxes(console)["Mei"][0]

    console.open("graph")
    start = place()
    console.page.mouse.move(start["x"] + 10, start["y"] + 10)
    console.page.mouse.down()
    console.page.mouse.move(start["x"] + 110, start["y"] + 60, steps=2)
    console.page.mouse.up()
    assert [round(place()[axis] - start[axis]) for axis in "xy"] == [100, 50]
    assert "entity" not in console.params()
    console.page.mouse.wheel(0, -200)
    console.settle()
    wheeled = place()["width"]
    console.click("Zoom in")
    assert start["width"] < wheeled < place()["width"]
    console.click("Fit to the window")
    assert round(place()["x"] - start["x"]) == 0
    console.main.locator(".canvas").press("ArrowLeft")
    assert place()["x"] > start["x"] + 10
