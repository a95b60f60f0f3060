import json
import subprocess

import pytest
from playwright.sync_api import expect


def test_each_hit_shows_the_signals_that_add_up_to_its_score(console, api, story):
    query = "Which seat does Mei prefer?"
    console.open("search")
    console.enter("Query", query)
    hits = api.Search(query=query, explain=True, peek=True).hits
    assert [row[:100] for row in console.rows()] == [hit.memory.text[:100] for hit in hits]
    best = console.main.locator(".hit").first
    assert float(best.locator(".score").inner_text()) == pytest.approx(hits[0].score, abs=0.01)
    shown = {
        text.rpartition("\n")[0]: float(text.rpartition("\n")[2].replace("−", "-"))
        for text in best.locator(".legend .swatch").all_inner_texts()
    }
    shares = {signal.name.replace("_", " "): signal.share for signal in hits[0].signals}
    assert shown == pytest.approx(shares, abs=0.01)
    widths = [part.bounding_box()["width"] for part in best.locator(".bar span").all()]
    gains = [share for share in shown.values() if share > 0]
    assert max(widths) / sum(widths) == pytest.approx(max(gains) / sum(gains), abs=0.02)
    expect(console.section("Conflicts", console.main)).to_contain_text("I prefer window seats.")

    console.enter("Query", "妈妈喜欢喝什么茶")
    expect(console.main.get_by_role("note")).to_contain_text("cannot read")
    console.back()
    expect(console.field("Query")).to_have_value(query)


def test_the_sliders_rank_again_at_once(console, api):
    api.write(
        "a kitten is sleeping on the sofa", "invoice ZX-4417", {"text": "hi", "speaker": "Bo"}
    )
    console.open("search", q="cat")
    console.click("Weighted sub-queries")
    console.field("Keyword text").fill("ZX-4417")
    console.field("Entity text").fill("Bo")
    for heaviest, best in [("Vector", "a kitten"), ("Keyword", "invoice"), ("Entity", "hi")]:
        for name in ["Vector", "Keyword", "Entity"]:
            console.field(f"{name} weight").fill("1" if name == heaviest else "0.1")
        console.settle()
        assert console.rows()[0].startswith(best)
    ranked = console.rows()
    console.reload()
    assert console.rows() == ranked
    for name in ["Vector", "Keyword", "Entity"]:
        console.field(f"{name} weight").fill("0")
    expect(console.main).to_contain_text("give at least one sub-query some weight")


def test_a_slow_reply_never_replaces_a_newer_one(console, api):
    api.write("tea", "coffee")
    console.open("search", plan="weighted", vector_weight=0)
    # The first reply is held back in the page, where an abort no longer stops it.
    console.page.evaluate(
        """() => {
            const original = window.fetch;
            window.fetch = async (url, options) => {
                window.fetch = original;
                const reply = await original(url, { ...options, signal: undefined });
                const body = await reply.json();
                await new Promise((resolve) => {
                    window.release = resolve;
                    document.body.dataset.held = "yes";
                });
                delete document.body.dataset.held;
                return { ok: true, json: async () => body };
            };
        }"""
    )
    console.field("Query").fill("tea")
    expect(console.page.locator("body")).to_have_attribute("data-held", "yes")
    console.field("Query").fill("coffee")
    console.settle()
    console.page.evaluate("release()")
    console.settle()
    assert console.rows() == ["coffee"]


def test_the_request_copies_as_json_and_as_a_command_that_runs(console, api):
    query = """it's "$(echo tea)" `echo 茶` \\"""
    api.write("tea", {"text": "tea, as a rule", "kind": "KIND_CORE"})
    console.open("search", q=query)
    console.field("Layer").select_option(label="Core")
    console.settle()
    assert console.rows() == ["tea, as a rule"]
    console.click("Copy: JSON")
    assert json.loads(console.copied()) == console.sent("search")[-1]
    console.click("Copy: curl")
    echo = 'curl() { printf %s "$5"; }; '
    words = subprocess.check_output(["sh", "-c", echo + console.copied()])
    assert json.loads(words)["query"] == query
    reply = subprocess.check_output(["sh", "-c", f"{console.copied()} --noproxy '*' -sf"])
    assert [hit["memory"]["text"] for hit in json.loads(reply)["hits"]] == ["tea, as a rule"]
