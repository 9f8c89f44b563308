// Draws context size, cost and the clock under the lanes, on their axis.
import { bisectLeft } from "../vendor/libraries.js";
import { clockOf, compact, counted, dollars, duration, titleOf } from "../words.js";

/** @import { Column, Layout, View } from "../types.js" */
/** @import { Pen } from "./pen.js" */

export const CHART_HEIGHT = 58;
export const CHARTS_HEIGHT = 2 * CHART_HEIGHT + 24;
export const COLUMN_PIXELS = 6;
const HEADROOM = 16;
const TICK_PIXELS = 130;

/**
 * What was spent in each column of the view: dollars, or tokens where nothing has a price.
 * @param {Layout} layout @param {View} view
 */
export function spendingOf(layout, view) {
  const isPriced = layout.placed.some(({ event }) => event.type === "request" && event.cost_usd);
  /** @type {Map<number, Column>} */
  const columns = new Map();
  for (const { event, place } of layout.placed) {
    const x = view.x(place);
    if (event.type !== "request" || x < 0 || x > view.width) continue;
    const index = Math.floor(x / COLUMN_PIXELS);
    const column = columns.get(index) ?? { amount: 0, rebuilt: 0, count: 0, most: -1, dearest: event };
    const amount = isPriced ? (event.cost_usd ?? 0) : event.context;
    column.amount += amount;
    column.rebuilt += (isPriced ? event.rebuild?.cost_usd : event.rebuild?.tokens) ?? 0;
    column.count++;
    if (amount > column.most) [column.most, column.dearest] = [amount, event];
    columns.set(index, column);
  }
  return { columns, inWords: isPriced ? dollars : (/** @type {number} */ n) => `${compact(n)} tokens` };
}

/** A rebuild is named with its own cost, never its request's. @param {Column} column @param {(amount: number) => string} inWords */
export function columnWords({ amount, rebuilt, count, dearest }, inWords) {
  if (count === 1) return `${inWords(dearest.rebuild ? rebuilt : amount)} · ${titleOf(dearest)}`;
  const all = `${inWords(amount)} · ${counted(count, "request")}`;
  return rebuilt ? `${all}, of which ${inWords(rebuilt)} rebuilt the cache` : all;
}

/** @param {Pen} pen @param {View} view @param {Layout} layout @param {ReturnType<typeof spendingOf>} spending */
export function drawCharts(pen, view, layout, spending) {
  for (const y of [CHART_HEIGHT, 2 * CHART_HEIGHT]) pen.begin("line").fillRect(0, y, view.width, 1);
  drawContext(pen, view, layout);
  drawCost(pen, view, spending);
  drawClock(pen, view, layout);
}

/** @param {Pen} pen @param {View} view @param {Layout} layout */
function drawContext(pen, view, layout) {
  const series = layout.lanes.map((lane) =>
    lane.placed.flatMap(({ event, place }) =>
      event.type === "request" && !event.side && event.context
        ? [{ x: view.x(place), size: event.context }]
        : [],
    ),
  );
  const peak = series.flat().reduce((a, b) => (b.size > a.size ? b : a), { x: 0, size: 0 });
  if (!peak.size) return;
  for (const [row, points] of series.entries()) {
    if (!points.length) continue;
    const line = pen.begin(row ? "muted" : "read", { width: row ? 1 : 1.5, alpha: row ? 0.6 : 1 });
    for (const { x, size } of thinned(points)) {
      line.lineTo(x, CHART_HEIGHT - (size / peak.size) * (CHART_HEIGHT - HEADROOM));
    }
    line.stroke();
    if (row) continue;
    line.lineTo(points[points.length - 1].x, CHART_HEIGHT);
    line.lineTo(points[0].x, CHART_HEIGHT);
    line.globalAlpha = 0.12;
    line.fill();
  }
  labelPeak(pen, view, `${compact(peak.size)} tokens`, peak.x, HEADROOM / 2);
}

/** One point for each pixel is enough. @param {{x: number, size: number}[]} points */
function thinned(points) {
  return points.filter(({ x }, index) => Math.floor(x) !== Math.floor(points[index + 1]?.x));
}

/** @param {Pen} pen @param {View} view @param {ReturnType<typeof spendingOf>} spending */
function drawCost(pen, view, { columns, inWords }) {
  const peak = Math.max(0, ...[...columns.values()].map((column) => column.amount));
  if (!peak) return;
  const scale = (CHART_HEIGHT - HEADROOM) / peak;
  for (const [index, { amount, rebuilt }] of columns) {
    const x = index * COLUMN_PIXELS;
    pen.begin("branch").fillRect(x, 2 * CHART_HEIGHT, COLUMN_PIXELS - 1, -Math.max(1, amount * scale));
    if (rebuilt)
      pen.begin("rebuild").fillRect(x, 2 * CHART_HEIGHT, COLUMN_PIXELS - 1, -Math.max(3, rebuilt * scale));
  }
  const dearest = [...columns].find(([, column]) => column.amount === peak)?.[0] ?? 0;
  // Over an orange bar, a sum is read as the rebuild's cost, so it has to be that.
  const rebuilt = columns.get(dearest)?.rebuilt ?? 0;
  const text = rebuilt > peak / 2 ? `${inWords(rebuilt)} rebuilt` : inWords(peak);
  labelPeak(pen, view, text, (dearest + 0.5) * COLUMN_PIXELS, CHART_HEIGHT + HEADROOM / 2 + 1);
}

/** @param {Pen} pen @param {View} view @param {string} text @param {number} x @param {number} y */
function labelPeak(pen, view, text, x, y) {
  if (x < 0 || x > view.width) return;
  const margin = pen.widthOf(text) / 2 + 4;
  pen.text(text, Math.max(margin, Math.min(x, view.width - margin)), y, "text", "center");
}

/** The longest pauses are named first; clock times take the room that is left. @param {Pen} pen @param {View} view @param {Layout} layout */
function drawClock(pen, view, layout) {
  /** @type {number[]} */
  const taken = [];
  /** @param {string} text @param {number} x @param {string} colour */
  function label(text, x, colour) {
    if (x < 28 || x > view.width - 28 || taken.some((other) => Math.abs(other - x) < 76)) return;
    taken.push(x);
    pen.begin("branch").fillRect(x, 2 * CHART_HEIGHT, 1, 4);
    pen.text(text, x, 2 * CHART_HEIGHT + 14, colour, "center");
  }
  for (const { seconds, before, after } of layout.pauses
    .toSorted((a, b) => b.seconds - a.seconds)
    .slice(0, 200)) {
    const x = view.x((before.place + after.place) / 2);
    const cut = pen.begin("branch", { dash: [2, 3] });
    cut.moveTo(x, 0);
    cut.lineTo(x, 2 * CHART_HEIGHT);
    cut.stroke();
    label(`${duration(seconds)} idle`, x, "text");
  }
  const clock = clockOf(layout);
  const places = layout.placed.map((placed) => placed.place);
  for (let x = 30; x < view.width; x += TICK_PIXELS) {
    const placed = layout.placed[bisectLeft(places, view.placeAt(x))];
    if (placed?.event.at) label(clock(placed.event.at), view.x(placed.place), "muted");
  }
}
