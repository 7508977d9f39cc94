// What little geometry the page works out itself, while a drag is under way. Units are points.

/** @import {Edge, Point, Rectangle, Route} from "./types.js" */

const CLEARANCE = 5; // between an arrow and its nodes
const ARROWHEAD = 10;

/** The least rectangle that holds all of these. @param {Rectangle[]} boxes @returns {Rectangle} */
export function bounds(boxes) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [
    Math.min(...boxes.map(({ place, extent }) => place[axis] - extent[axis] / 2)),
    Math.max(...boxes.map(({ place, extent }) => place[axis] + extent[axis] / 2)),
  ]);
  return { place: [(left + right) / 2, (top + bottom) / 2], extent: [right - left, bottom - top] };
}

/** @param {Point} place @returns {Rectangle} */
export function dot(place) {
  return { place, extent: [0, 0] };
}

/** From a point to an outline, and negative inside it. @param {Point} point @param {Rectangle} box */
export function distance([x, y], { place, extent }) {
  return Math.max(Math.abs(x - place[0]) - extent[0] / 2, Math.abs(y - place[1]) - extent[1] / 2);
}

/** @param {Rectangle} from @param {Rectangle} to @param {boolean} link @returns {Route} */
export function straight(from, to, link) {
  const step = [0, 1].map((axis) => to.place[axis] - from.place[axis]);
  const length = Math.hypot(...step) || 1;
  const way = step.map((part) => part / length);
  const along = (/** @type {number} */ gone) =>
    /** @type {Point} */ (from.place.map((start, axis) => start + way[axis] * gone));
  const reach = (/** @type {Rectangle} */ { extent }) =>
    Math.min(
      length / 2,
      ...way.map((part, axis) => (extent[axis] / 2 + CLEARANCE) / Math.abs(part)),
    );
  const [start, end] = [reach(from), length - reach(to)];
  const [first, last] = [along(start + (link ? ARROWHEAD : 0)), along(end - ARROWHEAD)];
  return { curve: [first, first, last, last], tips: [end, ...(link ? [start] : [])].map(along) };
}

/** The edge, drawn taut. @param {Edge} edge @param {Rectangle} from @param {Rectangle} to */
export function stretched(edge, from, to) {
  const route = straight(from, to, edge.link);
  const { place } = bounds(route.curve.map(dot));
  return { ...edge, ...route, sign: edge.sign && { ...edge.sign, place } };
}
