from playwright.sync_api import expect

from tests.chat_endpoint import ChatEndpoint


def jobs(console):
    return console.main.locator(".jobs > details")


def test_a_job_opens_on_what_it_made_and_passed_over(console, api, story):
    console.open("jobs")
    assert jobs(console).count() == api.ListJobs().total_size
    console.click(console.main.get_by_text("readme-typo"))
    assert any("often orders oat latte" in row for row in console.rows())
    expect(console.section("Passed over", console.main)).to_contain_text("no experience was kept")
    linked = console.params()["job"]
    console.open("jobs", state="failed", job=linked)
    expect(console.section("The linked job", console.main)).to_contain_text("oat latte")


def test_a_job_is_started_followed_and_shown_with_its_error(console, own_server):
    with ChatEndpoint(answer="{}", hang=True) as llm:
        api = own_server("--embedder", "none", *llm.flags, "--llm-retry-seconds", "600")
        for session in ["家", "work"]:
            turn = {"text": "I live in Leeds", "kind": "KIND_TURN", "speaker": session}
            api.write(turn, session_id=session)
        console.use(api.server, api.namespace)
        console.open("jobs")
        console.click("Reflect")
        console.field("Session").fill("家")
        console.click("Start")
        expect(jobs(console).locator("summary")).to_contain_text("Running")
        llm.status = 503
        llm.release()
        failed = jobs(console).locator("summary")
        expect(failed).to_contain_text("answered HTTP 503")
        expect(failed).to_contain_text("1 failed attempt. Next try in 10m.")
        expect(console.row("I live in Leeds").first).to_be_visible()

        llm.status = 200
        spent = api.Reflect(session_id="work", wait=True).job.tokens_used
        console.click("Refresh")
        expect(jobs(console).first).to_contain_text(f"{spent} LLM tokens")
        console.click("Pending")
        expect(console.main).to_contain_text("No pending jobs")
        console.click("Failed")
        expect(jobs(console).last).to_contain_text("家")
