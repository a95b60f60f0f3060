// A force layout with no randomness: the same graph always gets the same picture.
//
// Every pair of nodes is joined by a spring as long as the path between them, weaker the longer it
// is. Neighbours so stay near, and the rest spread out.

import { declutter, shift } from "./clutter.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box Placed by its centre. */
/** @typedef {{from: number, to: number, width: number}} Link With the width of its label. */

const LINK_LENGTH = 124;
const ROOM_FOR_A_NEIGHBOUR = 7;

const ROUNDS = 120;

// Labels and screens are both wider than they are tall.
const ASPECT = 1.7;
const MOST_STRETCH = 1.6;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * @param {{width: number, height: number}[]} sizes
 * @param {Link[]} links
 * @returns {Box[]}
 */
export function layOut(sizes, links) {
  const boxes = sizes.map((size, at) => {
    const radius = LINK_LENGTH * Math.sqrt(at);
    return {
      ...size,
      x: radius * Math.cos(at * GOLDEN_ANGLE),
      y: radius * Math.sin(at * GOLDEN_ANGLE),
    };
  });
  relax(boxes, pathLengths(boxes, links));
  layFlat(boxes);
  widen(boxes);
  declutter(boxes, links);
  return boxes;
}

/**
 * The shortest path between each pair. Parts that no path joins are set a fixed way apart.
 * @param {Box[]} boxes
 * @param {Link[]} links
 */
function pathLengths(boxes, links) {
  const size = boxes.length;
  const lengths = Array.from({ length: size }, () => new Float64Array(size).fill(Infinity));
  const degrees = new Array(size).fill(0);
  for (const end of links.flatMap(({ from, to }) => [from, to])) degrees[end] += 1;
  for (const { from, to, width } of links) {
    const crowd = ROOM_FOR_A_NEIGHBOUR * Math.max(0, degrees[from] + degrees[to] - 7);
    const clear = (boxes[from].width + boxes[to].width) / 2 + width;
    const length = Math.max(LINK_LENGTH + crowd, clear);
    lengths[from][to] = length;
    lengths[to][from] = length;
  }
  for (const [via, onward] of lengths.entries()) {
    for (const row of lengths.filter((row) => row[via] < Infinity)) {
      for (let to = 0; to < size; to++) row[to] = Math.min(row[to], row[via] + onward[to]);
    }
  }
  const apart = LINK_LENGTH * Math.max(2, 0.75 * Math.sqrt(size));
  return lengths.map((row) => row.map((length) => (length < Infinity ? length : apart)));
}

/**
 * Moves each pair towards its spring's length: all the way at first, which untangles, then gently.
 * @param {Box[]} boxes
 * @param {Float64Array[]} lengths
 */
function relax(boxes, lengths) {
  const [hot, cold] = [(8 * LINK_LENGTH) ** 2, (0.1 * LINK_LENGTH) ** 2];
  for (let round = 0; round < ROUNDS; round++) {
    const heat = hot * (cold / hot) ** (round / (ROUNDS - 1));
    for (let first = 0; first < boxes.length; first++) {
      // Each round starts at another node, so that none always has the last word.
      const at = (first + 7 * round) % boxes.length;
      for (let to = 0; to < at; to++) {
        const [one, other, length] = [boxes[at], boxes[to], lengths[at][to]];
        const [dx, dy] = [other.x - one.x || 0.01, other.y - one.y];
        const distance = Math.sqrt(dx * dx + dy * dy);
        const pull = (Math.min(1, heat / length ** 2) * (distance - length)) / distance / 2;
        shift(one, other, dx * pull, dy * pull);
      }
    }
  }
}

/**
 * Turns the picture so that its long axis lies across.
 * @param {Box[]} boxes
 */
function layFlat(boxes) {
  const mean = (/** @type {(box: Box) => number} */ of) =>
    boxes.reduce((sum, box) => sum + of(box), 0) / boxes.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const skew = mean(({ x, y }) => (x - cx) * (y - cy));
  const angle =
    Math.atan2(
      2 * skew,
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  for (const box of boxes) {
    const [x, y] = [box.x - cx, box.y - cy];
    box.x = x * Math.cos(angle) + y * Math.sin(angle);
    box.y = y * Math.cos(angle) - x * Math.sin(angle);
  }
}

/** @param {Box[]} boxes */
function widen(boxes) {
  const [width, height] = [boxes.map(({ x }) => x), boxes.map(({ y }) => y)].map(
    (places) => Math.max(...places) - Math.min(...places) || 1,
  );
  const stretch = Math.min(MOST_STRETCH, Math.max(1.15, (ASPECT * height) / width));
  for (const box of boxes) box.x *= stretch;
}
