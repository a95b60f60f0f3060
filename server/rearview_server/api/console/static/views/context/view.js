// The context that an agent would get.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { conflictCard } from "../../memory/conflict-card.js";
import { draftsOf, numberParam, remember } from "../../route.js";

import {
  form,
  inlineField,
  sessionSuggestions,
  TYPING_PAUSE,
  textInput,
} from "../../widgets/controls.js";
import { icon } from "../../widgets/icons.js";
import { emptyState, warnings } from "../../widgets/notices.js";
import { page, section } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";
import { budgetUse } from "./budget.js";
import { prompt } from "./prompt.js";

const BUDGET = { fallback: 4000, min: 1, max: 500_000 };
// The slider moves by ratio, since small budgets are where the choices are made.
const SLIDER = { min: Math.log2(50), max: Math.log2(32_000), step: "any" };

/** @param {import("../../route.js").Route} route */
export function contextView({ namespace, params }) {
  const session = textInput(params.get("session") ?? "", { placeholder: "None" });
  const query = textInput(params.get("q") ?? "", {
    "aria-label": "Query",
    placeholder: "What to recall for. Empty means the session's last user turn",
  });
  const value = Math.round(numberParam(params, "budget", BUDGET));
  const budget = h("input", { type: "number", min: BUDGET.min, max: BUDGET.max, value });
  const slider = h("input", {
    type: "range",
    class: "slider",
    ...SLIDER,
    "aria-label": "Scale the budget",
  });
  const state = () => ({ session: session.value, q: query.value, budget: budget.value });
  const drafts = draftsOf(state);
  let isBlank = !["session", "q", "budget"].some((name) => params.has(name));

  function placeSlider() {
    slider.valueAsNumber = Math.log2(Math.max(1, budget.valueAsNumber || BUDGET.fallback));
    const share = (slider.valueAsNumber - SLIDER.min) / (SLIDER.max - SLIDER.min);
    slider.style.setProperty("--share", String(share));
  }

  const oninput = (/** @type {InputEvent} */ event) => {
    if (event.target === slider)
      budget.valueAsNumber = Math.round(2 ** slider.valueAsNumber / 10) * 10;
    placeSlider();
    isBlank = false;
    if (!event.isComposing) result.reload(TYPING_PAUSE);
  };
  const submit = () => {
    drafts.submit();
    result.reload();
  };

  const result = region(async (signal) => {
    if (isBlank) {
      const { sessions } = await call("list_sessions", { namespace, page_size: 1 }, signal);
      if (!session.isConnected) return null;
      session.value = sessions.at(0)?.id ?? "";
      isBlank = false;
      remember(state());
    }
    drafts.note();
    const max_tokens = Math.round(budget.valueAsNumber) || BUDGET.fallback;
    const request = { namespace, session_id: session.value, query: query.value, max_tokens };
    return outcome(namespace, await call("build_context", request, signal));
  });

  placeSlider();
  const controls = form(
    { class: "card console-form", oninput, oncompositionend: oninput },
    submit,
    h("div", "query-bar", icon("context"), query, h("button", "button primary", "Build")),
    h(
      "div",
      "toolbar",
      inlineField("Session", session),
      sessionSuggestions(session, namespace),
      h("div", "toolbar-end budget-controls", slider, inlineField("Budget", budget)),
    ),
  );
  const about = "What an agent would get in its prompt, within a budget of tokens";
  return page({ title: "Context", about }, controls, result.element);
}

/**
 * @param {string} namespace
 * @param {Api.Reply<"build_context">} context
 */
function outcome(namespace, context) {
  if (context.sections.length === 0) {
    const hint = "Name a session or type a query. Core memory would show here without either.";
    return [warnings(context.warnings), emptyState("context", "The context is empty", hint)];
  }
  const left = [
    section("Token use", budgetUse(namespace, context)),
    warnings(context.warnings),
    section("Conflicts", context.conflicts.map(conflictCard)),
  ];
  const text = section("The exact text", prompt(context));
  return h("div", "split even", h("div", "column", left), text);
}
