// The file that the work belongs to: opening another, and saving.

import { choose, confirm, html } from "./dom.js";
import { Drafts } from "./drafts.js";

/** @import {Draft, Shelf} from "./drafts.js" */
/** @import {Store} from "./store.js" */
/** @import {Example, File} from "./types.js" */

export class Files extends EventTarget {
  /** @type {File} */
  file = { name: "", target: "", text: "", stamp: null, key: "" };
  /** @type {Example[]} */
  examples = [];
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #isSaving = false;

  /** @param {Store} store @param {HTMLElement} root @param {Shelf} shelf */
  constructor(store, root, shelf) {
    super();
    this.store = store;
    this.root = root;
    this.shelf = shelf;
    this.drafts = new Drafts(shelf);
    store.on(["state"], () => this.#keep());
    store.on(["data"], () => (shelf.bookmark = { ...shelf.bookmark, data: store.data.file }));
    shelf.watch(() => {
      const draft = this.drafts.news(this.file.key);
      if (draft) this.#take(this.file, draft);
    });
  }

  get isSaved() {
    return this.store.text === this.file.text;
  }

  /**
   * Opens what was open before a reload, or else what the editor began with.
   * @param {boolean} insists Whether the text comes back even if the file has changed since.
   */
  async start(insists) {
    const { graph, data = "" } = this.shelf.bookmark;
    if (!(await this.store.useData(data))) await this.store.useData("");
    return (await this.open(graph, insists)) || this.open(undefined);
  }

  /** Resolves to whether it is open. @param {string | undefined} name Empty for no file. */
  open(name, insists = false) {
    return this.#inTurn(() => this.#open(name, insists));
  }

  /** The text gets no file, so that Save can't put it in the place of one. @param {string} text */
  async openText(text) {
    const left = this.isSaved ? "" : this.file.name;
    if (this.file.name && !(await this.open(""))) return;
    await this.store.load(text);
    if (left) this.store.say(`Your unsaved work on ${left} is kept. Open brings it back.`);
  }

  /** @param {string} name Empty to ask for one. */
  async save(name = this.file.target) {
    if (this.#isSaving) return;
    this.#isSaving = true;
    await this.#inTurn(() => this.#save(name)).finally(() => (this.#isSaving = false));
  }

  /** @param {string | undefined} name @param {boolean} insists */
  async #open(name, insists) {
    const { store, drafts } = this;
    const { error, unreachable, examples, remark, ...file } = await store.ask({
      ask: "open",
      name,
    });
    if (error && !unreachable) store.say(error);
    if (error) return false;
    if (this.file.key) await store.settled();
    const risk = "The browser can't keep it, so it is lost if you go on.";
    const isSafe = drafts.isKept || this.isSaved;
    if (!isSafe && !(await confirm(this.root, "Your work is not saved", risk, "Go on")))
      return false;
    this.examples = examples;
    const draft = drafts.resume(file, insists);
    store.select("");
    await this.#take(file, draft);
    const start = file.text ? "the file as it is on disk" : "an empty page";
    const resumed = this.isSaved ? "" : `This is your unsaved work. Undo leads back to ${start}.`;
    store.say([resumed, remark].filter(Boolean).join(" "));
    return true;
  }

  /** The file, its stamp, the text and the history all change together. @param {File} file */
  #take(file, /** @type {Draft} */ draft) {
    this.file = { ...file, ...draft.saved };
    const shown = this.store.replace(draft);
    this.#announce();
    return shown;
  }

  /** @param {string} name @param {{stamp?: string, may_drop?: boolean}} agreed */
  async #save(name, agreed = {}) {
    const { store, file } = this;
    name ||= await this.#askName();
    if (!name) return;
    await store.settled();
    const { screen } = store;
    const stamp = name === file.name ? this.file.stamp : null;
    const reply = await store.ask({ ask: "save", ...screen, name, stamp, ...agreed });
    if (reply.error) return store.say(`Not saved. ${reply.unreachable ? "" : reply.error}`);
    if (reply.drops) {
      if (await store.mayDrop(reply.drops)) await this.#save(name, { ...agreed, may_drop: true });
    } else if (reply.conflict) {
      const choices = ["Save under another name", "Replace it", "Cancel"];
      const theirs = [html("p", {}, "It holds this:"), html("pre", {}, reply.theirs)];
      const choice = await choose(this.root, reply.conflict, theirs, choices);
      if (choice === choices[0]) await this.#save("");
      if (choice === choices[1]) await this.#save(name, { ...agreed, stamp: reply.stamp });
    } else {
      if (reply.key !== file.key) this.drafts.discard(file.key); // the work has moved on
      this.file = reply;
      // The text may have gained positions.
      if (store.text === screen.text) await store.load(reply.text, screen.places);
      this.#announce();
    }
  }

  /** Resolves to "" if the user gives up. */
  async #askName() {
    const field = html("input", { value: this.file.target || "graph.dag" });
    const label = html("label", {}, "File name, ending in .dag or .dot", field);
    const choice = choose(this.root, "Save as", [label], ["Save", "Cancel"]);
    field.setSelectionRange(0, field.value.lastIndexOf("."));
    const typed = (await choice) === "Save" ? field.value.trim() : "";
    const name = typed && !typed.includes(".") ? `${typed}.dag` : typed;
    if (!name || name === this.file.name) return name;
    const { key = "" } = await this.store.ask({ ask: "open", name });
    if (!this.drafts.hasUnsavedWork(key)) return name;
    const risk = "That work is lost if you save this graph under the same name.";
    return (await confirm(this.root, `${name} has unsaved work`, risk, "Replace it")) ? name : "";
  }

  #announce() {
    this.#keep();
    this.shelf.bookmark = { ...this.shelf.bookmark, graph: this.file.name };
    this.dispatchEvent(new Event("change"));
  }

  #keep() {
    if (this.file.key) this.drafts.keep(this.file, this.store.work);
  }

  /** No file is opened while another is being saved. @template T @param {() => Promise<T>} task */
  #inTurn(task) {
    const done = this.#queue.then(task);
    this.#queue = done.catch(reportError);
    return done;
  }
}
