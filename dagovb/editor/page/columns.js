// The columns of the data: which of them measures each node, and making nodes of them.

import { button, choose, html } from "./dom.js";

/** @import {Store} from "./store.js" */
/** @import {Edit, Node} from "./types.js" */

/** @param {Store} store */
export function columns(store) {
  const summary = html("summary");
  const rows = html("div", { class: "matches" });
  const remarks = html("div");
  const add = button("Add columns as nodes…", () => addColumns(store, element));
  const element = html("details", { class: "columns", hidden: true }, summary, remarks, rows, add);
  let shown = "";

  store.on(["view", "data"], () => {
    const { data, view } = store;
    const measured = view.nodes.filter((node) => !node.marks.includes("latent"));
    const now = JSON.stringify([data, measured.map(({ name, column }) => [name, column])]);
    if (now === shown) return;
    shown = now;
    element.hidden = !data.columns.length;
    if (element.hidden) return;
    const focused = [...rows.querySelectorAll("select")].findIndex((one) => one.matches(":focus"));
    summary.textContent = `Columns of ${data.title}`;
    remarks.replaceChildren(...data.remarks.map((remark) => html("p", {}, remark)));
    rows.replaceChildren(...measured.map((node) => match(store, node)));
    rows.querySelectorAll("select")[focused]?.focus();
    element.open ||= !measured.length || measured.some((node) => !columnOf(store, node));
  });
  return element;
}

/** @param {Store} store @param {Node} node */
function columnOf(store, { name, column }) {
  return column || (store.data.columns.includes(name) ? name : "");
}

/** @param {Store} store @param {Node} node */
function match(store, node) {
  const chosen = columnOf(store, node);
  const options = [...new Set([chosen, ...store.data.columns])].map((value) =>
    html("option", { value }, value || "Choose…"),
  );
  const menu = html("select", { "aria-label": `Column for ${node.name}` }, ...options);
  menu.addEventListener("change", async () => {
    const column = menu.value === node.name ? "" : menu.value;
    if (!(await store.edit([["describe", node.name, "column", column]]))) menu.value = chosen;
  });
  return html("label", {}, html("span", {}, node.name), menu);
}

/** @param {Store} store @param {HTMLElement} inside Any part of the editor. */
export async function addColumns(store, inside) {
  const { nodes } = store.view;
  const used = nodes.flatMap(({ name, column }) => [name, column]);
  const free = store.data.columns.filter((column) => column && !used.includes(column));
  const boxes = free.map((value) => html("input", { type: "checkbox", value }));
  const list = html(
    "div",
    { class: "ticks" },
    ...boxes.map((box) => html("label", {}, box, box.value)),
  );
  const editor = /** @type {HTMLElement} */ (inside.closest(".editor"));
  if ((await choose(editor, "Add columns as nodes", [list], ["Add", "Cancel"])) !== "Add") return;
  /** @type {Edit[]} */
  const edits = boxes.filter((box) => box.checked).map((box) => ["add", box.value]);
  if (edits.length) await store.edit([...edits, nodes.length ? ["place", {}] : ["tidy"]]);
}
