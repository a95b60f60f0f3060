// What can be done to a memory.

import { call } from "../api.js";
import { h } from "../dom.js";
import { memoryCount } from "../format.js";
import { go } from "../route.js";
import { actionDialog } from "../widgets/dialogs.js";
import { icon } from "../widgets/icons.js";
import { messageOf, toast } from "../widgets/notices.js";
import { reloadAll } from "../widgets/region.js";
import { excerpt } from "../widgets/text.js";
import { openEditor } from "./editor.js";

/**
 * @param {string} namespace
 * @param {Api.Memory} memory
 */
export function actions(namespace, memory) {
  const { id, pinned } = memory;
  const quotation = () => h("blockquote", {}, excerpt(memory.text));

  /**
   * @param {{pinned: boolean} | {state: string}} change
   * @param {string} done
   */
  async function set(change, done) {
    const request = { namespace, memory: { id, ...change }, update_mask: Object.keys(change) };
    const { warnings } = await call("update", request);
    toast(done);
    for (const warning of warnings) toast(warning, "warning");
    reloadAll();
  }

  function archive() {
    const act = () => set({ state: "STATE_ARCHIVED" }, "Archived.");
    // Restoring a source does not bring back what was made from it, so that needs a word first.
    if (!["KIND_TURN", "KIND_NOTE", "KIND_SUMMARY"].includes(memory.kind)) return act();
    const effect =
      "Search will no longer return it, and what Reflect made from it is withdrawn. You can restore it, but what was withdrawn stays gone until the next Reflect.";
    const body = [quotation(), h("p", {}, effect)];
    actionDialog({ title: "Archive this memory?", body, verb: "Archive", act });
  }

  function remove() {
    const effect =
      "It goes for good, with its history. Memories that Reflect derived from it go too, but for facts and preferences that other sources also state.";
    const act = async () => {
      const derived = (await call("delete", { namespace, ids: [id] })).derived_deleted_count;
      toast(derived ? `Deleted, with ${memoryCount(derived)} derived from it.` : "Deleted.");
      go({ memory: "" });
      reloadAll();
    };
    const body = [quotation(), h("p", {}, effect)];
    actionDialog({ title: "Delete this memory?", body, verb: "Delete", act, variant: "danger" });
  }

  return h(
    "div",
    "actions",
    button("edit", "Edit", () => openEditor(namespace, memory)),
    pinned
      ? button("pin", "Unpin", () => set({ pinned: false }, "Unpinned."))
      : button("pin", "Pin", () => set({ pinned: true }, "Pinned. It will not fade.")),
    // A superseded fact gets neither, as it would stay superseded.
    memory.state === "STATE_ARCHIVED" &&
      button("archive", "Restore", () => set({ state: "STATE_ACTIVE" }, "Restored.")),
    memory.state === "STATE_ACTIVE" && button("archive", "Archive", archive),
    button("trash", "Delete", remove),
  );
}

/**
 * @param {import("../widgets/icons.js").Icon} picture
 * @param {string} title
 * @param {() => Promise<void> | void} act
 */
function button(picture, title, act) {
  const onclick = () => act()?.catch((error) => toast(messageOf(error), "error"));
  return h("button", { class: "button", "data-key": picture, onclick }, icon(picture), title);
}
