// Tries a search, and shows why each hit scored as it did.

import { bodyOf, call, urlOf } from "../../api.js";
import { h } from "../../dom.js";
import { count, dateRange } from "../../format.js";
import { conflictCard } from "../../memory/conflict-card.js";
import { draftsOf } from "../../route.js";
import { codeBlock, curl } from "../../widgets/code.js";
import { TYPING_PAUSE } from "../../widgets/controls.js";
import { emptyState, notice, warnings } from "../../widgets/notices.js";
import { page, section } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";
import { searchControls } from "./controls.js";
import { hitList } from "./hits.js";

/** @param {import("../../route.js").Route} route */
export function searchView({ namespace, params }) {
  const controls = searchControls(params, (isSubmitted) => {
    if (isSubmitted) drafts.submit();
    results.reload(isSubmitted ? 0 : TYPING_PAUSE);
  });
  const drafts = draftsOf(controls.params);
  const results = region(async (signal) => {
    drafts.note();
    const asked = controls.request();
    if (!asked) {
      const hint =
        "Type a query, and give at least one sub-query some weight if you use them. Searching here counts as no use, and leaves no trace.";
      return emptyState("search", "See what an agent would find", hint);
    }
    const request = { namespace, ...asked, explain: true };
    const reply = await call("search", request, signal);
    const conflicts = section("Conflicts", reply.conflicts.map(conflictCard));
    const aside = h("div", "column", conflicts, requestColumn(bodyOf("search", request)));
    return h("div", "split", findings(reply), aside);
  });
  const about = "Try a query, and see why each hit ranks where it does";
  return page({ title: "Search", about }, controls.element, results.element);
}

/** @param {Api.Reply<"search">} reply */
function findings({ hits, conflicts, query_dates, truncated, warnings: troubles }) {
  const dates = query_dates.map(dateRange);
  const title = [count(hits.length, "hit"), dates.length > 0 && `, for ${dates.join(" and ")}`];
  return h(
    "div",
    "column",
    warnings(troubles),
    truncated && notice("info", "Some hits were left out, to keep the reply within its size."),
    hits.length > 0
      ? section(h("span", { role: "status" }, title), hitList(hits, conflicts))
      : emptyState("search", "No hits", "No current memory matches this query."),
  );
}

/** @param {object} body */
function requestColumn(body) {
  const blocks = [
    codeBlock("JSON", JSON.stringify(body, null, 2)),
    codeBlock("curl", curl(urlOf("search"), body)),
    h("p", "muted", "An agent leaves out peek, so that its hits count as used."),
  ];
  return section("Request", h("div", "column request", blocks));
}
