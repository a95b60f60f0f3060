// Turns Explore's reply into nodes, and one edge for each pair of them.

/** @typedef {{name: string, aliases: string[], isSubject: boolean}} GraphNode */
/** @typedef {{from: number, to: number, attributes: string[], isMutual: boolean}} GraphEdge */
/** @typedef {{nodes: GraphNode[], edges: GraphEdge[]}} Graph */

/**
 * As the server does, ignore case, width and accents.
 * @param {string} name
 */
export function keyOf(name) {
  const plain = name.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  const unified = plain.replace(/[‘’ʼ]/g, "'").replace(/[‐-―−]/g, "-");
  return unified.toUpperCase().toLowerCase().replace(/\s+/g, " ").trim();
}

/**
 * @param {Api.Reply<"explore">} reply
 * @returns {Graph}
 */
export function graphOf({ entities, relations }) {
  // Sorted, since the layout follows the order, and the server's may differ for the same graph.
  const nodes = sorted(entities, ({ name }) => name).map(({ name, aliases }) => ({
    name,
    aliases,

    isSubject: false,
  }));
  const places = new Map(
    nodes.flatMap(({ name, aliases }, at) => [name, ...aliases].map((each) => [keyOf(each), at])),
  );

  /** A spelling that only the server takes for a known name gets a node of its own. */
  function placeOf(/** @type {string} */ name) {
    const place =
      places.get(keyOf(name)) ?? nodes.push({ name, aliases: [], isSubject: false }) - 1;
    places.set(keyOf(name), place);
    return place;
  }

  /** @type {Map<string, GraphEdge>} */
  const edges = new Map();
  const claims = relations.flatMap((relation) => relation.claim ?? []);
  for (const claim of sorted(claims, (it) => `${it.subject} ${it.value} ${it.attribute}`)) {
    const [from, to] = [placeOf(claim.subject), placeOf(claim.value)];
    nodes[from].isSubject = true;
    if (from === to) continue;
    const pair = from < to ? `${from} ${to}` : `${to} ${from}`;
    const edge = edges.get(pair) ?? { from, to, attributes: [], isMutual: false };
    edges.set(pair, edge);
    edge.isMutual ||= edge.from !== from;
    if (!edge.attributes.includes(claim.attribute)) edge.attributes.push(claim.attribute);
  }
  return { nodes, edges: [...edges.values()] };
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} textOf
 */
function sorted(items, textOf) {
  return items.toSorted((one, other) => textOf(one).localeCompare(textOf(other), "en"));
}
