// Answers, and asking for them. Each answer knows the state that it is for, and fades in any other.

import { fadeWhenStale } from "./fading.js";

/** @import {Store} from "./store.js" */

export class Answer {
  #state = "";
  #fade;

  /** @param {Store} store @param {HTMLElement} element */
  constructor(store, element) {
    this.store = store;
    this.element = element;
    this.#fade = fadeWhenStale(store, element, () => this.isCurrent);
  }

  /** Whether it is about the graph in the view. */
  get isCurrent() {
    return this.#state === this.store.state;
  }

  /** An answer for another state never replaces a current one. @param {string} state */
  show(state, /** @type {(Node | string)[]} */ ...parts) {
    if (this.isCurrent && state !== this.#state) return;
    this.#state = state;
    this.element.replaceChildren(...parts);
    this.#fade();
  }
}

/** Each topic has its own lane, so a slow one holds up no other. It has one request under way. */
export class Lane {
  #isRunning = false;

  /**
   * @param {Store} store
   * @param {string} topic
   * @param {Answer[]} answers It asks for as long as one of these is out of date.
   * @param {(reply: any, state: string) => void} show
   * @param {() => boolean} applies Whether the topic is wanted for the graph in the view.
   */
  constructor(store, topic, answers, show, applies = () => true) {
    this.store = store;
    this.topic = topic;
    this.answers = answers;
    this.show = show;
    this.applies = applies;
  }

  /** @param {Promise<unknown>} [after] What goes first. */
  async refresh(after) {
    if (this.#isRunning || !this.#isNeeded) return;
    const { store, topic } = this;
    this.#run(true);
    if (after) await after;
    for (let asked = ""; asked !== store.state && this.#isNeeded;) {
      asked = store.state;
      const about = {
        text: store.view.text,
        effect: store.view.effect,
        data_file: store.data.file,
      };
      const reply = await store.ask({ ask: "answer", topic, ...about });
      if (!reply.unreachable) this.show(reply, asked);
    }
    this.#run(false);
  }

  get #isNeeded() {
    const { meaning, missing } = this.store.view;
    return meaning && !missing && this.applies() && this.answers.some((one) => !one.isCurrent);
  }

  /** @param {boolean} isRunning */
  #run(isRunning) {
    this.#isRunning = isRunning;
    this.answers[0].element.ariaBusy = String(isRunning);
  }
}
