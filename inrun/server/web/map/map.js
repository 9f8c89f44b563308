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
import { useStepping } from "./stepping.js";
import { useView } from "./use-view.js";

/** @import { Layout, Loop, Placed, Totals } from "../types.js" */

// What the header, the summary, the charts and the scrubber take of the window's height.
const HEIGHT_OF_THE_REST = 385;
const ZOOM_STEP = 2;
const ZOOM_INTO_GROUP = 5;
const REACH_OF_A_MOUSE = 12;
const REACH_OF_A_FINGER = 24;

/**
 * @param {{layout: Layout, loops: Loop[], totals: Map<string, Totals>, playhead: Placed | undefined, theme: string,
 *   chosen: Placed | undefined, choose: (seq: number | null, isStep?: boolean) => void, children: unknown}} props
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
  const { view, isZoomed, zoomBy, panBy, fit, reveal } = useView(surface, layout, rows);
  const { along, across } = useStepping(layout, chosen, playhead);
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
    if (playhead) reveal(playhead.place);
  }, [playhead?.event.seq]);

  /** What is under the pointer, and what a click on it does. @param {PointerEvent} pointer */
  function hit({ currentTarget, clientX, clientY, pointerType }) {
    const box = /** @type {HTMLElement} */ (currentTarget).getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    if (y > height) {
      const column = spending.columns.get(Math.floor(x / COLUMN_PIXELS));
      if (!column) return null;
      const dearest = spending.dearestIn(column);
      return { x, y, text: columnWords(column, dearest, spending.inWords), open: () => choose(dearest.seq) };
    }
    const reach = pointerType === "touch" ? REACH_OF_A_FINGER : REACH_OF_A_MOUSE;
    const mark = markAt(marks, x, y + scrolled, reach);
    if (!mark) return null;
    const { event } = mark.first;
    if (mark.count === 1) return { x, y, text: titleOf(event), open: () => choose(event.seq) };
    const text = `${counted(mark.count, SORTS[mark.sort].noun)}. Click to open.`;
    return { x, y, text, open: () => zoomBy(ZOOM_INTO_GROUP, mark.x) };
  }

  /** A finger that moves up or down is the browser's, and scrolls the page. @param {PointerEvent} pointer */
  function onPointerMove(pointer) {
    if (pointer.pointerType !== "touch") setTip(hit(pointer));
    else if (pointer.isPrimary) panBy(pointer.movementX);
  }

  /** @param {KeyboardEvent} key */
  function onKeyDown(key) {
    /** With Shift, requests count too. @param {Placed} placed @param {Placed} [from] */
    const isInLane = ({ lane, event }, from) =>
      (!from || lane === from.lane) && (key.shiftKey || sortOf(event));
    /** A key that is held is one step for Back. @param {Placed | undefined} next */
    const go = (next) => next && choose(next.event.seq, !key.repeat);
    const zoomIn = () => zoomBy(ZOOM_STEP, chosen && view.x(chosen.place));
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowRight: () => go(along(1, isInLane)),
      ArrowLeft: () => go(along(-1, isInLane)),
      ArrowDown: () => go(across(1)),
      ArrowUp: () => go(across(-1)),
      f: () => go(along(1, ({ event }) => hasFailed(event))),
      F: () => go(along(-1, ({ event }) => hasFailed(event))),
      "+": zoomIn,
      "=": zoomIn,
      "-": () => zoomBy(1 / ZOOM_STEP),
      0: fit,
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
    <section class=${isZoomed ? "card map zoomed" : "card map"} aria-label="Map">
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
          onPointerMove=${onPointerMove}
          onClick=${(/** @type {PointerEvent} */ pointer) => (hit(pointer)?.open ?? (() => choose(null)))()}>
          <canvas id="marks" ref=${lanesCanvas} style=${{ height: `${height}px` }} />
          <canvas ref=${chartsCanvas} style=${{ height: `${CHARTS_HEIGHT}px` }} />
          ${playhead && html`<div class="veil" style=${{ transform: `translateX(${Math.max(0, view.x(playhead.place))}px)` }} />`}
          ${tip && html`<div class="tip small cut" role="tooltip" style=${{ top: `${tip.y + 14}px`, left: `${tip.x}px`, translate: `${(-100 * tip.x) / view.width}%` }}>${tip.text}</div>`}
        </div>
      </div>
      ${children}
    </section>`;
}
