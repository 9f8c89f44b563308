// The map: lanes over charts on one axis. Scrubbing only moves a veil, so it redraws no mark.
import { hasFailed } from "../data/recording.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";
import { counted, titleOf } from "../words.js";
import {
  CHART_HEIGHT,
  CHARTS_HEIGHT,
  COLUMN_PIXELS,
  columnWords,
  drawCharts,
  spendingOf,
} from "./draw-charts.js";
import { drawLanes } from "./draw-lanes.js";
import { LaneLabels } from "./lane-labels.js";
import { Legend } from "./legend.js";
import { markAt, marksOf, SORTS, sortOf } from "./marks.js";
import { Pen } from "./pen.js";
import { rowsOf } from "./rows.js";
import { useView } from "./use-view.js";

/** @import { Layout, Loop, Placed, Totals } from "../types.js" */

// What the header, the summary, the charts and the scrubber take of the window's height.
const HEIGHT_OF_THE_REST = 385;
const ZOOM_STEP = 2;
const ZOOM_INTO_GROUP = 5;

/**
 * @param {{layout: Layout, loops: Loop[], totals: Map<string, Totals>, playhead: number | null, theme: string,
 *   chosen: Placed | undefined, choose: (seq: number | null) => void, children: unknown}} props
 */
export function SessionMap({ layout, loops, totals, playhead, theme, chosen, choose, children }) {
  const surface = useRef(/** @type {HTMLElement | null} */ (null));
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const lanesCanvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const chartsCanvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [scrolled, setScrolled] = useState(0);
  const [tip, setTip] = useState(/** @type {{x: number, y: number, text: string} | null} */ (null));

  const room = Math.max(380, innerHeight - HEIGHT_OF_THE_REST);
  const rows = useMemo(() => rowsOf(layout.lanes, room), [layout, room]);
  const height = Math.min(
    room,
    rows.reduce((sum, row) => sum + row.height, 0),
  );
  const { view, isZoomed, zoomBy, fit, reveal } = useView(surface, layout.placed.length, rows);
  const marks = useMemo(() => marksOf(layout.lanes, view), [layout, view]);
  const spending = useMemo(() => spendingOf(layout, view), [layout, view]);

  // The canvas is only as high as what shows, since hundreds of lanes would pass a browser's limit.
  useLayoutEffect(() => {
    if (!lanesCanvas.current || !view.width) return;
    const pen = new Pen(lanesCanvas.current, view.width, height);
    pen.context.translate(0, -scrolled);
    drawLanes(pen, view, { layout, loops, marks, chosen });
    lanesCanvas.current.dataset.marks = String(marks.length);
  }, [marks, loops, chosen, scrolled, height, theme]);
  useLayoutEffect(() => {
    if (!chartsCanvas.current || !view.width) return;
    drawCharts(new Pen(chartsCanvas.current, view.width, CHARTS_HEIGHT), view, layout, spending);
  }, [spending, theme]);
  useEffect(() => {
    if (!chosen) return;
    reveal(chosen.place);
    const { top, height: laneHeight } = rows[chosen.lane.row];
    if (top < scrolled || top + laneHeight > scrolled + height) scroller.current?.scrollTo({ top });
  }, [chosen?.event.seq]);
  useEffect(() => {
    if (playhead !== null) reveal(playhead);
  }, [playhead]);

  /** What is under the pointer, and what a click on it does. @param {MouseEvent} pointer */
  function hit({ currentTarget, clientX, clientY }) {
    const box = /** @type {HTMLElement} */ (currentTarget).getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    if (y > height) {
      const column = spending.columns.get(Math.floor(x / COLUMN_PIXELS));
      if (!column) return null;
      return {
        x,
        y,
        text: columnWords(column, spending.inWords),
        open: () => choose(column.dearest.seq),
      };
    }
    const mark = markAt(marks, x, y + scrolled);
    if (!mark) return null;
    const [{ event }, ...others] = mark.members;
    if (!others.length) return { x, y, text: titleOf(event), open: () => choose(event.seq) };
    const text = `${counted(mark.members.length, SORTS[mark.sort].noun)}. Click to open.`;
    return { x, y, text, open: () => zoomBy(ZOOM_INTO_GROUP, mark.x) };
  }

  /** @param {number} direction @param {(placed: Placed) => unknown} wanted */
  function step(direction, wanted) {
    const ordered = direction > 0 ? layout.placed : layout.placed.toReversed();
    const next = ordered.slice(chosen ? ordered.indexOf(chosen) + 1 : 0).find(wanted);
    if (next) choose(next.event.seq);
  }

  /** @param {number} direction */
  function changeLane(direction) {
    const { place, lane } = chosen ?? layout.placed[0];
    const ahead =
      direction > 0 ? layout.lanes.slice(lane.row + 1) : layout.lanes.slice(0, lane.row).reverse();
    const candidates = ahead.find((other) => other.placed.length)?.placed ?? [];
    const next = candidates.find((other) => other.place >= place && sortOf(other.event)) ?? candidates.at(-1);
    if (next) choose(next.event.seq);
  }

  /** @param {KeyboardEvent} key */
  function onKeyDown(key) {
    /** With Shift, requests count too. @param {Placed} placed */
    const isInLane = ({ lane, event }) =>
      (!chosen || lane === chosen.lane) && (key.shiftKey || sortOf(event));
    const zoomIn = () => zoomBy(ZOOM_STEP, chosen && view.x(chosen.place));
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowRight: () => step(1, isInLane),
      ArrowLeft: () => step(-1, isInLane),
      ArrowDown: () => changeLane(1),
      ArrowUp: () => changeLane(-1),
      f: () => step(1, ({ event }) => hasFailed(event)),
      F: () => step(-1, ({ event }) => hasFailed(event)),
      "+": zoomIn,
      "=": zoomIn,
      "-": () => zoomBy(1 / ZOOM_STEP),
      0: fit,
      Escape: () => choose(null),
    };
    if (key.ctrlKey || key.metaKey || key.altKey || !actions[key.key]) return;
    key.preventDefault();
    actions[key.key]();
  }

  /** @param {WheelEvent} wheel */
  function scrollLanes(wheel) {
    const lanes = /** @type {HTMLElement} */ (scroller.current);
    const before = lanes.scrollTop;
    if (!wheel.ctrlKey && !wheel.metaKey) lanes.scrollTop += wheel.deltaY;
    if (lanes.scrollTop !== before) wheel.preventDefault();
  }

  const hidden = rows.filter((row) => row.top + row.height / 2 > scrolled + height).length;
  const chartLabel = { height: `${CHART_HEIGHT}px` };
  return html`
    <section class="card map" aria-label="Map">
      <div class="row toolbar">
        <${Legend} theme=${theme} />
        <div class="row">
          <button class="plain" aria-label="Zoom out" disabled=${!isZoomed} onClick=${() => zoomBy(1 / ZOOM_STEP)}>−</button>
          <button class="plain" aria-label="Zoom in" onClick=${() => zoomBy(ZOOM_STEP)}>+</button>
          <button class="plain" disabled=${!isZoomed} onClick=${fit}>Fit</button>
        </div>
      </div>
      <div class="plot">
        <div class="labels">
          <div class="lanes" ref=${scroller} style=${{ height: `${height}px` }}
            onScroll=${() => setScrolled(scroller.current?.scrollTop ?? 0)}>
            <${LaneLabels} lanes=${layout.lanes} totals=${totals} rows=${rows} choose=${choose} />
          </div>
          ${hidden > 0 && html`<div class="more small" style=${{ top: `${height}px` }}>↓ ${counted(hidden, "more agent")}</div>`}
          <div class="chart" style=${chartLabel}><b>Context size</b><span class="small muted"><i class="swatch read" />main <i class="swatch" />subagents</span></div>
          <div class="chart" style=${chartLabel}><b>Cost</b><span class="small muted"><i class="swatch" />requests <i class="swatch rebuild" />cache rebuilds</span></div>
        </div>
        <div class=${tip ? "surface pointing" : "surface"} ref=${surface} tabindex="0" role="application"
          aria-label="Events. Arrow keys choose one, F the next failure, plus and minus zoom."
          onKeyDown=${onKeyDown} onWheel=${scrollLanes} onMouseLeave=${() => setTip(null)}
          onMouseMove=${(/** @type {MouseEvent} */ pointer) => setTip(hit(pointer))}
          onClick=${(/** @type {MouseEvent} */ pointer) => (hit(pointer)?.open ?? (() => choose(null)))()}>
          <canvas id="marks" ref=${lanesCanvas} style=${{ height: `${height}px` }} />
          <canvas ref=${chartsCanvas} style=${{ height: `${CHARTS_HEIGHT}px` }} />
          ${playhead !== null && html`<div class="veil" style=${{ transform: `translateX(${Math.max(0, view.x(playhead))}px)` }} />`}
          ${tip && html`<div class="tip small cut" role="tooltip" style=${{ top: `${tip.y + 14}px`, left: `${tip.x}px`, translate: `${(-100 * tip.x) / view.width}%` }}>${tip.text}</div>`}
        </div>
      </div>
      ${children}
    </section>`;
}
