// Pointing at a part of an answer lights, in the picture, what it is about.

/** @import {Store} from "./store.js" */
/** @import {Lit} from "./types.js" */

/**
 * By the mouse, the keyboard or a tap.
 * @param {HTMLElement} item @param {Lit} lit @param {Store} store
 */
export function lightWhenPointedAt(item, lit, store) {
  // A finger leaves as it lifts, so a tap needs the click.
  for (const event of ["pointerenter", "focusin", "click"])
    item.addEventListener(event, () => item.closest(".stale") || store.light(lit));
  for (const event of ["pointerleave", "focusout"])
    item.addEventListener(event, () => store.lit === lit && store.light(null));
  return item;
}
