// Which part of the picture is on the screen: panning, zooming and fitting.

/** @import {Point, Rectangle} from "./types.js" */

// In pixels, enough for a node's handles, which are larger for a finger.
const MARGIN = matchMedia("(any-pointer: coarse)").matches ? 40 : 26;

export class Viewport extends EventTarget {
  /** @type {Point} The point of the picture that is at the middle of the screen. */
  centre = [0, 0];
  scale = 1.3;
  /** @type {DOMRect | undefined} The frame's, as of the last fit. To ask anew would slow a click. */
  #size;

  /** @param {SVGSVGElement} frame @param {SVGGElement} content */
  constructor(frame, content) {
    super();
    this.frame = frame;
    this.content = content;
  }

  /** The width and height that a fitted picture may fill. */
  get room() {
    const { width, height } = this.#size ?? this.frame.getBoundingClientRect();
    return [width - 2 * MARGIN, height - 2 * MARGIN];
  }

  /** @param {Rectangle | null} box */
  fit(box) {
    this.#size = this.frame.getBoundingClientRect();
    const [width, height] = this.room;
    if (width <= 0 || height <= 0) return;
    // A small graph grows with the screen, so that a projector shows it large.
    const largest = Math.max(1.2, Math.min(width / 420, height / 280));
    this.scale = Math.min(largest, ...(box ? [width / box.extent[0], height / box.extent[1]] : []));
    this.centre = box ? box.place : [0, 0];
    this.#apply();
  }

  /** @param {number} factor @param {Point} about The point that stays where it is. */
  zoom(factor, [x, y] = this.centre) {
    const scale = Math.min(8, Math.max(0.05, this.scale * factor));
    const shrink = this.scale / scale;
    this.centre = [x + (this.centre[0] - x) * shrink, y + (this.centre[1] - y) * shrink];
    this.scale = scale;
    this.#apply();
  }

  /** @param {number} dx @param {number} dy In points. */
  pan(dx, dy) {
    this.centre = [this.centre[0] - dx, this.centre[1] - dy];
    this.#apply();
  }

  /** Pans just enough to bring a point onto the screen. @param {Point} point */
  reveal(point) {
    const [dx, dy] = this.room.map((size, axis) => {
      const reach = Math.max(0, size / 2 / this.scale);
      const offset = point[axis] - this.centre[axis];
      return Math.min(reach, Math.max(-reach, offset)) - offset;
    });
    this.pan(dx, dy);
  }

  /** @param {{clientX: number, clientY: number}} event @returns {Point} */
  pointOf(event) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return [
      this.centre[0] + (event.clientX - left - width / 2) / this.scale,
      this.centre[1] + (event.clientY - top - height / 2) / this.scale,
    ];
  }

  /** From the frame's upper left corner. @param {Point} point @returns {Point} */
  pixelsOf([x, y]) {
    const { width, height } = this.#size ?? this.frame.getBoundingClientRect();
    return [
      width / 2 + (x - this.centre[0]) * this.scale,
      height / 2 + (y - this.centre[1]) * this.scale,
    ];
  }

  #apply() {
    const origin = this.pixelsOf([0, 0]);
    this.content.setAttribute("transform", `translate(${origin}) scale(${this.scale})`);
    this.dispatchEvent(new Event("change"));
  }
}
