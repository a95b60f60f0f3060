// Lists the preferences and solutions that disagree.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { count, number } from "../../format.js";
import { conflictCard } from "../../memory/conflict-card.js";
import { conflictsOf, distinct } from "../../memory/relatives.js";
import { emptyState } from "../../widgets/notices.js";
import { page } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";

// Each memory costs a search, so a large namespace is checked a part at a time.
const AT_A_TIME = 200;
const FILTER = { kinds: ["KIND_PREFERENCE", "KIND_EXPERIENCE"] };

/** @param {import("../../route.js").Route} route */
export function conflictsView({ namespace }) {
  let wanted = AT_A_TIME;
  const checkMore = () => {
    wanted += AT_A_TIME;
    reload();
  };
  const { element, reload } = region(async (signal) => {
    const { conflicts, checked, total } = await scan(namespace, wanted, signal);
    const extent =
      checked < total ? `the latest ${number(checked)} of ${number(total)}` : number(total);
    const among = `among ${extent} preferences and experiences`;
    const more =
      checked < total && h("button", { class: "button", onclick: checkMore }, "Check more");
    if (conflicts.length === 0) {
      const finding = total
        ? `None disagree, ${among}.`
        : "There are no preferences or experiences yet.";
      return emptyState("check", "No conflicts", finding, more);
    }
    const advice =
      "Agents get every side, with a notice. To settle one, archive the side that is wrong.";
    const finding = `${count(conflicts.length, "conflict")} ${among}. ${advice}`;
    return h("div", "column", h("p", "muted", finding), conflicts.map(conflictCard), more);
  });
  return page({ title: "Conflicts", about: "Preferences and solutions that disagree" }, element);
}

/**
 * @param {string} namespace
 * @param {number} wanted
 * @param {AbortSignal} signal
 */
async function scan(namespace, wanted, signal) {
  const request = { namespace, filter: FILTER, newest_first: true, page_size: 50, page_token: "" };
  const found = [];
  let [checked, total] = [0, 0];
  do {
    const { memories, next_page_token, total_size } = await call("list", request, signal);
    found.push(...(await conflictsOf(namespace, memories, signal)));
    checked += memories.length;
    total = next_page_token ? total_size : checked;
    request.page_token = next_page_token;
  } while (request.page_token && checked < wanted);
  return { conflicts: distinct(found), checked, total };
}
