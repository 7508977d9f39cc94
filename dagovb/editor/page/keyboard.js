// The keys on the picture, and the help that lists them.

import { choose, html } from "./dom.js";

/** @import {Actions} from "./actions.js" */
/** @import {Edge, Node} from "./types.js" */

/** @type {Record<string, string>} */
const MARKS = { t: "treatment", o: "outcome", l: "latent", s: "selected", c: "adjusted" };
/** @type {Record<string, number[]>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const NUDGE = 15;

const HELP = [
  ["To", "Mouse or touch", "Keys, in the picture"],
  ["select a node", "click it", "← →"],
  ["control for a node", "click the Control handle above it", "Enter or Space"],
  ["select an edge", "click it", "↑ ↓, from one of its nodes"],
  ["add a node", "double-click the background", "N"],
  ["rename a node", "double-click it", "R"],
  ["move a node", "drag it", "Shift and an arrow key"],
  ["draw an arrow", "drag a node's → handle", "A, then ← → and Enter"],
  ["draw a hidden common cause", "drag its ↔ handle", "B, then ← → and Enter"],
  ["mark the treatment or outcome", "the bar under the picture", "T, O"],
  ["mark a latent or selected node", "the same bar", "L, S"],
  ["give a sign or a size", "the same bar", "+, -, ?, or Tab to the bar"],
  ["delete", "the same bar", "Delete"],
  ["pan, zoom and fit", "drag the background; the wheel, or a pinch", "I, U, F"],
  ["resize a pane", "drag its border", "Tab to the border, then the arrow keys"],
  ["undo, redo and save", "the toolbar", "Ctrl or ⌘ with Z, Y, S"],
];

/** @param {HTMLElement} parent */
export function showHelp(parent) {
  const rows = HELP.map((cells, row) =>
    html("tr", {}, ...cells.map((cell) => html(row ? "td" : "th", {}, cell))),
  );
  return choose(parent, "Mouse and keys", [html("table", {}, ...rows)], ["Close"]);
}

/** @param {Actions} actions */
export function followKeys(actions) {
  const { store, canvas } = actions;
  let hub = ""; // the node whose edges ↑ and ↓ go through

  /** @param {number[]} step */
  function travel([across, down]) {
    const item = store.selected;
    const nodes = [...store.view.nodes];
    nodes.sort((a, b) => a.place[0] - b.place[0] || a.place[1] - b.place[1]);
    if (item && "name" in item) hub = item.name;
    else if (item && item.source !== hub && item.target !== hub) hub = item.source;
    const node = nodes.find(({ name }) => name === hub);
    if (!item || !node) return nodes.length && actions.goTo(nodes[0]);
    if (across && !("name" in item)) {
      const ends = nodes.filter(({ name }) => name === item.source || name === item.target);
      return actions.goTo(ends[across < 0 ? 0 : 1]);
    }
    const edges = store.view.edges.filter((edge) => [edge.source, edge.target].includes(hub));
    /** @type {(Node | Edge)[]} */
    const ring = across ? nodes : [node, ...edges];
    const index = ring.indexOf(item) + across + down;
    actions.goTo(ring[(index + ring.length) % ring.length]);
  }

  /** @param {string} key @param {boolean} shift @returns {(() => unknown) | undefined} */
  function meaning(key, shift) {
    const item = store.selected;
    const node = item && "name" in item ? item : undefined;
    if (key in ARROWS && shift && node) {
      const [[x, y], [dx, dy]] = [canvas.held.get(node.name) ?? node.place, ARROWS[key]];
      return () => actions.move(node, [x + NUDGE * dx, y + NUDGE * dy]);
    }
    if (key in ARROWS) return () => travel(ARROWS[key]);
    if (item && ["delete", "backspace"].includes(key)) return () => actions.remove(item);
    if (item && !("name" in item) && "+-?=".includes(key)) {
      return () => actions.size(item, key.replace("=", "+"));
    }
    if (node && key in MARKS) return () => actions.mark(node, MARKS[key]);
    if (node && ["enter", " "].includes(key)) return () => actions.activate(node);
    if (node && ["a", "b"].includes(key)) return () => actions.startEdge(node, key === "b");
    if (node && ["r", "f2"].includes(key)) return () => actions.rename(node);
    return {
      n: () => actions.add(),
      i: () => canvas.viewport.zoom(1.25),
      u: () => canvas.viewport.zoom(0.8),
      f: () => canvas.fit(),
      escape: () => actions.cancel(),
    }[key];
  }

  /** @type {KeyboardEvent[]} Keys for a node or an edge that Python has yet to make. */
  const typedAhead = [];

  async function catchUp() {
    while (typedAhead.length) {
      if (actions.arrival && !(await actions.arrival)) typedAhead.length = 0;
      const event = typedAhead.shift();
      if (event && canvas.naming) canvas.naming.press(event.key);
      else if (event) meaning(event.key.toLowerCase(), event.shiftKey)?.();
    }
  }

  canvas.frame.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.key === "Tab") return;
    const act = actions.arrival
      ? () => typedAhead.push(event) === 1 && catchUp()
      : meaning(event.key.toLowerCase(), event.shiftKey);
    if (!act) return;
    event.preventDefault();
    act();
  });
}
