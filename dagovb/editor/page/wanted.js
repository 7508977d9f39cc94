// The signs or sizes that `wanted.py` asks for, with a button for each answer.

import { button, html } from "./dom.js";
import { lightWhenPointedAt } from "./pointing.js";

/** @import {Store} from "./store.js" */
/** @import {Edit, Ends} from "./types.js" */

/** @typedef {{name: string, ends: Ends, choices: {text: string, size: string}[]}} Row */

/**
 * @param {{title: string, edges: Row[], sizes: boolean, note?: string}} request
 * @param {(edit: Edit) => unknown} make @param {Store} store
 */
export function requestFor({ title, edges, sizes, note }, make, store) {
  const rows = edges.map(({ name, ends, choices }) => {
    const answers = choices.map(({ text, size }) =>
      button(text, () => make(["size", ...ends, size])),
    );
    const row = html("div", { class: "row", role: "group", "aria-label": name });
    row.append(html("span", {}, name), html("span", { class: "joined" }, ...answers));
    if (sizes) row.lastElementChild?.append(button("Type…", () => typeSize(ends, row, store)));
    return lightWhenPointedAt(row, { items: [ends, [ends[0]], [ends[1]]] }, store);
  });
  return [html("h2", {}, title), ...rows, ...(note ? [html("small", {}, note)] : [])];
}

/** @param {Ends} ends @param {Element} inside Any part of the editor. @param {Store} store */
function typeSize(ends, inside, store) {
  store.select(JSON.stringify(ends));
  const field = inside.closest(".editor")?.querySelector(".inspector input");
  if (field instanceof HTMLElement) field.focus();
}
