// All sessions, what inrun saved, and which processes it covers.
import { addressOf } from "./data/link.js";
import { usePolled } from "./data/server.js";
import { Empty, gradeOf, Problem, Tile } from "./panels/parts.js";
import { html, useState } from "./vendor/libraries.js";
import { baseName, compact, counted, date, totalDollars, whole } from "./words.js";

/** @import { Overview, SessionRow, Sessions } from "./types.js" */

const PAGE = 50;

export function OverviewPage() {
  const [limit, setLimit] = useState(PAGE);
  /** @type {{value?: Sessions, error?: string}} */
  const { value: sessions, error } = usePolled(`/sessions?limit=${limit}`, 1500);
  /** @type {{value?: Overview, error?: string}} */
  const { value: overview, error: overviewError } = usePolled("/overview", 5000);
  const problem = error ?? overviewError;
  return html`
    ${problem && html`<${Problem} text=${problem} />`}
    ${sessions && overview && html`<${Tiles} sessions=${sessions} overview=${overview} />`}
    ${overview?.tune && html`<p class="card panel">${overview.tune}</p>`}
    ${overview && overview.processes.length > 0 && html`<${Processes} processes=${overview.processes} />`}
    ${sessions?.total === 0 && html`<${Empty} title=${sessions.indexing ? "Reading your history…" : "No sessions yet"} />`}
    ${
      sessions &&
      sessions.total > 0 &&
      html`
      <section class="card panel" aria-label="Sessions">
        <${SessionTable} rows=${sessions.items} />
        ${sessions.total > limit && html`<button class="plain" onClick=${() => setLimit(limit + PAGE)}>Show more</button>`}
      </section>`
    }`;
}

/** @param {{sessions: Sessions, overview: Overview}} props */
function Tiles({ sessions, overview: { savings, overall, processes, optimize } }) {
  const { measured, estimated, outdated_since } = overall;
  const isTuned = estimated.settings.length > 0;
  const isObserved = !optimize && !savings.folds && !isTuned;
  const { usd_saved, billed_tokens_saved } = isObserved ? savings.would_have : overall;
  const { lower_bound, folds } = isObserved ? savings.would_have : savings;
  const parts = isTuned
    ? `${totalDollars(measured.usd_saved, false)} measured, ${totalDollars(estimated.usd_saved, false)} estimated`
    : `${compact(billed_tokens_saved)} billed tokens, ${counted(folds, "fold")}`;
  const age = outdated_since && !isObserved ? `, as of ${new Date(outdated_since).toLocaleTimeString()}` : "";
  const covered = processes.filter((process) => process.covered).length;
  return html`
    <dl class="tiles">
      <${Tile} name="Sessions" value=${whole(sessions.total)} note=${sessions.indexing ? "still reading history" : "of all coding agents"} />
      <${Tile} name=${isObserved ? "Net savings if you ran inrun setup" : "Net savings"} value=${totalDollars(usd_saved, lower_bound)}
        note=${parts + age} />
      <${Tile} name="Processes covered" value=${processes.length ? `${covered} of ${processes.length}` : "–"}
        tone=${covered < processes.length ? "bad" : ""} note=${processes.length ? "running now" : "no coding agent is running"} />
    </dl>`;
}

/** @param {{processes: Overview["processes"]}} props */
function Processes({ processes }) {
  return html`
    <section class="card panel" aria-label="Processes">
      <h2>Running now</h2>
      ${processes.map(
        ({ pid, host, folder, covered, evidence, fix }) => html`
        <p>
          <span class=${covered ? "pill good" : "pill bad"}>${covered ? "covered" : "not covered"}</span>
          <b> ${host}</b> ${pid} in ${folder} <span class="muted">${fix || evidence}</span>
        </p>`,
      )}
    </section>`;
}

/** @param {{rows: SessionRow[]}} props */
function SessionTable({ rows }) {
  const dearest = rows.reduce((most, row) => Math.max(most, row.cost_usd ?? 0), 0) || 1;
  return html`
    <table>
      <thead><tr><th class="wide">Session</th><th>Project</th><th>Coding agent</th><th>Last active</th><th class="number">Agents</th><th class="number" colspan="2">Cost</th><th class="number">Score</th></tr></thead>
      <tbody>
        ${rows.map(
          (row) => html`
          <tr key=${row.id}>
            <td class="wide cut"><a href=${addressOf({ session: row.id })}>${row.first_prompt || row.id}</a></td>
            <td>${baseName(row.repository ?? row.project)}</td>
            <td>${row.host_title}</td>
            <td>${date(row.ended)}</td>
            <td class="number">${row.agents}</td>
            <td><span class="bar"><i style=${{ width: `${(100 * (row.cost_usd ?? 0)) / dearest}%` }} /></span></td>
            <td class="number">${totalDollars(row.cost_usd, row.lower_bound)}</td>
            <td class="number"><b class=${gradeOf(row.score)}>${row.score ?? (row.scored ? "–" : "…")}</b></td>
          </tr>`,
        )}
      </tbody>
    </table>`;
}
