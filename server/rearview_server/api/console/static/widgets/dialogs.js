import { fill, h } from "../dom.js";
import { form } from "./controls.js";
import { messageOf, notice, toast } from "./notices.js";

/** @type {WeakMap<HTMLDialogElement, () => boolean>} */
const changeChecks = new WeakMap();
const openDialogs = () => [...document.querySelectorAll("dialog")].filter(({ open }) => open);
const holdsChanges = (/** @type {HTMLDialogElement} */ dialog) => changeChecks.get(dialog)?.();

// A dialog is about the page that it was opened on. Only typing is worth keeping beyond it.
addEventListener("hashchange", () => {
  for (const dialog of openDialogs()) if (!holdsChanges(dialog)) dialog.close();
});
addEventListener("beforeunload", (event) => {
  if (openDialogs().some(holdsChanges)) event.preventDefault();
});
// Escape also ends an input method's composition, and must not take the typing with it.
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && openDialogs().some(holdsChanges)) event.preventDefault();
});

/**
 * A modal dialog, which is removed when it closes.
 * @param {Record<string, unknown>} props
 * @param {Child[]} children
 */
export function openDialog(props, ...children) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { ...props, onclose: () => dialog.remove() }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A dialog that does one thing. If that fails, it stays open with all that was typed.
 * @param {object} parts
 * @param {string} parts.title
 * @param {Child} parts.body
 * @param {Child} [parts.remarks] Stay in sight, however the body is scrolled.
 * @param {string} parts.verb The label of its button.
 * @param {() => Promise<Child | void>} parts.act What it returns is shown, and keeps it open.
 * @param {"danger" | "wide"} [parts.variant]
 * @param {() => boolean} [parts.hasChanges] While it has, only its buttons close it.
 */
export function actionDialog({ title, body, remarks, verb, act, variant, hasChanges }) {
  const outcome = h("div", "dialog-outcome");
  const confirm = h("button", `button ${variant === "danger" ? "danger" : "primary"}`, verb);
  const cancel = h(
    "button",
    {
      class: "button",
      type: "button",
      autofocus: variant === "danger",
      onclick: () => dialog.close(),
    },
    "Cancel",
  );
  const submit = async () => {
    confirm.disabled = true;
    const objection = await act().catch((error) => {
      if (!dialog.open) toast(messageOf(error), "error");
      return notice("error", messageOf(error));
    });
    confirm.disabled = false;
    if (!objection) return dialog.close();
    fill(outcome, objection);
    confirm.focus();
  };
  const dialog = openDialog(
    { class: variant, "aria-label": title },
    form(
      {},
      submit,
      h("h2", {}, title),
      h("div", "dialog-body", body),
      outcome,
      remarks && h("div", "dialog-remarks", remarks),
      h("footer", {}, cancel, confirm),
    ),
  );
  if (hasChanges) changeChecks.set(dialog, hasChanges);
  return dialog;
}
