// What Python sends. `picture.py`, `session.py` and `saving.py` are the other side.

/**
 * @typedef {(request: {ask: string} & Record<string, unknown>) => Promise<any>} Ask
 *   Sends a request. It never rejects: a failure is a reply with an `error`, which is `unreachable`
 *   if Python did not hear the request.
 * @typedef {[number, number]} Point
 * @typedef {Record<string, Point>} Places
 * @typedef {[string, ...unknown[]]} Edit
 * @typedef {{nodes: string[], arrows: string[]}} Path
 * @typedef {[string, string, boolean]} Ends An edge's source and target, and whether it is a link.
 * @typedef {{items: ([string] | Ends)[], missing?: Ends[]}} Lit Nodes and edges to light, and edges
 *   that the graph lacks, to draw meanwhile.
 * @typedef {[number, number]} Span From one character of the text to another.
 *
 * @typedef {{fill: string, outline: string, width: number, ink: string, bold: boolean,
 *   square: boolean, dashed: boolean, double: boolean}} Look
 * @typedef {{colour: string, width: number, dashed: boolean, ink: string}} Stroke
 * @typedef {{place: Point, extent: Point}} Rectangle `place` is its centre.
 * @typedef {Rectangle & {lines: string[], look: Look, type: number, corner: number}} Box
 * @typedef {Box & {name: string, label: string, column: string, marks: string[],
 *   mayControl: boolean}} Node
 * @typedef {{curve: Point[], tips: Point[]}} Route Cubic Bézier control points, and the points of
 *   the arrowheads: at the target, and for a link also at the source.
 * @typedef {Route & {source: string, target: string, link: boolean, stroke: Stroke, state: string,
 *   sign: Box | null, size: string, ends: (number | null)[], unit: string}} Edge
 * @typedef {{text: string, look?: Look, stroke?: Stroke}} LegendEntry
 * @typedef {{value: string, text: string, disabled: boolean}} Choice
 * @typedef {{text: string, effect: string, choices: Choice[], nodes: Node[], edges: Edge[],
 *   legend: LegendEntry[], remarks: string[], missing: string, meaning: string, sized: boolean}} View
 *
 * @typedef {{name: string, target: string, text: string, stamp: string | null, key: string}} File
 *   A file as it was when it was opened or saved. `target` is the name that Save uses.
 * @typedef {{file: string, title: string, columns: string[], remarks: string[], reading: number}}
 *   Data `file` is empty for the data that the editor began with, if there are any.
 * @typedef {{title: string, text: string}} Example
 */
export {};
