// The border between a pane and the picture, which can be dragged to resize them.

import { html } from "./dom.js";

const STEP = 2; // per cent of the editor, for an arrow key
const [LEAST, MOST] = [10, 60];

/**
 * Panes lie side by side, or on a tall screen one above another. Each way has its own size.
 * @param {HTMLElement} pane @param {1 | -1} side 1 if the pane comes before its border.
 */
export function border(pane, side) {
  const label = `Size of the pane: ${pane.ariaLabel}`;
  const element = html("div", { class: "border", role: "separator", "aria-label": label });
  element.tabIndex = 0;

  /** @param {(share: number, percent: (x: number, y: number) => number) => number} change */
  function resize(change) {
    const body = /** @type {HTMLElement} */ (pane.parentElement);
    const isStacked = getComputedStyle(body).flexDirection === "column";
    const percent = (/** @type {number} */ x, /** @type {number} */ y) =>
      100 * (isStacked ? y / body.offsetHeight : x / body.offsetWidth);
    const wanted = change(percent(pane.offsetWidth, pane.offsetHeight), percent);
    const share = Math.min(MOST, Math.max(LEAST, wanted));
    pane.style.setProperty(isStacked ? "--height" : "--width", `${share}%`);
    element.ariaValueNow = share.toFixed();
  }

  element.addEventListener("pointerdown", ({ pointerId }) => element.setPointerCapture(pointerId));
  element.addEventListener("pointermove", ({ pointerId, x, y }) => {
    if (!element.hasPointerCapture(pointerId)) return;
    const { left, top } = element.getBoundingClientRect();
    resize((share, percent) => share + side * percent(x - left, y - top));
  });
  element.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    resize((share) => share + side * step * STEP);
  });
  return element;
}
