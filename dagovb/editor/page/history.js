// The steps that can be undone and redone.

/** @import {Places} from "./types.js" */

/** @typedef {{text: string, places?: Places}} Moment */
/** @typedef {{past?: string[], future?: string[]}} Texts */

const SAME_STEP = 1500; // changes of one kind that are this close together are undone together
const MOST_STEPS = 500;
const MOST_KEPT = 50_000; // characters each way, in a draft

export class History {
  #step = { kind: "", time: 0 };

  /** @param {Texts} texts */
  constructor({ past = [], future = [] } = {}) {
    /** @type {Moment[]} */
    this.past = past.map((text) => ({ text }));
    /** @type {Moment[]} */
    this.future = future.map((text) => ({ text }));
  }

  /** The nearest steps, for a draft. @returns {Texts} */
  get texts() {
    return { past: nearest(this.past), future: nearest(this.future) };
  }

  /** Call this before a change. @param {Moment} now @param {string} kind */
  remember(now, kind) {
    const time = performance.now();
    if (!kind || kind !== this.#step.kind || time - this.#step.time > SAME_STEP)
      this.past.push(now);
    if (this.past.length > MOST_STEPS) this.past.shift();
    this.future.length = 0;
    this.#step = { kind, time };
  }

  /** Gives the moment one step away, if there is one. @param {Moment} now @param {boolean} back */
  travel(now, back) {
    const [from, to] = back ? [this.past, this.future] : [this.future, this.past];
    this.#step.kind = "";
    if (from.length) to.push(now);
    return from.pop();
  }
}

/** @param {Moment[]} moments */
function nearest(moments) {
  let [first, size] = [moments.length, 0];
  while (first > 0 && size < MOST_KEPT) size += moments[--first].text.length;
  return moments.slice(first).map(({ text }) => text);
}
