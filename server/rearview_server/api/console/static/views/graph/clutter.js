// Keeps a laid-out graph readable: no box on a line or on another box, and labels where there is room.

/** @typedef {import("./layout.js").Box} Box */

const GAP = 14;
const ROUNDS = { offLines: 12, apart: 200 };
// How far along its edge a label may stand. Towards the value, one subject's edges have fanned out.
const LABEL_PLACES = [0.5, 0.62, 0.38, 0.74, 0.26, 0.84];

/**
 * A crowded graph cannot keep every box off the lines, but it always keeps them off each other.
 * @param {Box[]} boxes
 * @param {import("./layout.js").Link[]} links
 */
export function declutter(boxes, links) {
  for (let round = 0; round < ROUNDS.offLines; round++) {
    for (const { from, to } of links) {
      for (const box of boxes) stepOff(box, boxes[from], boxes[to]);
    }
    separate(boxes);
  }
  for (let round = 0; round < ROUNDS.apart && separate(boxes); round++);
}

/**
 * The first free place for a label on a line, or else the middle.
 * @param {{width: number, height: number}} size
 * @param {{x: number, y: number}} start
 * @param {{x: number, y: number}} end
 * @param {Box[]} taken
 * @returns {Box}
 */
export function placeLabel(size, start, end, taken) {
  const places = LABEL_PLACES.map((part) => ({
    ...size,
    x: start.x + part * (end.x - start.x),
    y: start.y + part * (end.y - start.y),
  }));
  const isFree = (/** @type {Box} */ place) =>
    taken.every(
      (box) =>
        2 * Math.abs(box.x - place.x) > box.width + place.width ||
        2 * Math.abs(box.y - place.y) > box.height + place.height,
    );
  return places.find(isFree) ?? places[0];
}

/**
 * Moves a box sideways, half of the way out of a line that runs through it.
 * @param {Box} box
 * @param {Box} from
 * @param {Box} to
 */
function stepOff(box, from, to) {
  if (box === from || box === to) return;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [ux, uy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const along = (box.x - from.x) * ux + (box.y - from.y) * uy;
  const beside = (box.y - from.y) * ux - (box.x - from.x) * uy;
  const reach = (Math.abs(uy) * box.width + Math.abs(ux) * box.height) / 2 + GAP;
  if (!(along > 0 && along < length && Math.abs(beside) < reach)) return;
  const step = ((beside < 0 ? -reach : reach) - beside) / 2;
  box.x -= uy * step;
  box.y += ux * step;
}

/**
 * @param {Box[]} boxes
 * @returns {boolean} Whether any overlapped.
 */
function separate(boxes) {
  let moved = false;
  for (const [at, one] of boxes.entries()) {
    for (const other of boxes.slice(0, at)) {
      const [dx, dy] = [other.x - one.x, other.y - one.y];
      const across = (one.width + other.width) / 2 + GAP - Math.abs(dx);
      const down = (one.height + other.height) / 2 + GAP - Math.abs(dy);
      if (across <= 1 || down <= 1) continue;
      if (across < down) shift(one, other, (dx < 0 ? across : -across) / 2, 0);
      else shift(one, other, 0, (dy < 0 ? down : -down) / 2);
      moved = true;
    }
  }
  return moved;
}

/**
 * Moves one by so much, and the other the opposite way.
 * @param {Box} one
 * @param {Box} other
 * @param {number} x
 * @param {number} y
 */
export function shift(one, other, x, y) {
  one.x += x;
  one.y += y;
  other.x -= x;
  other.y -= y;
}
