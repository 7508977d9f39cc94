// Each file has one draft: the work on it, its history, and the file as it was when the work began.
// So a reload, a second tab or a stopped server loses nothing.

/** @import {Work} from "./store.js" */
/** @import {File} from "./types.js" */

/**
 * Where drafts are kept: in the browser, or in a notebook's kernel. `write` may throw.
 * The `bookmark` tells a reloaded page which files were open.
 * @typedef {{read(key: string): string | null, write(key: string, draft: string | null): void,
 *   keys(): string[], watch(listener: () => void): void,
 *   bookmark: {graph?: string, data?: string}}} Shelf
 * @typedef {Work & {saved: {text: string, stamp: string | null}}} Draft
 */

export class Drafts {
  /** Whether the latest draft is on the shelf, which may be full or switched off. */
  isKept = true;
  #latest = "";

  /** @param {Shelf} shelf */
  constructor(shelf) {
    this.shelf = shelf;
  }

  /** @param {string} key */
  hasUnsavedWork(key) {
    const draft = this.#read(key);
    return draft !== null && draft.text !== draft.saved.text;
  }

  /**
   * The draft to go on with, now that the file has been opened.
   * @param {File} file @param {boolean} insists Whether even saved work comes before a newer file.
   * @returns {Draft}
   */
  resume({ key, text, stamp }, insists) {
    const draft = this.#read(key);
    this.#latest = "";
    if (!draft || draft.text === text || (draft.text === draft.saved.text && !insists))
      return { ...draft, text, saved: { text, stamp } };
    // The draft keeps its own stamp, so that Save notices if the file has changed since.
    const { past = [] } = draft;
    return { ...draft, past: past[0] === text ? past : [text, ...past] };
  }

  /** @param {File} file @param {Work} work */
  keep({ key, text, stamp }, work) {
    const draft = JSON.stringify({ ...work, saved: { text, stamp } });
    if (draft === this.#latest) return;
    this.#latest = draft;
    this.isKept = this.#write(key, draft) || (this.#makeRoom() && this.#write(key, draft));
  }

  /** @param {string} key */
  discard(key) {
    this.#latest = "";
    this.#write(key, null);
  }

  /** The draft, if another tab has changed it. @param {string} key */
  news(key) {
    const draft = this.#read(key);
    if (!draft || !this.isKept || JSON.stringify(draft) === this.#latest) return null;
    this.#latest = JSON.stringify(draft);
    return draft;
  }

  /** Gives up the histories of files that have no unsaved work. Gives false if it can't. */
  #makeRoom() {
    try {
      for (const key of this.shelf.keys()) if (!this.hasUnsavedWork(key)) this.#write(key, null);
      return true;
    } catch {
      return false;
    }
  }

  /** @param {string} key @returns {Draft | null} */
  #read(key) {
    try {
      return JSON.parse(this.shelf.read(key) ?? "null");
    } catch {
      return null;
    }
  }

  /** @param {string} key @param {string | null} draft */
  #write(key, draft) {
    try {
      this.shelf.write(key, draft);
      return true;
    } catch {
      return false;
    }
  }
}
