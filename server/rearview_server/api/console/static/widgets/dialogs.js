import { fill, h } from "../dom.js";
import { form } from "./controls.js";
import { messageOf, notice } from "./notices.js";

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
 * @param {string} parts.verb The label of its button.
 * @param {() => Promise<Child | void>} parts.act What it returns is shown, and keeps it open.
 * @param {"danger" | "wide"} [parts.variant]
 */
export function actionDialog({ title, body, verb, act, variant }) {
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
    const objection = await act().catch((error) => notice("error", messageOf(error)));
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
      h("footer", {}, cancel, confirm),
    ),
  );
  return dialog;
}
