// Draws the lanes, from the back to the front.
import { shortTarget } from "../words.js";
import { onePerPixel, rangeInView } from "./in-view.js";
import { filesOf } from "./layout.js";
import { heightOf, sortOf } from "./marks.js";

/** @import { Lane, Layout, Loop, Mark, Placed, View } from "../types.js" */
/** @import { Pen } from "./pen.js" */

// With more events in view than this, the links of all files would be a haze; only the chosen file's show.
const MOST_EVENTS_LINKED = 400;
const LOWEST_LANE_WITH_LABELS = 44;
const LONGEST_LABEL = 26;

/**
 * @param {Pen} pen @param {View} view
 * @param {{layout: Layout, loops: Loop[], marks: Mark[], chosen: Placed | undefined}} scene
 */
export function drawLanes(pen, view, { layout, loops, marks, chosen }) {
  for (const lane of layout.lanes) drawLane(pen, view, lane);
  drawLoops(pen, view, layout, loops);
  const [from, to] = rangeInView(layout.placed, view);
  const linked = to - from <= MOST_EVENTS_LINKED ? layout.placed.slice(from, to) : [];
  for (const path of new Set(linked.flatMap(({ event }) => filesOf(event)))) {
    drawLinks(pen, view, layout.byFile.get(path) ?? [], { alpha: 0.22, width: 1 });
  }
  for (const path of chosen ? filesOf(chosen.event) : []) {
    drawLinks(pen, view, layout.byFile.get(path) ?? [], { alpha: 0.9, width: 1.5 });
  }
  for (const { sort, x, y, first, count } of marks) {
    const { event, lane } = first;
    const isOpen = count === 1 && event.type === "call" && ["running", "stopped"].includes(event.state);
    pen.shape(sort, x, y, sizeOf(view, lane, count), isOpen);
  }
  drawLabels(pen, view, marks);
  for (const lane of layout.lanes) noteNoTranscript(pen, view, lane);
  if (chosen) {
    const ring = pen.begin("text", { width: 1.5 });
    ring.arc(...pointOf(view, chosen), 11, 0, 2 * Math.PI);
    ring.stroke();
  }
}

/** @param {View} view @param {Lane} lane @param {number} count */
function sizeOf(view, lane, count) {
  const height = Math.max(view.rows[lane.row].height, 34);
  const single = Math.min(5, height / 11);
  return Math.min(single + Math.log2(count) * 0.7, 6.5, height / 7.5);
}

/** @param {View} view @param {Placed} placed @returns {[number, number]} */
function pointOf(view, placed) {
  return [view.x(placed.place), heightOf(view, placed.lane, sortOf(placed.event))];
}

/** @param {Pen} pen @param {View} view @param {Lane} lane */
function drawLane(pen, view, lane) {
  const { top, height } = view.rows[lane.row];
  pen.begin("line", { alpha: 0.6 }).fillRect(0, top + height - 1, view.width, 1);
  const first = lane.delegations[0] ?? lane.placed[0];
  if (!first) return;
  const y = heightOf(view, lane, null);
  const start = view.x(first.place);
  const end = Math.max(view.x((lane.placed.at(-1) ?? first).place), start + 12);
  const hasFailed = ["failed", "lost"].includes(lane.agent.state);
  const line = pen.begin(hasFailed ? "failed" : "branch", { width: 2 });
  line.moveTo(lane.delegations.length ? start + 8 : start, y);
  line.lineTo(end, y);
  line.stroke();
  const branch = pen.begin("branch", { width: 1.25 });
  for (const delegation of lane.delegations) {
    const [x, from] = pointOf(view, delegation);
    branch.moveTo(x, from);
    branch.arcTo(x, y, x + 8, y, 8);
  }
  branch.stroke();
  if (hasFailed) pen.shape("failed", end, y, sizeOf(view, lane, 1));
}

/** Right of its branch, or else left of it. @param {Pen} pen @param {View} view @param {Lane} lane */
function noteNoTranscript(pen, view, lane) {
  if (lane.placed.length || !lane.delegations.length) return;
  const [text, x, y] = ["no transcript", view.x(lane.delegations[0].place), heightOf(view, lane, null)];
  if (!pen.text(text, x + 22, y)) pen.text(text, x - pen.widthOf(text) - 6, y);
}

/** @param {Pen} pen @param {View} view @param {Layout} layout @param {Loop[]} loops in the order of their starts */
function drawLoops(pen, view, layout, loops) {
  /** How far each lane is coloured. Bands on top of each other would hide the marks. @type {Map<Lane, number>} */
  const coloured = new Map();
  for (const loop of loops) {
    const failed = layout.bySeq.get(loop.failed[0]);
    const last = layout.bySeq.get(loop.passed ?? loop.failed.at(-1) ?? 0);
    if (!failed || !last) continue;
    const [left, right] = [view.x(failed.place) - 9, view.x(last.place) + 9];
    if (right < 0 || left > view.width) continue;
    const start = Math.max(left, coloured.get(failed.lane) ?? left);
    if (right >= start + 9) {
      const band = pen.begin("loop", { alpha: 0.17 });
      const { top, height } = view.rows[failed.lane.row];
      band.roundRect(start, top + 1, right - start, height - 3, start === left ? 5 : 0);
      band.fill();
      coloured.set(failed.lane, right);
    }
    // Where the whole loop is one spot, a ring would only hide its failure.
    if (loop.passed === null || right - left < 26) continue;
    const ring = pen.begin("good", { width: 2 });
    ring.arc(...pointOf(view, last), sizeOf(view, last.lane, 1) + 3.5, 0, 2 * Math.PI);
    ring.stroke();
  }
}

/** @param {Pen} pen @param {View} view @param {Placed[]} all @param {{alpha: number, width: number}} style */
function drawLinks(pen, view, all, style) {
  const touches = onePerPixel(all, view);
  const links = pen.begin("read", style);
  for (let i = 1; i < touches.length; i++) {
    const [fromX, fromY] = pointOf(view, touches[i - 1]);
    const [toX, toY] = pointOf(view, touches[i]);
    const lift = Math.min((toX - fromX) / 5, view.rows[touches[i].lane.row].height / 5);
    links.moveTo(fromX, fromY);
    links.quadraticCurveTo((fromX + toX) / 2, (fromY + toY) / 2 - lift, toX, toY);
  }
  links.stroke();
}

/** Names a mark where its track has room before the next one. @param {Pen} pen @param {View} view @param {Mark[]} marks */
function drawLabels(pen, view, marks) {
  for (const track of Map.groupBy(marks, (mark) => mark.y).values()) {
    track.sort((a, b) => a.x - b.x);
    for (const [index, { x, y, first, count, sort }] of track.entries()) {
      const { event, lane } = first;
      const room = (track[index + 1]?.x ?? view.width) - x - 20;
      if (view.rows[lane.row].height < LOWEST_LANE_WITH_LABELS) break;
      // The label of a subagent's lane already says what it was asked.
      if (room < 14 || event.draft || sort === "delegate" || (sort === "prompt" && lane.depth)) continue;
      const name = event.type === "call" ? shortTarget(event) : "text" in event ? event.text : event.cause;
      const label = fitted(pen, count > 1 ? `×${count}` : name.split("\n", 1)[0], room);
      if (!label) continue;
      const isOnLine = y === heightOf(view, lane, null);
      pen.text(label, x + 11, isOnLine ? y - 9 : y, sort === "failed" ? "failed" : "muted");
    }
  }
}

/** Empty where too little would be left to read. @param {Pen} pen @param {string} text @param {number} room */
function fitted(pen, text, room) {
  if (text.length <= LONGEST_LABEL && pen.widthOf(text) <= room) return text;
  for (let length = Math.min(text.length, LONGEST_LABEL); length >= 6; length -= 2) {
    const cut = `${text.slice(0, length)}…`;
    if (pen.widthOf(cut) <= room) return cut;
  }
  return "";
}
