// The sessions of a namespace, and what was done in each.

import { call } from "../../api.js";
import { fill, h } from "../../dom.js";
import { count, memoryCount } from "../../format.js";
import { IN_ANY_STATE } from "../../memory/layers.js";
import { memoryListing } from "../../memory/listing.js";
import { linkTo, remember } from "../../route.js";
import { segmented } from "../../widgets/controls.js";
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

  /**
   * @param {string} id
   * @param {Child[]} children
   */
  function choice(id, ...children) {
    const onclick = (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      for (const other of list.querySelectorAll("a")) other.ariaCurrent = null;
      link.ariaCurrent = "true";
      session = id;
      remember({ session }, { step: true });
      show();
    };
    const href = linkTo("sessions", { session: id });
    const link = h("a", { href, "aria-current": id === session && "true", onclick }, children);
    return link;
  }

  const sessions = pagedRegion(async (page_token, signal) => {
    const reply = await call("list_sessions", { namespace, page_size: 50, page_token }, signal);
    const links = reply.sessions.map((each) => choice(each.id, sessionLabel(each)));
    const content = links.length ? links : h("p", "none", "No memory names a session yet.");
    return { content, size: links.length, total: reply.total_size, next: reply.next_page_token };
  });
  const list = h(
    "nav",
    { class: "session-list", "aria-label": "Sessions" },
    choice("", h("span", "with-icon", icon("jobs"), "All activity")),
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
    memoryListing({ namespace, filter }, () =>
      emptyState("memories", "No memories", "There are none here, in any state."),
    );
  if (tab === "") return replay(namespace, session, memories);
  if (tab === "memories") return memories();
  return memoryListing({ namespace, filter, never_retrieved: true }, () =>
    emptyState("check", "Nothing lies unused", "No memory here has gone without a retrieval."),
  );
}
