// The relations and memories of one entity.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { memoryListing } from "../../memory/listing.js";
import { claimLine, memoryLink, rowList } from "../../memory/rows.js";
import { go } from "../../route.js";
import { iconButton } from "../../widgets/controls.js";
import { warnings } from "../../widgets/notices.js";
import { section } from "../../widgets/page.js";
import { inParts } from "../../widgets/paging.js";
import { region } from "../../widgets/region.js";
import { name } from "../../widgets/text.js";

// The longest name that a filter takes. A claim's value may be longer.
const MAX_NAME_BYTES = 256;

/**
 * @param {string} namespace
 * @param {string} entity
 * @param {() => void} close
 */
export function inspector(namespace, entity, close) {
  const relations = region(async (signal) => {
    const reply = await call("explore", { namespace, entities: [entity], hops: 1 }, signal);
    const aliases = reply.entities.at(0)?.aliases ?? [];
    const rows = inParts(
      reply.relations,
      ({ claim, memory_id }) => memoryLink(memory_id, "relation", claim && claimLine(claim)),
      12,
    );
    return [
      warnings(reply.warnings),
      section("Also known as", aliases.length > 0 && h("div", "chips", aliases.map(name))),
      section("Relations", rows.length > 0 && rowList(rows)),
    ];
  });
  const request = { namespace, filter: { entities_all: [entity] }, newest_first: true };
  const none = () => h("p", "muted", "No memory lists it among its entities.");
  const isNameable = new TextEncoder().encode(entity).length <= MAX_NAME_BYTES;
  return h(
    "section",
    { class: "inspector", "aria-label": "Entity" },
    h(
      "header",
      {},
      h("h2", {}, name(entity)),
      h("button", { class: "button", onclick: () => go({ start: entity }) }, "Start here"),
      iconButton("close", "Close the entity", close, { class: "button square bare" }),
    ),
    relations.element,
    isNameable && section("Memories that name it", memoryListing(() => request, none).element),
  );
}
