// The field, on the picture, in which a node gets its name.

import { html } from "./dom.js";

/** @import {Point} from "./types.js" */

export class NameField {
  /**
   * @param {Point} pixels Where its middle is.
   * @param {string} value
   * @param {() => void} leave Gives the keyboard back.
   * @param {(name: string) => void} done The name is empty if the user gives up.
   */
  constructor([left, top], value, leave, done) {
    const style = `left: ${left}px; top: ${top}px`;
    const words = { "aria-label": "Name", placeholder: "name" };
    this.element = html("input", { class: "name", ...words, value, style });
    this.leave = leave;
    this.element.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      this.press(event.key);
    });
    this.element.addEventListener("blur", () => done(this.element.value.trim()), { once: true });
  }

  /** A key may have been typed before the field was there. @param {string} key */
  press(key) {
    const field = this.element;
    if (key === "Escape") field.value = "";
    if (key === "Escape" || key === "Enter") this.leave();
    else if (key === "Backspace") field.value = field.value.slice(0, -1);
    else if ([...key].length === 1) field.setRangeText(key, field.selectionStart ?? 0, 1e6, "end");
  }
}
