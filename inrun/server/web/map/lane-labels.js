// Who each lane is, what it did up to the moment, and its share of the cost.
import { costOf, noTotals } from "../data/recording.js";
import { html, useMemo, useRef } from "../vendor/libraries.js";
import { compact, counted, totalDollars } from "../words.js";

/** @import { Lane, Row, Totals } from "../types.js" */

const NO_TOTALS = noTotals();

/** @param {{lanes: Lane[], totals: Map<string, Totals>, rows: Row[], choose: (seq: number) => void}} props */
export function LaneLabels({ lanes, totals, rows, choose }) {
  const measure = [...totals.values()].some((own) => own.cost) ? "cost" : "tokens";
  const dearest = Math.max(0, ...[...totals.values()].map((own) => own[measure]));
  return lanes.map((lane) => {
    const own = totals.get(lane.agent.id) ?? NO_TOTALS;
    const share = dearest ? Math.round((100 * own[measure]) / dearest) : 0;
    return html`<${LaneLabel} key=${lane.agent.id} lane=${lane} own=${own} share=${share} rows=${rows} choose=${choose} />`;
  });
}

/**
 * A scrub changes few of them. `rows` is new whenever the session has changed.
 * @param {{lane: Lane, own: Totals, share: number, rows: Row[], choose: (seq: number) => void}} props
 */
function LaneLabel({ lane: { agent, row, depth, delegations, placed }, own, share, rows, choose }) {
  const latest = useRef(choose);
  latest.current = choose;
  return useMemo(() => {
    const first = delegations[0] ?? placed[0];
    const cost = costOf(own);
    const hasEndedBadly =
      ["failed", "lost", "stopped"].includes(agent.state) && own.last >= (placed.at(-1)?.event.seq ?? 0);
    const work = placed.length ? workOf(own) : "no transcript";
    return html`
      <button class="lane" title=${`${agent.label}\n${work}`}
        style=${{ height: `${rows[row].height}px`, paddingLeft: `${12 + Math.min(depth, 4) * 10}px` }}
        onClick=${() => first && latest.current(first.event.seq)}>
        <span class="share" style=${{ width: `${share}%` }} />
        <span class="row">
          <b class="cut">${agent.label}</b>
          ${own.last > 0 && html`<span class="figure">${cost === null ? `${compact(own.tokens)} tok` : totalDollars(cost, own.unpriced > 0)}</span>`}
        </span>
        <span class="row small" hidden=${!placed.length}>
          <span class="cut muted">${work}</span>
          ${(hasEndedBadly || own.failed > 0) && html`<b class="bad">${hasEndedBadly ? agent.state : `${own.failed} failed`}</b>`}
        </span>
      </button>`;
  }, [own.last, share, rows]);
}

/** @param {Totals} own */
function workOf({ reads, edits, commands, calls }) {
  const parts = Object.entries({ read: reads, edit: edits, run: commands }).filter(([, count]) => count);
  return parts.map(([noun, count]) => counted(count, noun)).join(" · ") || counted(calls, "call");
}
