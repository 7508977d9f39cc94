// The dialogs behind Open, Examples and Export.

import { choose, html } from "./dom.js";
import { pickData, pickGraph } from "./picking.js";

/** @import {Files} from "./files.js" */

/**
 * @typedef {{text: string, act: () => unknown}} Item
 * @typedef {{error?: string, folder: string, graphs: {name: string, key: string}[],
 *   data: string[]}} Listing
 */

/** @type {Record<string, string>} */
const EXPORTS = { SVG: "svg", PNG: "png", TikZ: "tex", Report: "html", Text: "dag" };

/** @param {Files} files */
export async function showOpen(files) {
  const { store, drafts } = files;
  /** @type {Listing} */
  const { error, folder, graphs, data } = await store.ask({ ask: "files" });
  if (error) return store.say(error);
  /** @type {Item[]} */
  const graphItems = graphs.map(({ name, key }) => ({
    text: (name || "The graph with no file") + (drafts.hasUnsavedWork(key) ? " (not saved)" : ""),
    act: () => files.open(name),
  }));
  /** @type {Item[]} */
  const dataItems = data.map((name) => ({ text: name, act: () => store.useData(name) }));
  graphItems.push({ text: "A graph from another folder…", act: () => pickGraph(files) });
  dataItems.push({ text: "Data from another folder…", act: () => pickData(store) });
  const about = `These are the files in ${folder}.`;
  await menu(files.root, "Open", about, { Graphs: graphItems, Data: dataItems });
}

/** @param {Files} files */
export function showExamples(files) {
  const items = files.examples.map(({ title, text }) => ({
    text: title,
    act: () => files.openText(text),
  }));
  const about = `${files.file.name ? "Open" : "Undo"} brings your own graph back.`;
  return menu(files.root, "Examples", about, { "": items });
}

/** @param {Files} files */
export async function showExport({ store, root, file }) {
  const about = "Text is the graph as it stands here, and needs no server.";
  const choices = [...Object.keys(EXPORTS), "Cancel"];
  const format = EXPORTS[await choose(root, "Export", [html("p", {}, about)], choices)];
  if (!format) return;
  const name = `${file.name.replace(/\.\w+$/, "") || "graph"}.${format}`;
  if (format === "dag") return download(name, store.text);
  await store.settled();
  store.say(`Making ${name}…`);
  const { error, content } = await store.ask({ ask: "export", ...store.screen, format });
  store.say(error ?? "");
  if (error) return;
  const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
  download(name, bytes);
}

/**
 * @param {HTMLElement} root @param {string} title @param {string} about
 * @param {Record<string, Item[]>} sections
 */
async function menu(root, title, about, sections) {
  const all = Object.values(sections).flat();
  const entry = (/** @type {Item} */ item) =>
    html("button", { type: "button", value: all.indexOf(item) }, item.text);
  const body = Object.entries(sections).flatMap(([heading, items]) => [
    ...(heading ? [html("h3", {}, heading)] : []),
    html("div", { class: "menu" }, ...items.map(entry)),
  ]);
  const choice = await choose(root, title, [html("p", {}, about), ...body], ["Cancel"]);
  await all[parseInt(choice)]?.act();
}

/** @param {string} name @param {BlobPart} content */
function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
