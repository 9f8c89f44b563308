// Draws context size, cost and the clock under the lanes, on their axis.
import { clockOf, compact, counted, dollars, duration, isSameDay, titleOf } from "../words.js";
import { groupsInView, indexAt, onePerPixel, rangeInView } from "./in-view.js";
import { contextOf, NOTHING_SPENT } from "./layout.js";

/** @import { Column, Layout, ModelRequest, View } from "../types.js" */
/** @import { Pen } from "./pen.js" */

export const CHART_HEIGHT = 58;
export const CHARTS_HEIGHT = 2 * CHART_HEIGHT + 24;
export const COLUMN_PIXELS = 6;
const HEADROOM = 16;
const TICK_PIXELS = 130;
const MOST_PAUSES = 200;

/**
 * What was spent in each column of the view: dollars, or tokens where nothing has a price.
 * @param {Layout} layout @param {View} view
 */
export function spendingOf({ spent }, view) {
  const isPriced = Boolean(spent.at(-1)?.usd);
  const columnAt = (/** @type {number} */ x) => Math.floor(x / COLUMN_PIXELS);
  /** @type {Map<number, Column>} */
  const columns = new Map();
  for (const { from, to } of groupsInView(spent, view, (x) => (columnAt(x) + 1) * COLUMN_PIXELS)) {
    const [before, last] = [spent[from - 1] ?? NOTHING_SPENT, spent[to - 1]];
    const amount = isPriced ? last.usd - before.usd : last.tokens - before.tokens;
    const rebuilt = isPriced
      ? last.rebuiltUsd - before.rebuiltUsd
      : last.rebuiltTokens - before.rebuiltTokens;
    const x = view.x(spent[from].place);
    if (x >= 0 && x <= view.width) columns.set(columnAt(x), { amount, rebuilt, from, to });
  }
  const amountOf = (/** @type {ModelRequest} */ event) => (isPriced ? (event.cost_usd ?? 0) : event.context);
  return {
    columns,
    inWords: isPriced ? dollars : (/** @type {number} */ n) => `${compact(n)} tokens`,
    dearestIn: (/** @type {Column} */ { from, to }) =>
      spent
        .slice(from, to)
        .map(({ placed }) => /** @type {ModelRequest} */ (placed.event))
        .reduce((a, b) => (amountOf(b) > amountOf(a) ? b : a)),
  };
}

/** A rebuild is named with its own cost, never its request's. @param {Column} column @param {ModelRequest} dearest @param {(amount: number) => string} inWords */
export function columnWords({ amount, rebuilt, from, to }, dearest, inWords) {
  const count = to - from;
  if (count === 1) return `${inWords(dearest.rebuild ? rebuilt : amount)} · ${titleOf(dearest)}`;
  const all = `${inWords(amount)} · ${counted(count, "request")}`;
  return rebuilt ? `${all}, of which ${inWords(rebuilt)} rebuilt the cache` : all;
}

/** @param {Pen} pen @param {View} view @param {Layout} layout @param {ReturnType<typeof spendingOf>} spending */
export function drawCharts(pen, view, layout, spending) {
  for (const y of [CHART_HEIGHT, 2 * CHART_HEIGHT]) pen.begin("line").fillRect(0, y, view.width, 1);
  drawClock(pen, view, layout);
  drawContext(pen, view, layout);
  drawCost(pen, view, spending);
}

/** @param {Pen} pen @param {View} view @param {Layout} layout */
function drawContext(pen, view, layout) {
  const { peak } = layout.spent.at(-1) ?? NOTHING_SPENT;
  if (!peak.size) return;
  for (const { row, contexts } of layout.lanes) {
    const points = onePerPixel(contexts, view).map(({ event, place }) => ({
      x: view.x(place),
      size: contextOf(event),
    }));
    if (!points.length) continue;
    const line = pen.begin(row ? "muted" : "read", { width: row ? 1 : 1.5, alpha: row ? 0.6 : 1 });
    for (const { x, size } of points) {
      line.lineTo(x, CHART_HEIGHT - (size / peak.size) * (CHART_HEIGHT - HEADROOM));
    }
    line.stroke();
    if (row) continue;
    line.lineTo(points[points.length - 1].x, CHART_HEIGHT);
    line.lineTo(points[0].x, CHART_HEIGHT);
    line.globalAlpha = 0.12;
    line.fill();
  }
  writeNear(pen, view, `${compact(peak.size)} tokens`, view.x(peak.place), HEADROOM / 2);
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
  writeNear(pen, view, text, (dearest + 0.5) * COLUMN_PIXELS, CHART_HEIGHT + HEADROOM / 2 + 1);
}

/**
 * Centred on `x`, as far as the edges allow.
 * @param {Pen} pen @param {View} view @param {string} text @param {number} x @param {number} y
 */
function writeNear(pen, view, text, x, y, colour = "text") {
  if (x < 0 || x > view.width) return false;
  const margin = pen.widthOf(text) / 2 + 4;
  return pen.text(text, Math.max(margin, Math.min(x, view.width - margin)), y, colour, "center");
}

/** Each new day is named first, then the longest pauses; clock times take the room that is left. @param {Pen} pen @param {View} view @param {Layout} layout */
function drawClock(pen, view, layout) {
  /** @param {string} text @param {number} x @param {string} colour */
  function label(text, x, colour) {
    if (writeNear(pen, view, text, x, 2 * CHART_HEIGHT + 14, colour))
      pen.begin("branch").fillRect(x, 2 * CHART_HEIGHT, 1, 4);
  }
  const clock = clockOf(layout);
  const steps = onePerPixel(layout.placed, view).filter(({ event }) => event.at);
  for (const [index, { event, place }] of steps.entries()) {
    if (index && !isSameDay(steps[index - 1].event.at, event.at))
      label(clock(event.at), view.x(place), "text");
  }
  const pauses = layout.pauses.slice(...rangeInView(layout.pauses, view));
  for (const { seconds, place } of pauses.sort((a, b) => b.seconds - a.seconds).slice(0, MOST_PAUSES)) {
    const x = view.x(place);
    const cut = pen.begin("branch", { dash: [2, 3] });
    cut.moveTo(x, 0);
    cut.lineTo(x, 2 * CHART_HEIGHT);
    cut.stroke();
    label(`${duration(seconds)} idle`, x, "text");
  }
  for (let x = 30; x < view.width; x += TICK_PIXELS) {
    const placed = layout.placed[indexAt(layout.placed, view, x)];
    if (placed?.event.at) label(clock(placed.event.at), view.x(placed.place), "muted");
  }
}
