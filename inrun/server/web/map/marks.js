// The marks in view at one zoom. Events of one sort that would overlap become a group.
import { hasFailed } from "../data/recording.js";
import { groupsInView } from "./in-view.js";

/** @import { Lane, Mark, Sort, SessionEvent, View } from "../types.js" */

const GROUP_PIXELS = 15;

/**
 * A sort's track is its distance from the lane's line, so that height as well as shape and colour tells it.
 * @type {Record<Sort, {track: number, noun: string}>}
 */
export const SORTS = {
  read: { track: -1, noun: "read" },
  other: { track: -1, noun: "other call" },
  edit: { track: 0, noun: "edit" },
  delegate: { track: 0, noun: "delegation" },
  command: { track: 1, noun: "command" },
  prompt: { track: 0, noun: "prompt" },
  removal: { track: 0, noun: "compaction" },
  trim: { track: 0, noun: "trim" },
  fold: { track: -1, noun: "folded result" },
  failed: { track: 1, noun: "failure" },
};
/** Later sorts are drawn over earlier ones. @type {Sort[]} */
const DRAWING_ORDER = [
  "other",
  "read",
  "command",
  "edit",
  "removal",
  "trim",
  "delegate",
  "prompt",
  "fold",
  "failed",
];

/** @param {SessionEvent} event @returns {Sort | null} */
export function sortOf(event) {
  if (hasFailed(event)) return "failed";
  if (event.type === "prompt") return event.typed ? "prompt" : null;
  if (event.type === "request") return null;
  if (event.type === "removal") return event.trim ? "trim" : "removal";
  if (event.type === "failure") return "other";
  if (event.fold) return "fold";
  if (event.kind === "write") return "edit";
  const { kind } = event;
  return kind === "read" || kind === "edit" || kind === "command" || kind === "delegate" ? kind : "other";
}

/** @param {View} view @param {Lane} lane @param {Sort | null} sort */
export function heightOf(view, lane, sort) {
  const { top, height } = view.rows[lane.row];
  return top + (0.5 + (sort ? SORTS[sort].track : 0) * 0.28) * height;
}

/** @param {Lane[]} lanes @param {View} view @returns {Mark[]} */
export function marksOf(lanes, view) {
  return DRAWING_ORDER.flatMap((sort) =>
    lanes.flatMap((lane) => {
      const track = lane.bySort.get(sort) ?? [];
      return groupsInView(track, view, (x) => x + GROUP_PIXELS).map(({ from, to }) => ({
        sort,
        x: view.x((track[from].place + track[to - 1].place) / 2),
        y: heightOf(view, lane, sort),
        first: track[from],
        count: to - from,
      }));
    }),
  );
}

/** @param {Mark[]} marks @param {number} x @param {number} y @param {number} reach */
export function markAt(marks, x, y, reach) {
  let nearest = null;
  for (const mark of marks) {
    const distance = Math.hypot(mark.x - x, mark.y - y);
    if (distance <= reach) [nearest, reach] = [mark, distance];
  }
  return nearest;
}
