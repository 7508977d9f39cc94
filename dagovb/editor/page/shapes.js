// The SVG for a node, an edge and an entry of the legend. Python chooses every place and colour.

import { html, svg } from "./dom.js";

/** @import {Box, Edge, LegendEntry, Look, Node, Point, Rectangle, Route, Stroke} from "./types.js" */

const FONT = "Helvetica, Arial, sans-serif";
const RING_GAP = 4;

/** @param {Node} node */
export function nodeShape(node) {
  const marks = node.marks.map((mark) => (mark === "adjusted" ? "controlled for" : mark));
  return svg(
    "g",
    { class: "node", role: "button", "aria-label": [node.name, ...marks].join(", ") },
    rectangle(node, 8, 16, { class: "halo" }),
    ...outlines(node),
    lettering(node),
  );
}

/** @param {Edge} edge */
export function edgeShape(edge) {
  const words = [edgeName(edge), ...(edge.sign?.lines ?? []), edge.state].filter(Boolean);
  return svg(
    "g",
    { class: "edge", role: "button", "aria-label": words.join(", ") },
    svg("path", { class: "halo", d: pathOf(edge.curve) }),
    ...arrowShape(edge, edge.stroke),
  );
}

/** @param {Box} sign */
export function signShape(sign) {
  return svg("g", { class: "sign", "aria-hidden": "true" }, ...outlines(sign), lettering(sign));
}

/** @param {Edge} edge */
export function edgeName(edge) {
  return `${edge.source} ${edge.link ? "↔" : "→"} ${edge.target}`;
}

/** @param {Route} route @param {Stroke} stroke */
export function arrowShape({ curve, tips }, stroke) {
  const line = svg("path", {
    d: pathOf(curve),
    fill: "none",
    stroke: stroke.colour,
    "stroke-width": stroke.width,
    "stroke-dasharray": stroke.dashed && "6 3",
  });
  const bases = [curve[curve.length - 1], curve[0]];
  return [line, ...tips.map((tip, end) => arrowhead(bases[end], tip, stroke))];
}

/** @param {LegendEntry} entry */
export function legendEntry({ text, look, stroke }) {
  /** @type {Point[]} */
  const [start, end, tip] = [0, 24, 38].map((x) => [x, 12]);
  const sample = svg("svg", { viewBox: "0 0 38 24", "aria-hidden": "true" });
  if (look) sample.append(...outlines({ look, place: [19, 12], extent: [26, 13], corner: 4 }));
  if (stroke)
    sample.append(...arrowShape({ curve: [start, start, end, end], tips: [tip] }, stroke));
  return look || stroke
    ? html("li", {}, sample, text)
    : html("li", { class: "note", title: text }, text);
}

/** @param {Point[]} curve */
function pathOf([start, ...rest]) {
  return `M${start} C${rest.join(" ")}`;
}

/** @param {Point} base @param {Point} tip @param {Stroke} stroke */
function arrowhead([x, y], tip, stroke) {
  const length = 8 + 1.5 * stroke.width;
  const degrees = (Math.atan2(tip[1] - y, tip[0] - x) * 180) / Math.PI;
  return svg("path", {
    d: `M${length},0 L0,${length * 0.38} v${-length * 0.76} z`,
    transform: `translate(${x},${y}) rotate(${degrees})`,
    fill: stroke.colour,
  });
}

/** @param {Rectangle & {look: Look, corner: number}} box */
function outlines(box) {
  const { look } = box;
  const corner = look.square ? 0 : box.corner;
  const line = {
    stroke: look.outline,
    "stroke-width": look.width,
    "stroke-dasharray": look.dashed && "5 3",
  };
  const ring = rectangle(box, RING_GAP, corner && corner + RING_GAP, { ...line, fill: "white" });
  const body = rectangle(box, 0, corner, { ...line, class: "outline", fill: look.fill });
  return look.double ? [ring, body] : [body];
}

/**
 * @param {Rectangle} box @param {number} margin @param {number} rx
 * @param {import("./dom.js").Attributes} attributes
 */
function rectangle({ place, extent }, margin, rx, attributes) {
  const [width, height] = extent.map((size) => size + 2 * margin);
  const [x, y] = [place[0] - width / 2, place[1] - height / 2];
  return svg("rect", { x, y, width, height, rx, ...attributes });
}

/** @param {Box} box */
function lettering({ lines, place: [x, y], type, look }) {
  const first = y + type * (0.35 - 0.6 * (lines.length - 1));
  return svg(
    "text",
    { fill: look.ink, "font-family": FONT, "font-size": type, "font-weight": look.bold && "bold" },
    ...lines.map((line, index) => svg("tspan", { x, y: first + index * type * 1.2 }, line)),
  );
}
