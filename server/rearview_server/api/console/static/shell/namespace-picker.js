// Finds a namespace among thousands, by the start of its name.

import { call } from "../api.js";
import { h } from "../dom.js";
import { memoryCount } from "../format.js";
import { currentRoute, linkTo } from "../route.js";
import { TYPING_PAUSE } from "../widgets/controls.js";
import { openDialog } from "../widgets/dialogs.js";
import { icon } from "../widgets/icons.js";
import { pagedRegion } from "../widgets/paging.js";
import { name } from "../widgets/text.js";

addEventListener("keydown", (event) => {
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) pickNamespace();
  }
});

export function pickNamespace() {
  const prefix = h("input", {
    type: "text",
    "aria-label": "Start of a namespace's name",
    placeholder: "Find a namespace by the start of its name",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => pages.restart(TYPING_PAUSE),
  });
  const pages = pagedRegion(async (page_token, signal) => {
    const request = { prefix: prefix.value, page_size: 50, page_token };
    const { namespaces, next_page_token } = await call("list_namespaces", request, signal);
    const content = namespaces.length
      ? h("div", "options", namespaces.map(option))
      : h("p", "none", prefix.value ? "No name starts like that." : "There are no namespaces yet.");
    return { content, size: namespaces.length, next: next_page_token };
  });
  const dialog = openDialog(
    { class: "picker", "aria-label": "Namespaces", closedby: "any", onkeydown: steer },
    h("div", "picker-search", icon("search"), prefix, h("kbd", {}, "Esc")),
    pages.element,
  );

  /** @param {Api.Namespace} namespace */
  function option(namespace) {
    const route = currentRoute();
    const isCurrent = namespace.name === route.namespace;
    return h(
      "a",
      {
        href: linkTo(route.view, { ns: namespace.name }),
        "aria-current": isCurrent && "true",
        onclick: () => dialog.close(),
      },
      icon(isCurrent ? "check" : "memories"),
      name(namespace.name),
      h("span", "muted", memoryCount(namespace.memory_count)),
    );
  }

  /** @param {KeyboardEvent} event */
  async function steer(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && event.target === prefix) {
      await pages.restart();
      dialog.querySelector("a")?.click();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      const stops = [prefix, ...dialog.querySelectorAll("a")];
      const at = stops.findIndex((stop) => stop.matches(":focus"));
      stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    }
  }
}
