// What the user can do to the picture. The mouse, the keys and the buttons all come here.

import { hasFocus } from "./dom.js";
import { endsOf, keyOf } from "./store.js";

/** @import {Canvas} from "./canvas.js" */
/** @import {Store} from "./store.js" */
/** @import {Edge, Edit, Node, Point} from "./types.js" */

export class Actions {
  /** @type {{from: Node, link: boolean} | null} An edge that waits for its other end. */
  drawing = null;

  /**
   * @type {Promise<boolean> | null} While an edit is making what will be selected, this is set. It
   *   resolves to whether that was made, and is still selected.
   */
  arrival = null;

  /** @param {Store} store @param {Canvas} canvas */
  constructor(store, canvas) {
    this.store = store;
    this.canvas = canvas;
    store.on(["begin"], () => this.drawing && this.cancel());
  }

  /** Enter on a node ends the edge that is being drawn, or else switches the control. */
  activate(/** @type {Node} */ node) {
    return this.drawing ? this.endEdge(node.place) : this.mark(node, "adjusted");
  }

  /** @param {Node} node @param {string} mark */
  mark(node, mark) {
    return this.store.edit([["mark", node.name, mark]]);
  }

  /** @param {Edge} edge @param {string} size */
  size(edge, size, slider = "") {
    return this.store.edit([["size", ...endsOf(edge), size]], slider);
  }

  /** @param {Node | Edge} item */
  async remove(item) {
    await this.store.edit([
      "name" in item ? ["remove", item.name] : ["disconnect", ...endsOf(item)],
    ]);
    this.canvas.focus();
  }

  /** @param {Point} place @param {(name: string) => Edit[]} more Edits to make with this one. */
  add(place = this.#freePlace(), more = () => []) {
    this.canvas.askName(place, "", (name) => {
      const placing = Object.fromEntries([[name, place]]);
      this.#editAndSelect([["add", name], ["place", placing], ...more(name)], [name]);
    });
  }

  /** Changes the words in the node's box: its label, or else its name. @param {Node} node */
  rename({ name, label, place }) {
    this.canvas.askName(place, label.replaceAll("\n", " ") || name, (words) => {
      if (label) this.store.edit([["describe", name, "label", words]]);
      else this.#editAndSelect([["rename", name, words]], [words]);
    });
  }

  /** @param {Node} node @param {Point} place */
  async move(node, place) {
    const { held } = this.canvas;
    held.set(node.name, place);
    this.canvas.draw();
    const placing = Object.fromEntries([[node.name, place]]);
    await this.store.edit([["place", placing]], `move ${node.name}`);
    if (held.get(node.name) !== place) return;
    held.delete(node.name);
    this.canvas.draw();
  }

  /** @param {Node} from @param {boolean} link */
  startEdge(from, link) {
    this.drawing = { from, link };
    this.store.say(`Click the other end, or go to it with ← → and press Enter. Esc cancels.`);
    this.canvas.focus();
  }

  /** @param {Point} point */
  aimEdge(point) {
    if (this.drawing) this.canvas.sketch(this.drawing, point);
  }

  /** Ends the edge at the node that is there, or at a new one. @param {Point} point */
  endEdge(point) {
    if (!this.drawing) return;
    const { from, link } = this.drawing;
    const target = this.canvas.nodeAt(point)?.name;
    this.cancel();
    if (target === undefined)
      return this.add(point, (name) => [["connect", from.name, name, link]]);
    if (target === from.name) return;
    const ends = link ? [from.name, target].sort() : [from.name, target];
    this.#editAndSelect([["connect", ...ends, link]], [...ends, link]);
  }

  cancel() {
    this.drawing = null;
    this.canvas.sketch(null);
    this.store.say("");
  }

  /** Moves the selection and the keyboard there. @param {Node | Edge} item */
  goTo(item) {
    this.store.select(keyOf(item));
    this.canvas.focus();
    if (!("name" in item)) return;
    this.canvas.viewport.reveal(item.place);
    this.aimEdge(item.place);
  }

  /** @param {Edit[]} edits @param {unknown[]} item The parts of its key. */
  #editAndSelect(edits, item) {
    const { store, canvas } = this;
    const [before, key] = [store.selection, JSON.stringify(item)];
    store.select(key);
    const arrival = store.edit(edits).then((isMade) => {
      const isWanted = store.selection === key;
      if (this.arrival === arrival) this.arrival = null;
      if (isWanted && !isMade) store.select(before);
      if (hasFocus(canvas.frame)) canvas.focus();
      return isWanted && isMade;
    });
    this.arrival = arrival;
  }

  /** Left of the middle, right of it, above, below, and then ever further out. @returns {Point} */
  #freePlace() {
    const [x, y] = this.canvas.viewport.centre;
    const steps = [
      [-1, 0],
      [1, 0],
      [0, -1],
      [0, 1],
      [-1, -1],
      [1, -1],
      [-1, 1],
      [1, 1],
    ];
    for (let ring = 1; ; ring += 0.5) {
      for (const [across, down] of steps) {
        /** @type {Point} */
        const place = [x + 150 * ring * across, y + 110 * ring * down];
        if (!this.canvas.nodeAt(place, 55)) return place;
      }
    }
  }
}
