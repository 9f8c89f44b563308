// A period's report, as `inrun report --since 30d --html` writes it.
import { Empty, Tile } from "./panels/parts.js";
import { Before, CostChart, CostParts, CostRows, TopChanges } from "./panels/period.js";
import { html } from "./vendor/libraries.js";
import { baseName, counted, day, dollars, totalDollars, whole } from "./words.js";

/** @import { Period } from "./types.js" */

/** @param {{report: Period}} props */
export function PeriodPage({ report }) {
  if (!report.requests) return html`<${Empty} title="No request was billed under these filters" />`;
  const { days, recorded_usd: total } = report;
  const groups = (/** @type {Period["models"]} */ rows, nameOf = (/** @type {string} */ name) => name) =>
    rows.map((row) => ({ ...row, name: nameOf(row.name), note: counted(row.sessions, "session") }));
  const sessions = report.dearest_sessions.map((row) => ({
    ...row,
    name: row.first_prompt || row.id,
    note: `${baseName(row.repository)}, ${day(row.started)}, ${row.id}`,
  }));
  return html`
    <h1>${day(days[0].day)} to ${day(days[days.length - 1].day)}</h1>
    ${report.project && html`<p class="panel muted">Projects that match ${report.project}</p>`}
    <dl class="tiles" aria-label="Summary">
      <${Tile} name="Cost" value=${totalDollars(total, report.lower_bound)} note="at API prices" />
      <${Before} before=${report.before} />
      <${Tile} name="Sessions" value=${whole(report.sessions)} note=${counted(report.requests, "request")} />
    </dl>
    <${CostChart} chart=${report.chart} />
    <div class="period">
      <${TopChanges} changes=${report.changes} />
      <${CostParts} parts=${report.parts} inDollars=${report.in_dollars} />
      <${CostRows} title="Dearest sessions" rows=${sessions} total=${total} />
      <${CostRows} title="By project" rows=${groups(report.projects, (name) => name || "(unknown)")} total=${total} />
      <${CostRows} title="By model" rows=${groups(report.models)} total=${total} />
      <${CostRows} title="By coding agent" rows=${groups(report.hosts.map((row) => ({ ...row, name: row.title })))} total=${total} />
    </div>
    <p class="panel small muted">${gaps(report).join(" ")}</p>`;
}

/** @param {Period} report */
function gaps({ unpriced_models, unkept_subagent_runs: runs, sessions_without_text: gone, parts, before }) {
  const more = parts.host_only.cost_usd ?? 0;
  return [
    "Cost is an estimate at API prices; a subscription is billed differently.",
    unpriced_models.length && `Dollars leave out ${unpriced_models.join(", ")}: no price is known.`,
    runs && `The usage of ${counted(runs, "subagent run")} was not all recorded, so ≥ marks a lower bound.`,
    gone &&
      `The text of ${counted(gone, "session")} is gone, so what was carried counts as unrecorded input.`,
    more >= 0.01 && `The agents' own totals add ~${dollars(more)}, for requests that they do not record.`,
    before?.history_starts &&
      `History starts only on ${day(before.history_starts)}, within the period before.`,
  ].filter(Boolean);
}
