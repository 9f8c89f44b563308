// Who each lane is, what it did up to the moment, and its share of the cost.
import { costOf, noTotals } from "../data/recording.js";
import { html } from "../vendor/libraries.js";
import { compact, counted, totalDollars } from "../words.js";

/** @import { Lane, Row, Totals } from "../types.js" */

/** @param {{lanes: Lane[], totals: Map<string, Totals>, rows: Row[], choose: (seq: number) => void}} props */
export function LaneLabels({ lanes, totals, rows, choose }) {
  const measure = [...totals.values()].some((own) => own.cost) ? "cost" : "tokens";
  const dearest = Math.max(0, ...[...totals.values()].map((own) => own[measure]));
  return lanes.map(({ agent, row, depth, delegations, placed }) => {
    const own = totals.get(agent.id) ?? noTotals();
    const first = delegations[0] ?? placed[0];
    const cost = costOf(own);
    const hasEndedBadly =
      ["failed", "lost", "stopped"].includes(agent.state) && own.last >= (placed.at(-1)?.event.seq ?? 0);
    const work = placed.length ? workOf(own) : "no transcript";
    return html`
      <button key=${agent.id} class="lane" title=${`${agent.label}\n${work}`}
        style=${{ height: `${rows[row].height}px`, paddingLeft: `${12 + Math.min(depth, 4) * 10}px` }}
        onClick=${() => first && choose(first.event.seq)}>
        <span class="share" style=${{ width: `${dearest ? (100 * own[measure]) / dearest : 0}%` }} />
        <span class="row">
          <b class="cut">${agent.label}</b>
          ${own.last > 0 && html`<span class="figure">${cost === null ? `${compact(own.tokens)} tok` : totalDollars(cost, own.unpriced > 0)}</span>`}
        </span>
        <span class="row small" hidden=${!placed.length}>
          <span class="cut muted">${work}</span>
          ${(hasEndedBadly || own.failed > 0) && html`<b class="bad">${hasEndedBadly ? agent.state : `${own.failed} failed`}</b>`}
        </span>
      </button>`;
  });
}

/** @param {Totals} own */
function workOf({ reads, edits, commands, calls }) {
  const parts = Object.entries({ read: reads, edit: edits, run: commands }).filter(([, count]) => count);
  return parts.map(([noun, count]) => counted(count, noun)).join(" · ") || counted(calls, "call");
}
