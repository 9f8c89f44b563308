// The session in a few figures, up to the moment.
import { costOf, largest } from "../data/recording.js";
import { html } from "../vendor/libraries.js";
import { compact, counted, dollars, totalDollars, whole } from "../words.js";
import { gradeOf, Tile } from "./parts.js";

/** @import { Lane, Totals } from "../types.js" */

/** @param {{totals: {all: Totals, byAgent: Map<string, Totals>}, lanes: Lane[], score: number | null, isLowerBound: boolean}} props */
export function Summary({ totals: { all, byAgent }, lanes, score, isLowerBound }) {
  const costIn = (/** @type {Lane} */ lane) => byAgent.get(lane.agent.id)?.cost ?? 0;
  const [dearest] = byAgent.size > 1 ? largest(lanes, costIn, 1) : [];
  const started = lanes.filter(
    ({ agent, delegations }) => byAgent.has(agent.id) || delegations[0]?.event.seq <= all.last,
  );
  const share = dearest && `${Math.round((100 * costIn(dearest)) / all.cost)}% by ${dearest.agent.label}`;
  const unpriced = all.unpriced > 0 && `${counted(all.unpriced, "request")} unpriced`;
  const unkept = isLowerBound && "lacks some subagents";
  // A draft does not tell these, so none so far is not yet none.
  const found = (/** @type {number} */ count) => (all.drafts && !count ? "…" : whole(count));
  return html`
    <dl class="tiles" aria-label="Summary">
      <${Tile} name="Cost" value=${totalDollars(costOf(all), isLowerBound || all.unpriced > 0)} note=${unpriced || unkept || share || `${compact(all.tokens)} tokens in`} />
      <${Tile} name="Agents" value=${whole(started.length)} note=${counted(all.calls, "call")} />
      <${Tile} name="Failures" value=${found(all.failed)} tone=${all.open ? "bad" : ""} note=${all.failed ? `${all.open ? whole(all.open) : "none"} still open` : ""} />
      <${Tile} name="Cache rebuilds" value=${found(all.rebuilds)} tone=${all.rebuilds ? "warn" : ""} note=${all.rebuildCost ? `cost ${dollars(all.rebuildCost)}` : ""} />
      <${Tile} name="Folds" value=${found(all.folds)} note=${all.folds ? `${compact(all.charsSaved)} characters saved` : ""} />
      ${all.trims > 0 && html`<${Tile} name="Trims" value=${whole(all.trims)} note=${`about ${compact(all.tokensTrimmed)} tokens`} />`}
      <${Tile} name="Score" value=${String(score ?? "–")} tone=${gradeOf(score)} note=${score === null ? "" : "of 100"} />
    </dl>`;
}
