// Turns Explore's reply into nodes, and one edge for each pair of them.

/** @typedef {{name: string, aliases: string[], degree: number, isSubject: boolean}} GraphNode */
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
  const nodes = entities.map(({ name, aliases }) => ({
    name,
    aliases,
    degree: 0,
    isSubject: false,
  }));
  const places = new Map(
    nodes.flatMap(({ name, aliases }, at) => [name, ...aliases].map((each) => [keyOf(each), at])),
  );

  /** A spelling that only the server takes for a known name gets a node of its own. */
  function placeOf(/** @type {string} */ name) {
    const place =
      places.get(keyOf(name)) ?? nodes.push({ name, aliases: [], degree: 0, isSubject: false }) - 1;
    places.set(keyOf(name), place);
    return place;
  }

  /** @type {Map<string, GraphEdge>} */
  const edges = new Map();
  for (const claim of relations.flatMap((relation) => relation.claim ?? [])) {
    const [from, to] = [placeOf(claim.subject), placeOf(claim.value)];
    nodes[from].isSubject = true;
    if (from === to) continue;
    const pair = from < to ? `${from} ${to}` : `${to} ${from}`;
    const edge = edges.get(pair) ?? { from, to, attributes: [], isMutual: false };
    edges.set(pair, edge);
    edge.isMutual ||= edge.from !== from;
    if (!edge.attributes.includes(claim.attribute)) edge.attributes.push(claim.attribute);
  }
  for (const { from, to } of edges.values()) {
    nodes[from].degree += 1;
    nodes[to].degree += 1;
  }
  return { nodes, edges: [...edges.values()] };
}
