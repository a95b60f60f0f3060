// Edits a memory. Only what was changed is sent, and only over the version that was seen.

import { call, failedWith } from "../api.js";
import { h } from "../dom.js";
import { label } from "../format.js";
import { field, select, textInput } from "../widgets/controls.js";
import { actionDialog } from "../widgets/dialogs.js";
import { notice, toast } from "../widgets/notices.js";
import { reloadAll } from "../widgets/region.js";
import { EDITABLE, textOf, updateOf } from "./editable.js";
import { changeList } from "./history.js";

/** @typedef {import("./editable.js").Editable} Editable */

const CLAIM_KINDS = ["KIND_FACT", "KIND_PREFERENCE", "KIND_PATTERN"];
const HUGE_WORD = 100_000;
const HINTS = new Map([
  ["lines", "One on each line"],
  ["json", '{"key": "value"}'],
]);

/**
 * @param {string} namespace
 * @param {Api.Memory} memory
 */
export function openEditor(namespace, memory) {
  const entries = EDITABLE.filter((editable) => applies(editable, memory)).map((editable) => {
    const control = controlFor(editable, textOf(memory, editable));
    control.name = editable.path;
    // Read back, since a control may alter what it is given, such as its line endings.
    return { editable, control, initial: control.value };
  });
  const changed = () => entries.filter(({ control, initial }) => control.value !== initial);
  let seen = memory;

  async function save() {
    if (changed().length === 0) return;
    const update = updateOf(changed().map(({ editable, control }) => [editable, control.value]));
    const claim = entries.filter(({ editable }) => editable.path.startsWith("claim."));
    if (update.memory.claim && claim.every(({ control }) => !control.value)) {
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
    const before = seen;
    seen = (await call("get", { namespace, id: memory.id })).memory ?? seen;
    for (const entry of entries.filter(({ control, initial }) => control.value === initial)) {
      entry.control.value = textOf(seen, entry.editable);
      entry.initial = entry.control.value;
    }
    reloadAll();
    return notice("error", [
      h("p", {}, h("strong", {}, `Not saved: it changed to version ${seen.version} meanwhile.`)),
      h("p", {}, "What you typed is still here. Save again to put it over this change:"),
      changeList(before, seen),
    ]);
  }

  const fields = entries.map(({ editable, control }) => field(editable.title, control));
  const remark = "The earlier version is kept. Rewording it withdraws what Reflect made from it.";
  const dialog = actionDialog({
    title: "Edit memory",
    body: [h("div", "editor", fields), h("p", "muted", remark)],
    verb: "Save",
    act: save,
    variant: "wide",
  });
  // Escape also ends an input method's composition, and must not take the typing with it.
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && changed().length > 0) event.preventDefault();
  });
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

/**
 * @param {Editable} editable
 * @param {string} text
 */
function controlFor({ form }, text) {
  if (Array.isArray(form)) {
    return select(
      form.map((value) => [value, label(value)]),
      text,
    );
  }
  if (form === "line") return textInput(text);
  if (form === "share")
    return h("input", { type: "number", min: 0, max: 1, step: "any", value: text });
  if (form === "time") return h("input", { type: "datetime-local", step: 1, value: text });
  // A browser takes seconds to wrap a huge word.
  const wrap = text.split(/[^!-~]+/).some((word) => word.length > HUGE_WORD) && "off";
  const props = {
    class: form,
    wrap,
    dir: "auto",
    spellcheck: "false",
    placeholder: HINTS.get(form),
  };
  return Object.assign(h("textarea", { ...props, rows: form === "prose" ? 4 : 3 }), {
    value: text,
  });
}
