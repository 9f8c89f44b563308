// All sessions. The server searches, filters and sorts them.
import { addressOf } from "../data/link.js";
import { nameOf } from "../heading.js";
import { gradeOf, Problem } from "../panels/parts.js";
import { html } from "../vendor/libraries.js";
import { baseName, counted, date, totalDollars, whole } from "../words.js";
import { useAnswer } from "./returning.js";
import { PERIODS, Select } from "./select.js";

/** @import { Choose, SessionRow, Sessions } from "../types.js" */

const PAGE = 50;
const MOST_ROWS = 20_000;
const POLL_MILLISECONDS = 2000;
const FILTERS = ["search", "project", "host", "since", "until"];
const NO_FILTERS = Object.fromEntries([...FILTERS, "limit"].map((name) => [name, ""]));
/** Each with the order that a first click gives. A narrow window drops the `minor` ones. */
const COLUMNS = [
  { sort: "title", name: "Session", order: "asc", kind: "wide" },
  { sort: "project", name: "Project", order: "asc", kind: "minor" },
  { sort: "host", name: "Coding agent", order: "asc", kind: "minor" },
  { sort: "ended", name: "Last active", order: "desc", kind: "minor" },
  { sort: "agents", name: "Agents", order: "desc", kind: "minor number" },
  { sort: "cost", name: "Cost", order: "desc", kind: "number" },
  { sort: "score", name: "Score", order: "asc", kind: "least number" },
];

/** @param {{choices: Record<string, string>, choose: Choose}} props */
export function SessionList({ choices, choose }) {
  const { sort = "ended", limit = String(PAGE) } = choices;
  const order = choices.order ?? COLUMNS.find((column) => column.sort === sort)?.order ?? "desc";
  const filters = FILTERS.filter((name) => choices[name]).map((name) => [name, choices[name]]);
  const query = new URLSearchParams({ sort, order, limit, ...Object.fromEntries(filters) });
  /** @type {{value?: Sessions, error?: string}} */
  const { value: sessions, error } = useAnswer(`/sessions?${query}`, POLL_MILLISECONDS);
  /** @type {Choose} */
  const narrow = (fields, isStep) => choose({ ...fields, limit: "" }, isStep);
  const showMore = () => choose({ limit: String(Math.min(MOST_ROWS, Number(limit) + PAGE)) }, false);
  return html`
    <section class="card panel sessions" aria-label="Sessions">
      <div class="row wrapping">
        <h2>Sessions <span class="muted" role="status">${sessions && !error && countOf(sessions)}</span></h2>
        ${(filters.length > 0 || error) && html`<button class="plain" onClick=${() => choose({ ...NO_FILTERS, ...(error && { sort: "", order: "" }) })}>Clear filters</button>`}
      </div>
      <${Filters} choices=${choices} sessions=${sessions} narrow=${narrow} />
      ${error ? html`<${Problem} text=${error} />` : html`<${Table} sessions=${sessions} sort=${sort} order=${order} narrow=${narrow} />`}
      ${sessions?.next && !error && html`<button class="plain" onClick=${showMore}>Show more</button>`}
    </section>`;
}

/** @param {Sessions} sessions */
function countOf({ total, unfiltered, unscored, indexing }) {
  return [
    total < unfiltered ? `${whole(total)} of ${whole(unfiltered)}` : whole(total),
    indexing && "still reading history",
    unscored && `${whole(unscored)} still to be scored`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {{choices: Record<string, string>, sessions?: Sessions, narrow: Choose}} props */
function Filters({ choices, sessions, narrow }) {
  const select = (
    /** @type {string} */ label,
    /** @type {string} */ name,
    /** @type {string} */ any,
    options = PERIODS,
  ) =>
    html`<${Select} label=${label} value=${choices[name]} options=${[{ value: "", name: any }, ...options]}
      choose=${(/** @type {string} */ value) => narrow({ [name]: value })} />`;
  const sorts = COLUMNS.map(({ sort, name }) => ({ value: sort, name: `By ${name.toLowerCase()}` }));
  return html`
    <div class="filters" role="search">
      <input id="search" type="search" aria-label="Search sessions" placeholder="Search titles, first prompts, folders and ids" value=${choices.search ?? ""}
        onInput=${(/** @type {any} */ event) => narrow({ search: event.target.value }, false)} />
      ${select("Project", "project", "All projects", sessions?.projects ?? [])}
      ${select("Coding agent", "host", "All agents", sessions?.hosts ?? [])}
      ${select("Active in", "since", "Any time")}
      <${Select} label="Sort" value=${choices.sort ?? "ended"} options=${sorts} choose=${(/** @type {string} */ sort) => narrow({ sort, order: "" })} />
    </div>`;
}

/** @param {{sessions?: Sessions, sort: string, order: string, narrow: Choose}} props */
function Table({ sessions, sort, order, narrow }) {
  if (!sessions) return html`<p class="muted">Loading…</p>`;
  if (!sessions.total) {
    const none = sessions.unfiltered
      ? "No session matches."
      : "No sessions yet. Start your coding agent, and its run appears here.";
    return html`<p class="muted">${sessions.indexing ? "Reading your history…" : none}</p>`;
  }
  const names = new Map(sessions.projects.map(({ value, name }) => [value, name]));
  const dearest = sessions.items.reduce((most, row) => Math.max(most, row.cost_usd ?? 0), 0) || 1;
  const [state, arrow, other] = order === "asc" ? ["ascending", "↑", "desc"] : ["descending", "↓", "asc"];
  return html`
    <table>
      <thead><tr>
        ${COLUMNS.map((column) => {
          const isSorted = column.sort === sort;
          return html`
            <th class=${column.kind} aria-sort=${isSorted ? state : undefined}>
              <button onClick=${() => narrow({ sort: column.sort, order: isSorted ? other : "" })}>
                ${column.name}${isSorted && html`<span aria-hidden="true"> ${arrow}</span>`}
              </button>
            </th>`;
        })}
      </tr></thead>
      <tbody>
        ${sessions.items.map((row) => html`<${Row} key=${row.id} row=${row} project=${names.get(row.repository) ?? baseName(row.repository)} dearest=${dearest} />`)}
      </tbody>
    </table>`;
}

/** @param {{row: SessionRow, project: string, dearest: number}} props */
function Row({ row, project, dearest }) {
  const dropped = [project, row.host_title, date(row.ended), counted(row.agents, "agent")];
  return html`
    <tr>
      <td class="wide">
        <a href=${addressOf({ session: row.id })}>${nameOf(row)}</a>
        <p class="dropped small muted">${dropped.filter(Boolean).join(" · ")}</p>
        <p class="cut small muted">${row.id}</p>
      </td>
      <td class="minor"><p class="cut project">${project}</p></td>
      <td class="minor">${row.host_title}</td>
      <td class="minor">${date(row.ended)}</td>
      <td class="minor number">${row.agents}</td>
      <td class="number">
        ${totalDollars(row.cost_usd, row.lower_bound)}
        <span class="bar"><i style=${{ width: `${(100 * (row.cost_usd ?? 0)) / dearest}%` }} /></span>
      </td>
      <td class="least number"><b class=${gradeOf(row.score)}>${row.score ?? (row.scored ? "–" : "…")}</b></td>
    </tr>`;
}
