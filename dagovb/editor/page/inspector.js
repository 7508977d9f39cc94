// The bar under the picture, for the node or the edge that is selected.

import { button, html } from "./dom.js";
import { edgeName } from "./shapes.js";
import { sizeSliders } from "./sliders.js";
import { keyOf } from "./store.js";

/** @import {Actions} from "./actions.js" */
/** @import {Edge, Node} from "./types.js" */

/**
 * A bar belongs to one item. It is built once and then updated, so a slider survives its own edits.
 * @typedef {{rows: HTMLElement[][], update: (item: any) => void, close?: () => void}} Bar
 */

const HINT =
  "Click a node to select it. Its handles control for it and draw arrows. " +
  "Double-click to add a node.";
const MARKS = {
  adjusted: "Control",
  treatment: "Treatment",
  outcome: "Outcome",
  latent: "Latent",
  selected: "Selected",
};
const SIGNS = { "+": "Positive", "-": "Negative", "?": "Unknown sign" };

/** @param {Actions} actions */
export function inspector(actions) {
  const { store } = actions;
  const element = html(
    "div",
    { class: "inspector", role: "group", "aria-label": "Selection" },
    HINT,
  );
  let shown = "";
  /** @type {Bar | undefined} */
  let bar;
  store.on(["select", "view"], () => {
    const item = store.selected;
    if ((item ? keyOf(item) : "") !== shown) {
      bar?.close?.();
      shown = item ? keyOf(item) : "";
      bar = item && ("name" in item ? nodeBar(actions, item) : edgeBar(actions, item));
      element.replaceChildren(...(bar?.rows.map((row) => html("div", {}, ...row)) ?? [HINT]));
    }
    bar?.update(item);
  });
  return element;
}

/** @param {Actions} actions @param {Node} node @returns {Bar} */
function nodeBar(actions, node) {
  const switches = Object.entries(MARKS).map(([value, text]) =>
    button(text, () => actions.mark(node, value), { value }),
  );
  const rename = button("", () => actions.rename(node));
  return {
    rows: [
      [title(node.name), html("span", { class: "joined" }, ...switches)],
      [
        button("Arrow to…", () => actions.startEdge(node, false)),
        button("↔ with…", () => actions.startEdge(node, true)),
        rename,
        button("Delete", () => actions.remove(node)),
      ],
    ],
    update(now) {
      node = now;
      for (const one of switches) one.ariaPressed = String(node.marks.includes(one.value));
      switches[0].disabled = !node.mayControl;
      rename.textContent = node.label ? "Change the label" : "Rename";
    },
  };
}

/** @param {Actions} actions @param {Edge} edge @returns {Bar} */
function edgeBar(actions, edge) {
  const signs = Object.entries(SIGNS).map(([value, name]) =>
    button(value.replace("-", "−"), () => actions.size(edge, value), { value, "aria-label": name }),
  );
  const field = html("input", {
    "aria-label": "Size",
    placeholder: "0.4, 0..2, std=0.3",
    size: 14,
    input: () => (isTyped = true),
    change: commit,
  });
  const sliders = sizeSliders((size) => actions.size(edge, size, keyOf(edge)));
  let isTyped = false;

  function commit() {
    if (isTyped) actions.size(edge, field.value);
    isTyped = false;
  }

  return {
    rows: [
      [
        title(edgeName(edge)),
        html("span", { class: "joined" }, ...signs),
        field,
        button("Delete", () => actions.remove(edge)),
      ],
      sliders.labels,
    ],
    update(now) {
      for (const sign of signs) sign.ariaPressed = String(sign.value === now.size);
      if (!isTyped) field.value = now.size in SIGNS ? "" : now.size;
      sliders.update(now);
    },
    close: commit,
  };
}

/** A long name is cut short, and pointing at it shows all of it. @param {string} text */
function title(text) {
  return html("strong", { title: text }, text);
}
