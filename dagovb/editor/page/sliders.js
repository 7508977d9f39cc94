// A slider for each end of an edge's size. A sign is a range too, with an end at 0 and an open end.

import { html } from "./dom.js";

/** @import {Edge} from "./types.js" */

/** @param {(size: string) => Promise<unknown>} set */
export function sizeSliders(set) {
  const sliders = [0, 1].map((end) =>
    html("input", { type: "range", input: () => slide(end), change: release }),
  );
  const labels = sliders.map((slider) => html("label", {}, html("span"), slider));
  /** @type {Edge} */
  let edge;
  /** @type {Promise<unknown> | null} The latest edit of a drag, during which the scale stays. */
  let sliding = null;

  /** The other end keeps its own digits, unless this one pushes it. @param {number} end */
  function slide(end) {
    const ends = [...edge.ends];
    const place = sliders[end].valueAsNumber;
    ends[end] = edge.unit === "or=" ? Number((2 ** place).toPrecision(3)) : place;
    if (labels[1].hidden || (ends[0] ?? -Infinity) > (ends[1] ?? Infinity)) {
      ends[1 - end] = ends[end];
      sliders[1 - end].value = sliders[end].value;
    }
    sliding = set(edge.unit + ends.join(".."));
  }

  async function release() {
    const last = sliding;
    await last;
    if (sliding !== last) return;
    sliding = null;
    update(edge);
  }

  /** @param {Edge} now */
  function update(now) {
    edge = now;
    if (sliding) return;
    const isRatio = edge.unit === "or=";
    // A ratio slides on a logarithmic scale, where halving is as far from 1 as doubling.
    const ends = edge.ends.map((end) => (isRatio && end !== null ? Math.log2(end) : end));
    const isExact = ends[0] !== null && ends[0] === ends[1];
    const largest = Math.max(...ends.map((end) => Math.abs(end ?? 0)));
    const { reach, step } = scale(edge.unit, largest);
    labels[1].hidden = isExact;
    sliders.forEach((slider, end) => {
      Object.assign(slider, { min: -reach, max: reach, step });
      slider.value = String(ends[end] ?? (end ? reach : -reach));
      labels[end].children[0].textContent = isExact ? "Exactly" : ["From", "to"][end];
    });
  }

  return { labels, update };
}

/** Its reach on each side of 0, and its step. @param {string} unit @param {number} largest */
function scale(unit, largest) {
  if (unit === "std=") return { reach: Math.max(1, largest), step: 0.01 };
  if (unit === "or=") return { reach: Math.max(4, Math.ceil(largest) + 1), step: 0.05 };
  const power = 10 ** Math.floor(Math.log10(largest || 1));
  return { reach: Math.ceil((2 * largest) / power || 1) * power, step: power / 100 };
}
