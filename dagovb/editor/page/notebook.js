// The editor as an anywidget, which talks to `widget.py`.
// A widget is a single module with no address, so this one links the others from their sources.

/**
 * @typedef {{get(name: string): any, set(name: string, value: unknown): void, save_changes(): void,
 *   send(message: unknown): void, on(event: string, listener: (message: any) => void): void,
 *   off(event: string, listener: (message: any) => void): void}} Model
 */

const PATIENCE = 2000; // milliseconds for the kernel to say that it has a request
const SILENT =
  "The kernel does not answer. If it is busy, the editor goes on when it is free. If it was " +
  "restarted, download your work with Export and Text, and run this cell again.";

/** @param {Record<string, string>} files @returns {Promise<typeof import("./app.js")>} */
function importApp(files) {
  /** @type {Record<string, string>} */
  const addresses = {};
  /** @param {string} name @returns {string} */
  function address(name) {
    const linked = () =>
      files[name].replace(/ from "\.\/(\w+\.js)";/g, (_, other) => ` from "${address(other)}";`);
    addresses[name] ??= URL.createObjectURL(new Blob([linked()], { type: "text/javascript" }));
    return addresses[name];
  }
  return import(address("app.js")).finally(() => Object.values(addresses).map(URL.revokeObjectURL));
}

/**
 * @param {Model} model @param {Model["on"]} listen @param {(words: string) => void} warn
 * @returns {import("./types.js").Ask}
 */
function connect(model, listen, warn) {
  /** @type {Map<string, {resolve: (reply: unknown) => void, alarm: number}>} */
  const waiting = new Map();
  // The kernel sends a request's id when it has the request, and again with the reply.
  listen("msg:custom", ({ id, reply }) => {
    warn("");
    clearTimeout(waiting.get(id)?.alarm);
    if (!reply) return;
    waiting.get(id)?.resolve(reply);
    waiting.delete(id);
  });
  return (request) =>
    new Promise((resolve) => {
      const id = String(Math.random()); // every view of the widget hears every reply
      waiting.set(id, { resolve, alarm: setTimeout(() => warn(SILENT), PATIENCE) });
      try {
        model.send({ id, request });
      } catch {
        resolve({ error: "Python can't be reached.", unreachable: true });
      }
    });
}

/** @param {Model} model @param {Model["on"]} listen @returns {import("./drafts.js").Shelf} */
function shelfIn(model, listen) {
  const read = (/** @type {string} */ key) => model.get("_kept")[key] ?? null;
  const write = (/** @type {string} */ key, /** @type {unknown} */ value) => {
    model.set("_kept", { ...model.get("_kept"), [key]: value });
    model.save_changes();
  };
  return {
    read,
    write,
    keys: () => Object.keys(model.get("_kept")).filter((key) => key !== "bookmark"),
    watch: (listener) => listen("change:_kept", listener),
    get bookmark() {
      return read("bookmark") ?? {};
    },
    set bookmark(names) {
      write("bookmark", names);
    },
  };
}

/** @param {Model} model @param {HTMLElement} host @param {Model["on"]} listen */
async function show(model, host, listen) {
  const [files, shelf] = [model.get("_files"), shelfIn(model, listen)];
  const isNew = shelf.bookmark.graph === undefined;
  const { mount } = await importApp(files);
  const ask = connect(model, listen, (words) => warn(words));
  const { store, start, warn } = mount(host, files["style.css"], ask, shelf);
  await start(true); // other cells use the text, so a reload must not change it
  // Python may have assigned to the text while the widget was not on the screen.
  if (isNew) await store.replace({ text: model.get("text") });
  else if (!store.error) await store.load(model.get("text"));
  store.on(["view"], () => {
    if (store.error || store.view.text === model.get("text")) return;
    model.set("text", store.view.text);
    model.save_changes();
  });
  listen("change:text", () => {
    if (model.get("text") !== store.view.text) store.load(model.get("text"));
  });
}

export default {
  /** @param {{model: Model, el: HTMLElement}} context */
  render({ model, el }) {
    const host = document.createElement("div");
    host.style.height = "620px";
    host.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take A for "add a cell"
    for (const kind of ["keydown", "mousedown", "dblclick", "contextmenu"]) {
      host.addEventListener(kind, (event) => event.stopPropagation());
    }
    el.append(host);
    /** @type {Parameters<Model["on"]>[]} */
    const listeners = [];
    // Not awaited: a kernel that is busy running other cells must not hold up their output.
    show(model, host, (event, listener) => {
      listeners.push([event, listener]);
      model.on(event, listener);
    });
    return () => listeners.forEach((pair) => model.off(...pair));
  },
};
