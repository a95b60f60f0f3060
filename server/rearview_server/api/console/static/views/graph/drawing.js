// Draws the graph as SVG.

import { h, svg } from "../../dom.js";
import { clip } from "../../format.js";
import { placeLabel } from "./clutter.js";
import { layOut } from "./layout.js";
import { keyOf } from "./model.js";

/** @typedef {import("./layout.js").Box} Box */

const NODE = { height: 28, padding: 12, widestLabel: 150, font: "500 13px" };
const EDGE = { height: 14, widestLabel: 110, font: "11px" };
const ruler = /** @type {CanvasRenderingContext2D} */ (h("canvas").getContext("2d"));

/**
 * @param {import("./model.js").Graph} graph
 * @param {(name: string) => void} choose
 */
export function drawGraph({ nodes, edges }, choose) {
  const labels = nodes.map(({ name }) => fitted(name, NODE));
  const sizes = labels.map(({ width }) => ({
    width: width + 2 * NODE.padding,
    height: NODE.height,
  }));
  const captions = edges.map(({ attributes }) =>
    fitted(attributes.join(", ").replaceAll("_", " "), EDGE),
  );
  const boxes = layOut(
    sizes,
    edges.map((edge, at) => ({ ...edge, width: captions[at].width })),
  );

  const taken = [...boxes];
  const drawnEdges = edges.map((edge, at) => {
    const [from, to] = [boxes[edge.from], boxes[edge.to]];
    const [start, end] = [rim(from, to), rim(to, from)];
    const { text, width } = captions[at];
    const place = placeLabel({ width: width + 4, height: EDGE.height }, start, end, taken);
    taken.push(place);
    return drawEdge(
      edge,
      `M${start.x} ${start.y}L${end.x} ${end.y}`,
      svg("text", { x: place.x, y: place.y }, text),
    );
  });
  const drawnNodes = nodes.map(({ name, isSubject }, at) => {
    const { x, y, width, height } = boxes[at];
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" || event.key === " ") choose(name);
    };
    return svg(
      "g",
      {
        class: isSubject ? "node subject" : "node",
        transform: `translate(${x} ${y})`,
        role: "button",
        tabindex: 0,
        "aria-label": clip(name, 300),
        onclick: () => choose(name),
        onkeydown,
      },
      svg("title", {}, clip(name, 300)),
      svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }),
      svg("text", {}, labels[at].text),
    );
  });

  /** Brings out one entity and its neighbours. */
  function highlight(/** @type {string} */ chosen) {
    const key = keyOf(chosen);
    const at = nodes.findIndex(({ name, aliases }) => [name, ...aliases].map(keyOf).includes(key));
    const own = edges.filter(({ from, to }) => from === at || to === at);
    const near = new Set([at, ...own.flatMap(({ from, to }) => [from, to])]);
    for (const [position, node] of drawnNodes.entries()) {
      node.ariaPressed = String(position === at);
      node.classList.toggle("far", at >= 0 && !near.has(position));
    }
    for (const [position, edge] of drawnEdges.entries()) {
      edge.classList.toggle("near", own.includes(edges[position]));
      edge.classList.toggle("far", at >= 0 && !own.includes(edges[position]));
    }
  }

  const arrow = svg(
    "marker",
    {
      id: "arrow",
      viewBox: "0 0 8 8",
      refX: 7,
      refY: 4,
      markerWidth: 7,
      markerHeight: 7,
      markerUnits: "userSpaceOnUse",
      orient: "auto-start-reverse",
    },
    svg("path", { d: "M0 .5L8 4 0 7.5z" }),
  );
  return { scene: svg("g", {}, arrow, drawnEdges, drawnNodes), boxes, highlight };
}

/**
 * @param {import("./model.js").GraphEdge} edge
 * @param {string} d Its path.
 * @param {SVGTextElement} caption
 */
function drawEdge({ attributes, isMutual }, d, caption) {
  const isDenial = attributes.every((it) => it.startsWith("not_") || it === "dislikes");
  const arrows = { "marker-start": isMutual && "url(#arrow)", "marker-end": "url(#arrow)" };
  return svg("g", isDenial ? "edge denial" : "edge", svg("path", { d, ...arrows }), caption);
}

/**
 * Where the line to another box leaves this one.
 * @param {Box} box
 * @param {Box} toward
 */
function rim(box, toward) {
  const [dx, dy] = [toward.x - box.x, toward.y - box.y];
  const part = Math.min(
    (box.width / 2 + 2) / Math.abs(dx),
    (box.height / 2 + 3) / Math.abs(dy),
    0.5,
  );
  return { x: box.x + dx * part, y: box.y + dy * part };
}

/**
 * Measured and not counted, since a Chinese character is twice as wide as a letter.
 * @param {string} whole
 * @param {{widestLabel: number, font: string}} style
 */
function fitted(whole, { widestLabel, font }) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const line = clip(whole, 60).replace(/\s+/g, " ");
  let text = line;
  for (let length = line.length - 1; ruler.measureText(text).width > widestLabel; length--) {
    text = clip(line, length);
  }
  return { text, width: ruler.measureText(text).width };
}
