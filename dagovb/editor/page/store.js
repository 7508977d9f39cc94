// The work: its text, the last good view of it, what is selected, and the history.
// Changes run one at a time, each on the text that the one before it left.

import { History } from "./history.js";

/** @import {Moment, Texts} from "./history.js" */
/** @import {Ask, Data, Edge, Edit, Lit, Node, Path, Places, Span, View} from "./types.js" */

/**
 * "begin" comes when the user asks for a change, and "state" with every step toward its view.
 * @typedef {"begin" | "state" | "text" | "view" | "arranged" | "data" | "select" | "light" |
 *   "notice"} Change
 * @typedef {{text: string, effect?: string} & Texts} Work
 */

const TYPING_PAUSE = 200;

/** @param {Node | Edge} item */
export function keyOf(item) {
  return JSON.stringify("name" in item ? [item.name] : endsOf(item));
}

/** @param {Edge} edge */
export function endsOf(edge) {
  return [edge.source, edge.target, edge.link];
}

/** The nodes and edges of a path. @param {Path} path @returns {Lit} */
export function along({ nodes, arrows }) {
  /** @type {Lit["items"]} */
  const items = nodes.map((name) => [name]);
  nodes.slice(1).forEach((there, index) => {
    const [here, arrow] = [nodes[index], arrows[index]];
    if (arrow !== "←") items.push([here, there, arrow === "↔"]);
    if (arrow !== "→") items.push([there, here, arrow === "↔"]);
  });
  return { items };
}

export class Store {
  text = "";
  effect = "total";
  history = new History();
  /** @type {Data} */
  data = { file: "", title: "", columns: [], remarks: [], reading: 0 };
  /** @type {View} */
  view = {
    text: "",
    effect: "",
    choices: [],
    nodes: [],
    edges: [],
    legend: [],
    remarks: [],
    missing: "",
    meaning: "",
    sized: false,
  };
  /** What is wrong with the text. The view is then that of an earlier text. */
  error = "";
  /** @type {Span[]} Where the error or the remarks point. */
  marks = [];
  notice = "";
  /** The key of what is selected, which may not be in the view yet. */
  selection = "";
  /** @type {Lit | null} */
  lit = null;
  /** The width and height that the picture may fill. */
  room = () => [0, 0];

  #events = new EventTarget();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  #latest = { slider: "" };
  #timer = 0;

  /** @param {Ask} ask @param {(parts: string) => Promise<boolean>} mayDrop Asks the user. */
  constructor(ask, mayDrop) {
    this.ask = ask;
    this.mayDrop = mayDrop;
  }

  /** @param {Change[]} changes @param {() => unknown} listener */
  on(changes, listener) {
    for (const change of changes) this.#events.addEventListener(change, listener);
  }

  /** All that an answer about the view depends on. */
  get state() {
    return JSON.stringify([this.view.effect, this.data.reading, this.view.meaning]);
  }

  /** Whether the view shows everything that the user has done. */
  get isSettled() {
    return !this.#waiting && this.#isShown;
  }

  /** What most requests hold. */
  get screen() {
    const { text, effect } = this;
    return { text, effect, places: this.#places, room: this.room(), data_file: this.data.file };
  }

  /** @returns {Work} */
  get work() {
    return { text: this.text, effect: this.effect, ...this.history.texts };
  }

  get selected() {
    return this.find(this.selection);
  }

  /** @param {string} key */
  find(key) {
    return [...this.view.nodes, ...this.view.edges].find((item) => keyOf(item) === key);
  }

  /** @param {string} key Empty to select nothing. */
  select(key) {
    if (key === this.selection) return;
    this.selection = key;
    this.#emit("select");
  }

  /** @param {Lit | null} lit */
  light(lit) {
    if (lit === this.lit) return;
    this.lit = lit;
    this.#emit("light");
  }

  /** @param {string} notice */
  say(notice) {
    if (!notice && !this.notice) return;
    this.notice = notice;
    this.light(null);
    this.#emit("notice");
  }

  /** The user has typed. The picture follows once they pause. @param {string} text */
  type(text) {
    this.#emit("begin");
    this.history.remember(this.#now, "typing");
    this.#setText(text);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.settled(), TYPING_PAUSE);
  }

  /** Takes a whole new text, as a step that can be undone. @param {string} text */
  load(text, places = /** @type {Places | undefined} */ (undefined)) {
    return this.#change(() => {
      if (text === this.text) return;
      this.history.remember(this.#now, "");
      return this.#restore({ text, places });
    });
  }

  /** Puts other work, with its own history, in the place of this at once. @param {Work} work */
  replace(work) {
    this.history = new History(work);
    this.effect = work.effect ?? "total";
    this.#setText(work.text);
    return this.#change(() => this.#catchUp());
  }

  /** @param {string} effect */
  askAbout(effect) {
    this.effect = effect;
    return this.#change(() => this.#catchUp());
  }

  /** Resolves to whether the data could be read. @param {string} file */
  useData(file) {
    return this.#change(async () => {
      const { error, ...data } = await this.ask({ ask: "columns", data_file: file });
      this.say(error ?? "");
      if (error) return false;
      this.data = { file, ...data };
      this.#emit("data");
      await this.#restore({ text: this.text }); // the picture depends on the data too
      return true;
    });
  }

  /** Resolves when the view has caught up with all changes so far. */
  settled() {
    return this.#inTurn(() => this.#catchUp());
  }

  /**
   * Resolves to whether the edits were made.
   * @param {Edit[]} edits
   * @param {string} slider Names a slider, of whose waiting edits only the last is made.
   */
  edit(edits, slider = "") {
    const ticket = (this.#latest = { slider });
    return this.#change(async () => {
      if (slider && this.#latest !== ticket && this.#latest.slider === slider) return false;
      await this.#catchUp();
      if (this.error) {
        this.say("The text has an error. Mend it, or undo, before you change the picture.");
        return false;
      }
      const { screen } = this;
      const reply = await this.ask({ ask: "edit", ...screen, edits });
      if (reply.error && !reply.unreachable) this.say(reply.error);
      if (reply.cycle)
        this.light(along({ nodes: reply.cycle, arrows: reply.cycle.map(() => "→") }));
      if (reply.error || (reply.drops && !(await this.mayDrop(reply.drops)))) return false;
      if (screen.text !== this.text) {
        this.say("Your change to the picture was not made, because the text changed meanwhile.");
        return false;
      }
      if (reply.text !== this.text) this.history.remember(this.#now, slider);
      this.#setText(reply.text);
      this.#show(reply, edits.at(-1)?.[0] === "tidy");
      return true;
    });
  }

  undo() {
    return this.#travel(true);
  }

  redo() {
    return this.#travel(false);
  }

  /** @returns {Places} */
  get #places() {
    return Object.fromEntries(this.view.nodes.map((node) => [node.name, node.place]));
  }

  get #isShown() {
    return !this.error && this.view.text === this.text && this.view.effect === this.effect;
  }

  get #now() {
    return { text: this.text, places: this.view.text === this.text ? this.#places : undefined };
  }

  /** @param {boolean} back */
  #travel(back) {
    return this.#change(() => {
      const moment = this.history.travel(this.#now, back);
      return moment && this.#restore(moment);
    });
  }

  async #catchUp() {
    if (!this.#isShown) await this.#restore({ text: this.text });
  }

  /** @param {Moment} moment */
  async #restore({ text, places }) {
    this.#setText(text);
    const known = places ? { places } : { before: this.view.text };
    const reply = await this.ask({ ask: "view", ...this.screen, ...known });
    if (text === this.text && !reply.unreachable) this.#show(reply, true);
  }

  /** @param {View & {error?: string, marks?: Span[]}} reply @param {boolean} arranged */
  #show(reply, arranged) {
    const before = JSON.stringify(this.#places);
    this.error = reply.error ?? "";
    this.marks = reply.marks ?? [];
    if (!this.error) this.view = reply;
    this.light(null);
    this.#emit("view");
    if (arranged && before !== JSON.stringify(this.#places)) this.#emit("arranged");
    this.#emit("state");
  }

  /** @param {string} text */
  #setText(text) {
    if (text === this.text) return;
    this.text = text;
    this.#emit("text");
    this.#emit("state");
  }

  /** @template T @param {() => T} change */
  #change(change) {
    this.#waiting += 1;
    this.say("");
    this.#emit("begin");
    this.#emit("state");
    return this.#inTurn(async () => {
      try {
        return await change();
      } finally {
        this.#waiting -= 1;
        this.#emit("state");
      }
    });
  }

  /** @template T @param {() => Promise<T>} task */
  #inTurn(task) {
    const done = this.#queue.then(task);
    this.#queue = done.catch(reportError);
    return done;
  }

  /** @param {Change} change */
  #emit(change) {
    this.#events.dispatchEvent(new Event(change));
  }
}
