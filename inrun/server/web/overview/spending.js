// A period's cost, the total that inrun saved, and what to change next.
import { Tile } from "../panels/parts.js";
import { Before, CostChart, CostParts, Panel, TopChanges } from "../panels/period.js";
import { html, useEffect, useState } from "../vendor/libraries.js";
import { compact, counted, date, dollars, totalDollars, whole } from "../words.js";
import { useAnswer } from "./returning.js";
import { PERIODS, Select } from "./select.js";

/** @import { Choose, Savings, Spent } from "../types.js" */

const POLL_MILLISECONDS = 2000;
const USUAL = "30d";
const ALL = "all";

/** Unless one was `chosen`, the last 30 days, or all history if those were quiet. @param {string} [chosen] */
export function useSpending(chosen) {
  const [usual, setUsual] = useState(USUAL);
  const period = chosen ?? usual;
  const since = period === ALL ? "" : period;
  /** @type {{value?: Spent, error?: string}} */
  const { value, error } = useAnswer(`/period?${new URLSearchParams({ since })}`, POLL_MILLISECONDS);
  // The answer before stays until the next has come, and must not pass for this period's.
  const spent = value?.period === since ? value : undefined;
  const isQuiet = !chosen && spent?.requests === 0 && !spent.indexing;
  useEffect(() => {
    if (isQuiet) setUsual(ALL);
  }, [isQuiet]);
  return { period, spent, saved: value?.saved, error: error?.replace("`since`", "`period`") };
}

/** `children` stand between the figures and their breakdown. @param {ReturnType<typeof useSpending> & {optimize: boolean, choose: Choose, children: unknown}} props */
export function Spending({ period, spent, saved, optimize, choose, children }) {
  const options = [...PERIODS, { value: ALL, name: "All time" }];
  const posted = spent?.posted_sessions
    ? `, without ${counted(spent.posted_sessions, "posted session")}`
    : "";
  return html`
    <div class="row top">
      <h1>Overview</h1>
      <button class="plain find" onClick=${() => document.getElementById("search")?.focus()}>Find a session</button>
      <${Select} label="Period of the figures" value=${period} options=${options} choose=${(/** @type {string} */ period) => choose({ period })} />
    </div>
    <dl class="tiles" aria-label="Summary">
      <${Tile} name="Spent" value=${spent ? totalDollars(spent.recorded_usd, spent.lower_bound) : "…"}
        note=${spent?.indexing ? "so far: still reading history" : `at API prices${posted}`} />
      ${spent?.before && html`<${Before} before=${spent.before} />`}
      <${Tile} name="Sessions" value=${spent ? whole(spent.sessions) : "…"} note=${spent ? counted(spent.requests, "request") : ""} />
      ${saved ? html`<${Saved} ...${saved} optimize=${optimize} />` : html`<${Tile} name="Saved by inrun, in all" value=${spent?.errors.saved ? "–" : "…"} note=${spent?.errors.saved ?? ""} />`}
    </dl>
    ${children}
    ${spent && spent.requests > 0 && html`<${Breakdown} spent=${spent} />`}`;
}

/** @param {Savings & {optimize: boolean}} props */
function Saved({ savings, overall, optimize }) {
  const { measured, estimated, outdated_since } = overall;
  const isTuned = estimated.settings.length > 0;
  if (!optimize && !savings.folds && !isTuned && savings.would_have.folds) {
    const { usd_saved, lower_bound } = savings.would_have;
    return html`<${Tile} name="inrun would have saved" value=${totalDollars(usd_saved, lower_bound)} note="it only observes: run inrun setup" />`;
  }
  const figure = (/** @type {Savings["overall"]["measured"]} */ { usd_saved, billed_tokens_saved }) =>
    usd_saved === null ? `${compact(billed_tokens_saved)} billed tokens` : dollars(usd_saved);
  const parts = isTuned
    ? `${figure(measured)} measured, ${figure(estimated)} estimated`
    : "measured, net of its own costs";
  const age = outdated_since ? `, as of ${date(Date.parse(outdated_since) / 1000)}` : "";
  const amount = overall.usd_saved ?? overall.billed_tokens_saved;
  return html`
    <${Tile} name="Saved by inrun, in all" tone=${amount > 0 ? "good" : amount < 0 ? "bad" : ""}
      value=${overall.usd_saved === null ? figure(overall) : totalDollars(overall.usd_saved, savings.lower_bound)}
      note=${measured.sessions || isTuned ? parts + age : "it has seen no request yet"} />`;
}

/** @param {{spent: Spent}} props */
function Breakdown({ spent: { chart, breakdown, errors } }) {
  const waiting = (/** @type {string} */ title) =>
    html`<${Panel} title=${title}><p class=${errors.breakdown ? "bad" : "muted"}>${errors.breakdown ?? "Working it out…"}</p><//>`;
  return html`
    <div class="breakdown">
      <${CostChart} chart=${chart} />
      ${breakdown ? html`<${CostParts} parts=${breakdown.parts} inDollars=${breakdown.in_dollars} />` : waiting("Where it went")}
      ${breakdown ? html`<${TopChanges} changes=${breakdown.changes} />` : waiting("What would have saved most")}
    </div>`;
}
