// The marks in view at one zoom. Events of one sort that would overlap become a group.
import { hasFailed } from "../data/recording.js";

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
// Later sorts are drawn over earlier ones.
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

/** @param {Lane[]} lanes @param {View} view */
export function marksOf(lanes, view) {
  /** @type {Mark[]} */
  const marks = [];
  for (const lane of lanes) {
    /** @type {Map<Sort, Mark>} */
    const open = new Map();
    for (const placed of lane.placed) {
      const x = view.x(placed.place);
      const sort = sortOf(placed.event);
      if (!sort || x < -GROUP_PIXELS || x > view.width + GROUP_PIXELS) continue;
      const group = open.get(sort);
      if (group && x - view.x(group.members[0].place) < GROUP_PIXELS) {
        group.members.push(placed);
        group.x += (x - group.x) / group.members.length;
      } else {
        const mark = { sort, x, y: heightOf(view, lane, sort), members: [placed] };
        open.set(sort, mark);
        marks.push(mark);
      }
    }
  }
  return marks.sort((a, b) => DRAWING_ORDER.indexOf(a.sort) - DRAWING_ORDER.indexOf(b.sort));
}

/** @param {Mark[]} marks @param {number} x @param {number} y */
export function markAt(marks, x, y) {
  let nearest = null;
  let reach = 12;
  for (const mark of marks) {
    const distance = Math.hypot(mark.x - x, mark.y - y);
    if (distance <= reach) [nearest, reach] = [mark, distance];
  }
  return nearest;
}
