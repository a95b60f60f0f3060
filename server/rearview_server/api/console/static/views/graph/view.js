// The graph that claims form.

import { call } from "../../api.js";
import { fill, h } from "../../dom.js";
import { count } from "../../format.js";
import { go, numberParam, remember } from "../../route.js";
import { inlineField, select, textInput } from "../../widgets/controls.js";
import { emptyState } from "../../widgets/notices.js";
import { page } from "../../widgets/page.js";
import { region } from "../../widgets/region.js";
import { camera } from "./camera.js";
import { drawGraph } from "./drawing.js";
import { inspector } from "./inspector.js";
import { graphOf } from "./model.js";

const MOST_ENTITIES = 100;

/** @param {import("../../route.js").Route} route */
export function graphView({ namespace, params }) {
  let start = params.get("start") ?? "";
  const hops = Math.round(numberParam(params, "hops", { fallback: 2, min: 1, max: 4 }));
  let chosen = params.get("entity") ?? "";
  let highlight = (/** @type {string} */ _name) => {};
  const aside = h("div", "graph-aside");
  const extent = h("span", { class: "toolbar-end muted", role: "status" });

  function showChosen() {
    highlight(chosen);
    fill(aside, chosen && inspector(namespace, chosen, () => choose("")));
  }

  /** @param {string} name */
  function choose(name) {
    chosen = name === chosen ? "" : name;
    remember({ entity: chosen }, { step: true });
    showChosen();
  }

  const picture = region(async (signal) => {
    const request = { namespace, limit: MOST_ENTITIES, ...(start && { entities: [start], hops }) };
    const reply = await call("explore", request, signal);
    const graph = graphOf(reply);
    fill(
      extent,
      `${count(graph.nodes.length, "entity", "entities")}, ${count(reply.relations.length, "relation")}`,
      reply.truncated && ". There are more: start from an entity to see another part.",
    );
    if (graph.nodes.length === 0) {
      const hint =
        "Each claim is an edge. Reflect makes claims from turns and notes, or you can write them.";
      return emptyState("graph", "No entities to draw", reply.warnings.join(" ") || hint);
    }
    const drawing = drawGraph(graph, choose);
    highlight = drawing.highlight;
    highlight(chosen);
    return camera(drawing.scene, drawing.boxes);
  });

  const startInput = textInput(start, {
    placeholder: "The most connected",
    "data-key": "start",
    // In place: drawing anew on leaving the input would swallow that click.
    onchange: () => {
      [start, chosen] = [startInput.value, ""];
      remember({ start, entity: "" }, { step: true });
      hopsInput.disabled = !start;
      showChosen();
      picture.reload();
    },
  });
  const hopsInput = select(
    ["1", "2", "3", "4"].map((each) => [each, each]),
    String(hops),
    { disabled: !start, "data-key": "hops", onchange: () => go({ hops: hopsInput.value }) },
  );
  showChosen();
  return page(
    {
      title: "Entity graph",
      about: "Each current claim is an edge from its subject to its value",
      fills: true,
    },
    h(
      "div",
      "toolbar graph-toolbar",
      inlineField("Start", startInput),
      inlineField("Hops", hopsInput),
      extent,
    ),
    h("div", "graph", picture.element, aside),
  );
}
