import { call } from "../api.js";

import { messageOf, warnings } from "../widgets/notices.js";
import { pagedRegion } from "../widgets/paging.js";
import { conflictBadge } from "./conflict-card.js";
import { conflictsOf } from "./relatives.js";
import { memoryRow, rowList } from "./rows.js";

/**
 * The pages of a List, with a badge on each memory that has a rival.
 * @param {() => Api.Request<"list"> & {namespace: string}} readRequest
 * @param {() => Child} whenEmpty
 */
export function memoryListing(readRequest, whenEmpty) {
  return pagedRegion(async (page_token, signal) => {
    const request = readRequest();
    const page = await call("list", { ...request, page_size: 50, page_token }, signal);
    /** @type {string[]} */
    const troubles = [];
    const conflicts = await conflictsOf(request.namespace, page.memories, signal).catch((error) => {
      troubles.push(`Conflicts could not be checked: ${messageOf(error)}`);
      return [];
    });

    const rows = page.memories.map((memory) => memoryRow(memory, conflictBadge(memory, conflicts)));
    return {
      content: rows.length ? [warnings(troubles), rowList(rows)] : whenEmpty(),
      size: rows.length,
      total: page.total_size,
      next: page.next_page_token,
    };
  });
}
