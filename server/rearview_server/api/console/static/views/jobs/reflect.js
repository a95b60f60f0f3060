import { call } from "../../api.js";
import { h } from "../../dom.js";
import { go } from "../../route.js";
import { field, sessionSuggestions, textInput } from "../../widgets/controls.js";
import { actionDialog } from "../../widgets/dialogs.js";
import { toast } from "../../widgets/notices.js";

/**
 * Starts a Reflect job, and shows it.
 * @param {string} namespace
 */
export function askToReflect(namespace) {
  const session = textInput("", { placeholder: "Every session" });
  const force = h("input", { type: "checkbox" });
  const act = async () => {
    const request = { namespace, session_id: session.value, force: force.checked };
    const { job } = await call("reflect", request);
    toast("The job has started.");
    go({ state: "", job: job?.id ?? "" });
  };
  const body = [
    h(
      "p",
      "muted",
      "It reads the turns that are new or changed. If the server has an LLM, it spends tokens.",
    ),
    field("Session", session),
    sessionSuggestions(session, namespace),
    h("label", "check", force, "Read every turn again, and keep any experience"),
  ];
  actionDialog({ title: "Reflect", body, verb: "Start", act });
}
