// The text beside the picture. A copy of it lies underneath, to mark the places of mistakes.

import { button, html } from "./dom.js";

/** @import {Store} from "./store.js" */

/** @param {Store} store */
export function source(store) {
  const underlay = html("pre", { "aria-hidden": "true" });
  const area = html("textarea", {
    "aria-label": "The graph as text",
    placeholder: "Type or paste a graph:\n\nx [exposure]\ny [outcome]\nu -> {x y} [+]\nx -> y",
    spellcheck: "false",
    autocapitalize: "off",
    input: ({ target }) => store.type(target.value),
    scroll: ({ target }) => underlay.scrollTo(0, target.scrollTop),
  });
  const messages = html("div", { class: "messages", role: "status" });

  store.on(["text"], () => {
    underlay.replaceChildren();
    if (area.value === store.text) return;
    const caret = carried(area.selectionStart, area.value, store.text);
    area.value = store.text;
    area.setSelectionRange(caret, caret);
  });

  store.on(["view"], () => {
    const { text, error, marks, view } = store;
    area.ariaInvalid = String(Boolean(error));
    const pieces = cut(text, marks.flat());
    const marked = pieces.map((piece, at) => (at % 2 ? html("mark", {}, piece || " ") : piece));
    underlay.replaceChildren(...(marks.length ? [...marked, "\n "] : []));
    if (marks.length) underlay.scrollTo(0, area.scrollTop);
    if (!error) return messages.replaceChildren(...view.remarks.map((line) => html("p", {}, line)));
    const goThere = () => {
      area.setSelectionRange(pieces[0].length, pieces[0].length + pieces[1].length);
      area.focus();
      const { offsetTop } = /** @type {HTMLElement} */ (marked[1]);
      area.scrollTo(0, offsetTop - area.clientHeight / 2);
    };
    const offer = marks.length ? [button("Go to the error", goThere)] : [];
    messages.replaceChildren(html("p", { class: "error" }, error), ...offer);
  });

  const sheet = html("div", { class: "sheet" }, underlay, area);
  return html("section", { class: "source", "aria-label": "Text" }, sheet, messages);
}

/** Python counts characters, and JavaScript counts some twice. @param {string} text */
function cut(text, /** @type {number[]} */ places) {
  const letters = [...text];
  return [0, ...places].map((start, index) => letters.slice(start, places[index]).join(""));
}

/**
 * Where the caret belongs once the text has changed: by the same words, or else after the change.
 * @param {number} caret @param {string} old @param {string} text
 */
function carried(caret, old, text) {
  if (text.startsWith(old.slice(0, caret))) return caret;
  const start = old.slice(0, caret).lastIndexOf("\n") + 1;
  const line = old.slice(start).split("\n")[0];
  const moved = `\n${text}\n`.indexOf(`\n${line}\n`);
  if (line.trim() && moved >= 0) return moved + caret - start;
  let same = 0; // characters at the end
  while (
    same < Math.min(old.length - caret, text.length) &&
    old.at(-1 - same) === text.at(-1 - same)
  )
    same += 1;
  return text.length - same;
}
