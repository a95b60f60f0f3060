// The sessions of a namespace, and what was done in each.

import { call } from "../../api.js";
import { fill, h } from "../../dom.js";
import { count, memoryCount } from "../../format.js";
import { IN_ANY_STATE } from "../../memory/layers.js";
import { memoryListing } from "../../memory/listing.js";
import { linkTo, remember } from "../../route.js";
import { form, segmented, sessionSuggestions, textInput } from "../../widgets/controls.js";
import { icon } from "../../widgets/icons.js";
import { emptyState } from "../../widgets/notices.js";
import { page } from "../../widgets/page.js";
import { pagedRegion } from "../../widgets/paging.js";
import { name, when } from "../../widgets/text.js";
import { replay } from "./replay.js";

const TABS = [
  { value: "", label: "Replay" },
  { value: "memories", label: "Memories" },
  { value: "unused", label: "Never retrieved" },
];

/** @param {import("../../route.js").Route} route */
export function sessionsView({ namespace, params }) {
  let session = params.get("session") ?? "";
  let tab = TABS.find(({ value }) => value === params.get("tab"))?.value ?? "";
  /** @type {Map<string, HTMLElement> | undefined} The list's page, once it has loaded. */
  let listed;
  const unlisted = h("div");
  const detail = h("div", "session-detail");

  // Drawn in place, so that the list keeps its page and its scroll.
  function show() {
    const body = h("div", "session-body", tabContent(namespace, session, tab));
    const tabs = segmented("Show", TABS, tab, (chosen) => {
      tab = chosen;
      remember({ tab }, { step: true });
      show();
    });
    const title = h("h2", {}, session ? name(session) : "All activity");
    fill(detail, h("header", {}, title, tabs), body);
  }

  /** @param {string} id */
  function open(id) {
    session = id;
    remember({ session }, { step: true });
    markOpen();
    show();
  }

  /** Gives the open session an entry of its own, if the list's page has none. */
  function markOpen() {
    everything.ariaCurrent = session ? null : "true";
    for (const [id, link] of listed ?? []) link.ariaCurrent = id === session ? "true" : null;
    const isUnlisted = session && listed && !listed.has(session);
    fill(unlisted, isUnlisted && choice(session, name(session)));
  }

  function revealOpen() {
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * @param {string} id
   * @param {Child[]} children
   */
  function choice(id, ...children) {
    const onclick = (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      open(id);
    };
    const href = linkTo("sessions", { session: id });
    const current = id === session && "true";
    return h(
      "a",
      { href, "aria-current": current, "data-key": `session:${id}`, onclick },
      children,
    );
  }

  const sessions = pagedRegion(async (page_token, signal) => {
    const reply = await call("list_sessions", { namespace, page_size: 50, page_token }, signal);
    if (!listed) requestAnimationFrame(revealOpen);
    listed = new Map(reply.sessions.map((each) => [each.id, choice(each.id, sessionLabel(each))]));
    markOpen();
    const links = [...listed.values()];
    const content = links.length ? links : h("p", "none", "No memory names a session yet.");
    return { content, size: links.length, total: reply.total_size, next: reply.next_page_token };
  });
  const idInput = textInput("", {
    "aria-label": "Open a session by its id",
    placeholder: "Open a session by its id",
    enterkeyhint: "go",
    required: true,
  });
  const openTyped = () => {
    open(idInput.value);
    idInput.value = "";
    revealOpen();
  };
  const everything = choice("", h("span", "with-icon", icon("jobs"), "All activity"));
  const list = h(
    "nav",
    { class: "session-list", "aria-label": "Sessions" },
    form({}, openTyped, idInput, sessionSuggestions(idInput, namespace)),
    everything,
    unlisted,
    sessions.element,
  );
  show();
  const about = "What was stored, passed over and retrieved, step by step";
  return page({ title: "Sessions", about, fills: true }, h("div", "sessions", list, detail));
}

/** @param {Api.Session} session */
function sessionLabel({ id, turn_count, memory_count, end_time }) {
  const size = [turn_count > 0 && count(turn_count, "turn"), memoryCount(memory_count)];
  return [
    h("span", "spread", name(id), when(end_time)),
    h("span", "details", size.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {string} namespace
 * @param {string} session
 * @param {string} tab
 */
function tabContent(namespace, session, tab) {
  const filter = { ...IN_ANY_STATE, session_id: session };
  const memories = () =>
    memoryListing(
      () => ({ namespace, filter }),
      () => emptyState("memories", "No memories", "There are none here, in any state."),
    ).element;
  if (tab === "") return replay(namespace, session, memories);
  if (tab === "memories") return memories();
  return memoryListing(
    () => ({ namespace, filter, never_retrieved: true }),
    () =>
      emptyState("check", "Nothing lies unused", "No memory here has gone without a retrieval."),
  ).element;
}
