// The pieces of a period's report. Each takes its part of the JSON of `inrun report --since`.
import { html } from "../vendor/libraries.js";
import { day, dollars, partName, percent, totalDollars, whole } from "../words.js";
import { Tile } from "./parts.js";

/** @import { Period, PeriodRow } from "../types.js" */

const MOST_ROWS = 8;

/** @param {{title: string, children?: unknown}} props */
export function Panel({ title, children }) {
  return html`<section class="card panel" aria-label=${title}><h2>${title}</h2>${children}</section>`;
}

/** @param {{before: Period["before"]}} props */
export function Before({ before }) {
  if (!before) return html`<${Tile} name="The period before" value="–" note="nothing to compare with" />`;
  const change = before.change_pct;
  const note =
    change === null ? "" : `now ${percent(Math.abs(change) / 100)} ${change < 0 ? "lower" : "higher"}`;
  return html`<${Tile} name="The period before" value=${totalDollars(before.cost_usd, before.lower_bound)} note=${note} />`;
}

/** @param {{chart: Period["chart"]}} props */
export function CostChart({ chart: { unit, bars } }) {
  const top = Math.max(0, ...bars.map((bar) => bar.cost_usd));
  if (!top) return null;
  const words = (/** @type {Period["chart"]["bars"][0]} */ { first_day, last_day, cost_usd }) =>
    `${day(first_day)}${last_day === first_day ? "" : ` to ${day(last_day)}`}: ${dollars(cost_usd)}`;
  return html`
    <${Panel} title=${`Cost by ${unit}`}>
      <span class="small muted">${dollars(top)}</span>
      <ol class="columns">
        ${bars.map(
          (bar) => html`
          <li title=${words(bar)} aria-label=${words(bar)}>
            ${bar.cost_usd > 0 && html`<i style=${{ height: `${(100 * bar.cost_usd) / top}%` }} />`}
          </li>`,
        )}
      </ol>
      <p class="row small muted"><span>${day(bars[0].first_day)}</span><span>${day(bars[bars.length - 1].last_day)}</span></p>
    <//>`;
}

/** @param {{name: string, note?: string, figure: string, share: number}} props */
function Share({ name, note, figure, share }) {
  return html`
    <div class="portion">
      <p class="row"><span>${name}</span><span class="figure"><b>${figure}</b> <span class="muted">${percent(share)}</span></span></p>
      ${note && html`<p class="small muted">${note}</p>`}
      <span class="bar"><i style=${{ width: `${100 * share}%` }} /></span>
    </div>`;
}

/** In billed tokens where too much has no price. @param {{parts: Period["parts"], inDollars: boolean}} props */
export function CostParts({ parts, inDollars }) {
  const rows = Object.entries(parts)
    .map(([name, part]) => ({ name, ...part, amount: (inDollars ? part.cost_usd : part.billed_tokens) ?? 0 }))
    .filter(({ name, amount }) => amount > 0 && name !== "host_only")
    .sort((a, b) => b.amount - a.amount);
  const total = rows.reduce((sum, row) => sum + row.amount, 0);
  return html`
    <${Panel} title="Where it went">
      ${rows.map(
        ({ name, amount, estimated }) => html`
        <${Share} name=${partName(name)} share=${amount / total} figure=${(estimated ? "~" : "") + (inDollars ? dollars : whole)(amount)} />`,
      )}
      <p class="small muted">
        ${!inDollars && "In billed tokens, which are weighted by price. "}~ marks an estimate. Text is carried, and paid for, on
        every request until it leaves the context.
      </p>
    <//>`;
}

/** @param {{title: string, rows: (PeriodRow & {name: string, note: string})[], total: number | null}} props */
export function CostRows({ title, rows, total }) {
  const shares = rows.map(
    (row) => html`
    <${Share} name=${row.name} note=${row.note} figure=${totalDollars(row.cost_usd, row.lower_bound)}
      share=${total ? (row.cost_usd ?? 0) / total : 0} />`,
  );
  const others = shares.splice(MOST_ROWS);
  return html`
    <${Panel} title=${title}>
      ${shares}
      ${others.length > 0 && html`<details><summary>${whole(others.length)} more</summary>${others}</details>`}
    <//>`;
}

/** @param {{changes: Period["changes"]}} props */
export function TopChanges({ changes }) {
  return html`
    <${Panel} title="What would have saved most">
      ${changes.map(
        ({ title, command, usd_saved, saved_pct, loses_context, gives_up, sampled }) => html`
        <div class="item">
          <p class="row">
            <b>${title}</b>
            <span class="figure">${usd_saved !== null && html`<b class="good">~${dollars(usd_saved)} </b>`}${percent(saved_pct / 100)}</span>
          </p>
          <p>
            <span class=${loses_context ? "pill warn" : "pill good"}>${loses_context ? "Loses context" : "Loses no context"}</span>
            <span class="muted"> The catch: ${gives_up}.${sampled && " The figure is rough: it comes from a sample of sessions."}</span>
          </p>
          <pre>${command}</pre>
        </div>`,
      )}
      ${changes.length > 1 && html`<p class="small muted">Each figure is for that change alone. They overlap, so they do not add up.</p>`}
      ${changes.length === 0 && html`<p class="muted">No change that inrun knows of would have saved much more.</p>`}
    <//>`;
}
