// Edits a memory. Only what was changed is sent, and only over the version that was seen.

import { call, failedWith } from "../api.js";
import { fill, h } from "../dom.js";
import { actionDialog } from "../widgets/dialogs.js";
import { notice, toast } from "../widgets/notices.js";
import { reloadAll } from "../widgets/region.js";
import { badge } from "../widgets/text.js";
import { EDITABLE, updateOf } from "./editable.js";
import { changeList } from "./history.js";
import { inputFor } from "./inputs.js";

/** @typedef {import("./editable.js").Editable} Editable */

const CLAIM_KINDS = ["KIND_FACT", "KIND_PREFERENCE", "KIND_PATTERN"];

/**
 * @param {string} namespace
 * @param {Api.Memory} memory
 */
export function openEditor(namespace, memory) {
  const entries = EDITABLE.filter((editable) => applies(editable, memory)).map((editable) => {
    const input = inputFor(editable, memory);
    // Read back, since a control may respell what it is given, such as a time.
    return { editable, input, stored: input.read() };
  });
  const changed = () =>
    entries.filter(({ input, stored }) => JSON.stringify(input.read()) !== JSON.stringify(stored));
  const changedPaths = () => changed().map(({ editable }) => editable.path);
  /** @param {string} part */
  const isFilled = (part) =>
    entries.some(({ editable, input }) => editable.path.startsWith(part) && input.read().length);
  const disagreement = h("div", { role: "status" });
  const theirs = h("div", "their-change");
  let [before, seen] = [memory, memory];

  async function save() {
    if (changed().length === 0) return;
    const update = updateOf(changed().map(({ editable, input }) => [editable, input.read()]));
    if (update.memory.claim && !isFilled("claim")) {
      update.memory.claim = undefined;
      update.update_mask = [
        ...update.update_mask.filter((it) => !it.startsWith("claim.")),
        "claim",
      ];
    }
    try {
      const reply = await call("update", {
        namespace,
        memory: { ...update.memory, id: memory.id },
        update_mask: update.update_mask,
        expected_version: seen.version,
      });
      toast(`Saved as version ${reply.memory?.version}.`);
      for (const warning of reply.warnings) toast(warning, "warning");
      reloadAll();
    } catch (error) {
      if (!failedWith(error, "VERSION_CONFLICT")) throw error;
      return catchUp();
    }
  }

  /** Shows the other change. It is kept, but for the fields that were also typed in here. */
  async function catchUp() {
    const latest = (await call("get", { namespace, id: memory.id })).memory ?? seen;
    [before, seen] = [seen, latest];
    const typed = changed();
    for (const entry of entries) {
      const input = inputFor(entry.editable, seen);
      entry.stored = input.read();
      if (typed.includes(entry)) continue;
      entry.input.element.replaceWith(input.element);
      entry.input = input;
    }
    advise();
    reloadAll();
    return notice("error", [
      h("p", {}, h("strong", {}, `Not saved: it changed to version ${seen.version} meanwhile.`)),
      h("p", {}, "What you typed is still here. Saving again does this to the other change:"),
      theirs,
    ]);
  }

  /** Says what a save would do, with what is typed now. */
  function advise() {
    const paths = changedPaths();
    const advice = isFilled("text")
      ? oneSided(paths, ["claim", "experience"].filter(isFilled))
      : "";
    // A screen reader would say it again at each key.
    if (advice !== disagreement.textContent) {
      fill(disagreement, advice && notice("warning", advice));
      // The note takes room from the fields, and may have hidden the one being typed in.
      document.activeElement?.scrollIntoView({ block: "nearest" });
    }
    const fate = (/** @type {string} */ path) =>
      paths.includes(path) ? badge("Overwritten by yours", "red") : badge("Kept", "green");
    if (before !== seen) fill(theirs, changeList(before, seen, fate));
  }

  const fields = entries.map(({ input }) => input.element);
  const remark = "The earlier version is kept. Rewording it withdraws what Reflect made from it.";
  actionDialog({
    title: "Edit memory",
    body: h("div", { class: "editor", oninput: advise }, fields),
    remarks: [disagreement, h("p", "muted", remark)],
    verb: "Save",
    act: save,
    variant: "wide",
    hasChanges: () => changed().length > 0,
  });
}

/**
 * A word for when the text and a part that says the same are not changed together.
 * @param {string[]} paths Of what was changed.
 * @param {string[]} parts
 */
function oneSided(paths, parts) {
  const isReworded = paths.includes("text");
  const part = parts.find((it) => paths.some((path) => path.startsWith(it)) !== isReworded);
  if (!part) return "";
  const [edited, left] = isReworded ? ["text", part] : [part, "text"];
  const fate = left === "experience" ? "" : ` unless the server made it from the ${edited}`;
  return `You changed the ${edited} but not the ${left}, which stays as it is${fate}. Check that they agree.`;
}

/**
 * @param {Editable} editable
 * @param {Api.Memory} memory
 */
function applies({ path }, { kind, claim, experience }) {
  if (path.startsWith("claim.")) return Boolean(claim) || CLAIM_KINDS.includes(kind);
  if (path.startsWith("experience.")) return Boolean(experience) || kind === "KIND_EXPERIENCE";
  return true;
}
