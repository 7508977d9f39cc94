// Puts the parts of the editor together, for a page of its own or for a notebook.

import { Actions } from "./actions.js";
import { Canvas } from "./canvas.js";
import { addColumns } from "./columns.js";
import { button, confirm, html } from "./dom.js";
import { Files } from "./files.js";
import { addHandles } from "./handles.js";
import { inspector } from "./inspector.js";
import { followKeys, showHelp } from "./keyboard.js";
import { showExamples, showExport, showOpen } from "./menus.js";
import { panel } from "./panel.js";
import { border } from "./panes.js";
import { followPointer } from "./pointer.js";
import { legendEntry } from "./shapes.js";
import { source } from "./source.js";
import { Store } from "./store.js";

/** @import {Shelf} from "./drafts.js" */
/** @import {Ask} from "./types.js" */

/**
 * The editor lives in a shadow root, so its styles and a notebook's leave each other alone.
 * It is inert until it is started. `warn` shows trouble with the connection, or with "" ends it.
 * @param {HTMLElement} host @param {string} css @param {Ask} ask @param {Shelf} shelf
 */
export function mount(host, css, ask, shelf) {
  const root = html("div", { class: "editor", inert: true });
  host.attachShadow({ mode: "open" }).append(html("style", {}, css), root);
  const store = new Store(ask, (parts) => {
    const loss = `This would write the text afresh, without some of its ${parts}.`;
    return confirm(root, "Part of the text would be lost", loss, "Drop them");
  });
  const answers = panel(store); // first, so that Python finds the verdict while the page draws
  const canvas = new Canvas(store);
  const actions = new Actions(store, canvas);
  const files = new Files(store, root, shelf);
  addHandles(canvas);
  followPointer(actions);
  followKeys(actions);
  followShortcuts(host, canvas, files);

  const legend = html("ul", { class: "legend", "aria-label": "Legend" });
  const [trouble, notice] = ["trouble", "notice"].map((kind) =>
    html("p", { class: kind, role: "alert" }),
  );
  store.on(["view"], () => legend.replaceChildren(...store.view.legend.map(legendEntry)));
  store.on(["notice"], () => notice.replaceChildren(store.notice));
  const alerts = html("div", { class: "alerts" }, trouble, notice);
  canvas.element.append(welcome(canvas, files), alerts);

  const text = source(store);
  text.hidden = host.clientWidth < 1100;
  const stage = html("section", { class: "stage" }, canvas.element, legend, inspector(actions));
  const panes = [text, border(text, 1), stage, border(answers, -1), answers];
  root.append(toolbar(actions, files, text), html("div", { class: "body" }, ...panes));

  return {
    store,
    files,
    canvas,
    start: async (insists = false) => (root.inert = !(await files.start(insists))),
    warn: (/** @type {string} */ words) => (trouble.textContent = words),
  };
}

/** @param {HTMLElement} host @param {Canvas} canvas @param {Files} files */
function followShortcuts(host, canvas, files) {
  const { store } = files;
  host.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.composedPath()[0]);
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    const isInField = target.matches("input:not([type=range])"); // which has its own undo
    if (key === "s") {
      if (isInField) canvas.focus(); // so that what it holds is saved too
      files.save();
    } else if (isInField) return;
    else if (key === "y" || (key === "z" && event.shiftKey)) store.redo();
    else if (key === "z") store.undo();
    else return;
    event.preventDefault();
  });
}

/** @param {Actions} actions @param {Files} files @param {HTMLElement} text */
function toolbar(actions, files, text) {
  const { store } = actions;
  const undo = button("Undo", () => store.undo());
  const redo = button("Redo", () => store.redo());
  const status = html("span", { class: "file", role: "status" });
  const effect = html("select", {
    "aria-label": "Effect",
    change: ({ target }) => store.askAbout(target.value),
  });
  store.on(["view"], () => {
    const options = store.view.choices.map(({ text, ...rest }) => html("option", rest, text));
    effect.replaceChildren(...options);
  });
  const showText = button("Text", () => {
    text.hidden = !text.hidden;
    update();
  });

  function update() {
    const { name, target, stamp } = files.file;
    const isOnDisk = files.isSaved && (stamp || name !== target);
    if (store.error) text.hidden = false;
    showText.ariaPressed = String(!text.hidden);
    undo.ariaDisabled = String(!store.history.past.length);
    redo.ariaDisabled = String(!store.history.future.length);
    effect.value = store.effect;
    status.textContent = status.title = name && `${name}: ${isOnDisk ? "saved" : "not saved"}`;
  }
  store.on(["state"], update);
  files.addEventListener("change", update);
  update();

  return html(
    "header",
    {},
    showText,
    button("Add node", () => actions.add()),
    button("Tidy", () => store.edit([["tidy"]])),
    html("span", { class: "joined" }, undo, redo),
    zoomButtons(actions.canvas),
    effect,
    html(
      "span",
      { class: "about-file" },
      status,
      html(
        "span",
        { class: "joined" },
        button("Open", () => showOpen(files)),
        button("Save", () => files.save()),
        button("Save as", () => files.save("")),
      ),
      button("Export", () => showExport(files)),
      button("Examples", () => showExamples(files)),
      button("Help", () => showHelp(files.root)),
    ),
  );
}

/** What an empty page offers. @param {Canvas} canvas @param {Files} files */
function welcome(canvas, files) {
  const { store } = canvas;
  const element = html("div", { class: "welcome", hidden: true });
  function update() {
    element.hidden = store.text.trim() !== "";
    if (element.hidden) return;
    const fromData = button("The columns of your data", () => addColumns(store, element));
    element.replaceChildren(
      html("p", {}, "Double-click to add a node, or start from one of these."),
      ...(store.data.columns.length ? [fromData] : []),
      ...files.examples.map(({ title, text }) =>
        button(title, () => store.load(text).then(() => canvas.focus())),
      ),
    );
  }
  store.on(["text", "data"], update);
  files.addEventListener("change", update); // the examples come with the first file
  return element;
}

/** @param {Canvas} canvas */
function zoomButtons(canvas) {
  // The keyboard has its own keys for these, so Tab passes them by.
  return html(
    "span",
    { class: "joined" },
    button("−", () => canvas.viewport.zoom(0.8), { "aria-label": "Zoom out", tabindex: -1 }),
    button("Fit", () => canvas.fit(), { tabindex: -1 }),
    button("+", () => canvas.viewport.zoom(1.25), { "aria-label": "Zoom in", tabindex: -1 }),
  );
}
