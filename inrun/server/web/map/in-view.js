// Finds what is in view by bisection, so that drawing costs by the pixel and not by the event.
import { bisector } from "../vendor/libraries.js";

/** @import { View } from "../types.js" */

// What lies just outside still reaches in.
const FRINGE_PIXELS = 15;
const byPlace = bisector((/** @type {{place: number}} */ { place }) => place);

/** Of the first at `x` or right of it. @param {{place: number}[]} list @param {View} view @param {number} x */
export function indexAt(list, view, x) {
  return byPlace.left(list, view.placeAt(x));
}

/** The first index in view, and the one after the last. @param {{place: number}[]} list @param {View} view */
export function rangeInView(list, view) {
  return [indexAt(list, view, -FRINGE_PIXELS), indexAt(list, view, view.width + FRINGE_PIXELS)];
}

/**
 * Splits what is in view into ranges of indexes. A group that starts at `x` ends before `endOf(x)`.
 * @param {{place: number}[]} list @param {View} view @param {(x: number) => number} endOf
 */
export function groupsInView(list, view, endOf) {
  const groups = [];
  for (let [from, end] = rangeInView(list, view); from < end; ) {
    const to = byPlace.left(list, view.placeAt(endOf(view.x(list[from].place))), from + 1, end);
    groups.push({ from, to });
    from = to;
  }
  return groups;
}

/** The last of each pixel, and the two that a line leaves the view for. @template {{place: number}} T @param {T[]} list @param {View} view */
export function onePerPixel(list, view) {
  const [start, end] = rangeInView(list, view);
  const inner = groupsInView(list, view, (x) => Math.floor(x) + 1).map(({ to }) => list[to - 1]);
  return [list[start - 1], ...inner, list[end]].filter(Boolean);
}
