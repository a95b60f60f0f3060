// Pans and zooms a drawing, by pointer, wheel, keys and buttons.

import { h, svg } from "../../dom.js";
import { iconButton } from "../../widgets/controls.js";

const MARGIN = 36;
const ZOOM = { least: 0.1, most: 3, step: 1.3, fitted: 1.15 };
const DRAG_PIXELS = 4;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

/**
 * @param {SVGGElement} scene
 * @param {import("./layout.js").Box[]} boxes What must be in sight at first.
 */
export function camera(scene, boxes) {
  let [x, y, scale] = [0, 0, 1];
  let hasMoved = false;
  /** @type {{x: number, y: number} | null} */
  let grip = null;

  const canvas = svg(
    "svg",
    {
      class: "canvas",
      role: "group",
      "aria-label": "Entity graph. Arrow keys move it, and plus and minus zoom.",
      tabindex: 0,
      onkeydown,
      onwheel,
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        grip = { x: event.clientX, y: event.clientY };
      },
      onpointermove,
    },
    scene,
  );

  /** @type {(dx: number, dy: number) => void} */
  function pan(dx, dy) {
    [x, y, hasMoved] = [x + dx, y + dy, true];
    scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  /** The point at (aboutX, aboutY) stays where it is. */
  function zoom(
    /** @type {number} */ by,
    aboutX = canvas.clientWidth / 2,
    aboutY = canvas.clientHeight / 2,
  ) {
    const ratio = Math.min(ZOOM.most, Math.max(ZOOM.least, scale * by)) / scale;
    scale *= ratio;
    pan((aboutX - x) * (1 - ratio), (aboutY - y) * (1 - ratio));
  }

  function fit() {
    const xs = boxes.flatMap((box) => [box.x - box.width / 2, box.x + box.width / 2]);
    const ys = boxes.flatMap((box) => [box.y - box.height / 2, box.y + box.height / 2]);
    const [left, right, top, bottom] = [
      Math.min(...xs),
      Math.max(...xs),
      Math.min(...ys),
      Math.max(...ys),
    ];
    const { clientWidth: width, clientHeight: height } = canvas;
    const room = Math.min(
      (width - 2 * MARGIN) / (right - left),
      (height - 2 * MARGIN) / (bottom - top),
    );
    scale = Math.max(ZOOM.least, Math.min(ZOOM.fitted, room));
    pan((width - (left + right) * scale) / 2 - x, (height - (top + bottom) * scale) / 2 - y);
    hasMoved = false;
  }

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    if (!grip || event.buttons !== 1) return;
    const [dx, dy] = [event.clientX - grip.x, event.clientY - grip.y];
    // Captured only once it is a drag, so that a click still reaches its node.
    if (!canvas.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < DRAG_PIXELS) return;
    canvas.setPointerCapture(event.pointerId);
    grip = { x: event.clientX, y: event.clientY };
    pan(dx, dy);
  }

  /** @param {WheelEvent} event */
  function onwheel(event) {
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    const by = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002));
    zoom(by, event.clientX - left, event.clientY - top);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (Object.hasOwn(ARROWS, event.key)) pan(...ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") zoom(ZOOM.step);
    else if (event.key === "-") zoom(1 / ZOOM.step);
    else return;
    event.preventDefault();
  }

  new ResizeObserver(() => hasMoved || fit()).observe(canvas);
  const buttons = h(
    "div",
    "zoom",
    iconButton("plus", "Zoom in", () => zoom(ZOOM.step)),
    iconButton("minus", "Zoom out", () => zoom(1 / ZOOM.step)),
    iconButton("fit", "Fit to the window", fit),
  );
  return [canvas, buttons];
}
