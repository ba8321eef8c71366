// Turns a layout into coordinates: left to right where that fits, and else top to bottom.
import { layOut } from "./layout.js";

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {{width: number, height: number, slim: boolean}} Box A slim box has room for its name alone. */
/** @typedef {{path: string, tip: Spot, angle: number, label: Spot | null, middle: Spot}} Arrow */
/** @typedef {{width: number, height: number, box: Box, centres: Spot[], arrows: Arrow[]}} Geometry */

export const labelSize = { width: 80, height: 32 };
export const arrowHead = 11;
const edgeMargin = 12;
// A box holds its line of figures, and is wider only for a long name.
const [narrowBox, wideBox] = [156, 220];
// With more arrows than this their labels would hide them.
const mostLabels = 18;
// With more nodes than this, boxes are slim, so that the whole can still be taken in.
const mostFullBoxes = 40;

/**
 * Spreads the ends of the edges along a node's side, in the order of where they lead.
 * @param {import("./layout.js").Place} node
 * @param {import("./layout.js").Place} towards
 * @param {number} side The length of the side.
 */
function portOf(node, towards, side) {
  if (!node.isNode) return node.across;
  const neighbours = [...new Set(towards.layer > node.layer ? node.after : node.before)].sort((a, b) => a.across - b.across);
  const spacing = Math.min(24, (side - 14) / neighbours.length);
  return node.across + (neighbours.indexOf(towards) - (neighbours.length - 1) / 2) * spacing;
}

/**
 * The spot at a share of an S-shaped curve, as [along, across].
 * @param {number[]} from
 * @param {number[]} to
 * @param {number} t
 * @returns {[number, number]}
 */
function onCurve(from, to, t) {
  return [from[0] + (to[0] - from[0]) * (1.5 * t * (1 - t) + t ** 3), from[1] + (to[1] - from[1]) * t * t * (3 - 2 * t)];
}

/**
 * @param {number} count
 * @param {[number, number][]} edges
 * @param {Box} box
 * @param {boolean} downward
 * @param {number} room
 * @returns {Geometry}
 */
function arrange(count, edges, box, downward, room) {
  const [depth, side] = downward ? [box.height, box.width] : [box.width, box.height];
  const { nodes, routes, layers, breadth } = layOut(count, edges, side + (box.slim ? 5 : 18));
  const labelled = edges.length <= mostLabels;
  const spare = (room - 2 * edgeMargin - layers * depth) / Math.max(1, layers - 0.5);
  const gap = downward ? 84 : Math.max(labelled ? 124 : 64, Math.min(230, spare));
  const along = (/** @type {number} */ layer) => edgeMargin + depth / 2 + layer * (depth + gap);
  /** @type {(along: number, across: number) => Spot} */
  const spot = (a, b) => (downward ? { x: b, y: a } : { x: a, y: b + 4 });
  /** @type {(along: number, across: number) => string} */
  const pair = (a, b) => `${spot(a, b).x.toFixed(1)},${spot(a, b).y.toFixed(1)}`;
  /** @type {Spot[]} */
  const labels = [];
  const isFree = (/** @type {Spot} */ { x, y }) =>
    labels.every((other) => Math.abs(other.x - x) > labelSize.width + 2 || Math.abs(other.y - y) > labelSize.height + 2);

  const arrows = routes.map((route) => {
    const sign = Math.sign(route[1].layer - route[0].layer);
    const aside = sign < 0 ? 22 : 0; // an edge that closes a cycle must not hide the one that it answers
    const hops = route.slice(1).map((to, i) => [
      [along(route[i].layer) + sign * depth / 2, portOf(route[i], to, side) + aside],
      [along(to.layer) - sign * (depth / 2 + (to.isNode ? arrowHead : 0)), portOf(to, route[i], side) + aside],
    ]);
    const path = hops.map(([[a, b], [c, d]], i) =>
      `${i ? "L" : "M"}${pair(a, b)} C${pair((a + c) / 2, b)} ${pair((a + c) / 2, d)} ${pair(c, d)}`).join(" ");
    const candidates = [0.5, 0.62, 0.38].map((t) => spot(...onCurve(hops[0][0], hops[0][1], t)));
    const label = (labelled && candidates.find(isFree)) || null;
    if (label) labels.push(label);
    const [, [endAlong, endAcross]] = hops[hops.length - 1];
    return { path, label, middle: candidates[0], tip: spot(endAlong, endAcross), angle: (downward ? 90 : 0) + (sign < 0 ? 180 : 0) };
  });
  const corner = spot(along(layers - 1) + depth / 2 + edgeMargin, breadth);
  return { width: corner.x, height: corner.y + 4, box, arrows, centres: nodes.map(({ layer, across }) => spot(along(layer), across)) };
}

/**
 * Takes the first arrangement that need not shrink much, or else the narrowest.
 * @param {number} count Nodes.
 * @param {[number, number][]} edges
 * @param {number} longestName
 * @param {number} room The width that there is.
 */
export function fitDiagram(count, edges, longestName, room) {
  const slim = count > mostFullBoxes;
  const roomy = Math.min(wideBox, Math.max(slim ? 60 : narrowBox, longestName + 20));
  const widths = roomy > narrowBox ? [[roomy, 0.88], [narrowBox, 0.72]] : [[roomy, 0.72]];
  const tried = [];
  for (const downward of [false, true]) {
    for (const [width, leastScale] of widths) {
      const geometry = arrange(count, edges, { width, height: slim ? 22 : 62, slim }, downward, room);
      if (room >= leastScale * geometry.width) return geometry;
      tried.push(geometry);
    }
  }
  return tried.reduce((narrowest, geometry) => (geometry.width < narrowest.width ? geometry : narrowest));
}
