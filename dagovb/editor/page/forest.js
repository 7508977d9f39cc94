// The routes to the effect as a forest plot. `forest.py` has worked out every place.

import { html, svg, words } from "./dom.js";
import { lightWhenPointedAt } from "./pointing.js";

/** @import {Store} from "./store.js" */
/** @import {Lit} from "./types.js" */

/** @typedef {{html: string, leads: boolean, estimate: number[], interval: number[], restsOn: Lit}} Row */

/** @param {{rows: Row[], zero: number, caption: string}} plot @param {Store} store */
export function forest({ rows, zero, caption }, store) {
  const items = rows.map((row) => {
    const item = html("li", { class: row.leads && "leads", tabindex: 0 }, words(row));
    if (row.interval.length) item.append(marks(row, zero));
    return lightWhenPointedAt(item, row.restsOn, store);
  });
  const parts = [html("ul", {}, ...items), html("figcaption", {}, caption)];
  return html("figure", { class: "forest" }, ...parts);
}

/** @param {Row} row @param {number} zero */
function marks({ estimate, interval }, zero) {
  const line = (/** @type {string} */ kind, /** @type {number[]} */ [from, to]) =>
    svg("line", { class: kind, x1: percent(from), x2: percent(to), y1: "50%", y2: "50%" });
  const openEnds = interval.flatMap((end, side) => {
    const head = svg("path", { d: side ? "M8,0 l-9,8 v-16" : "M-8,0 l9,8 v-16" });
    return end === side ? [svg("svg", { x: percent(end), y: "50%" }, head)] : [];
  });
  return svg(
    "svg",
    { "aria-hidden": "true" },
    svg("line", { class: "zero", x1: percent(zero), x2: percent(zero), y2: "100%" }),
    line("interval", interval),
    ...(estimate.length ? [line("estimate", estimate)] : []),
    ...openEnds,
  );
}

/** @param {number} share */
function percent(share) {
  return `${100 * share}%`;
}
