// The sessions at work or in a pause, what inrun covers of each process, and the plan's limits.
import { addressOf } from "../data/link.js";
import { nameOf } from "../heading.js";
import { Prose } from "../panels/parts.js";
import { Panel } from "../panels/period.js";
import { html } from "../vendor/libraries.js";
import { baseName, compact, counted, date, dollars, duration, totalDollars } from "../words.js";

/** @import { Limit, Now, Process, RunningSession } from "../types.js" */

const MOST_SESSIONS = 5;
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const CACHE_TONES = { warm: "good", cold: "warn", unknown: "muted" };
/** @type {Record<string, string>} */
const HOOKS = {
  no: "Nothing is folded.",
  "not installed": "Nothing is folded.",
  unknown: "Whether inrun sees its requests is not known yet.",
};
/** @type {Record<string, string>} */
const SUMMARIES = {
  off: "Paid summaries are off.",
  on: "Paid summaries (the status lines of subagents) are still on.",
  unknown: "Paid summaries may still be on.",
};
/** @type {Record<string, string>} */
const OUTLOOKS = {
  reset: "Reset since.",
  reached: "Limit reached.",
  lasts: "Enough at this pace.",
  unknown: "Too soon to tell the pace.",
};

/** @param {{now: Now}} props */
export function Running({ now }) {
  const sessions = now.sessions.map((session) => html`<${Session} key=${session.id} ...${session} />`);
  const others = sessions.splice(MOST_SESSIONS);
  return html`
    <div class="now">
      <${Panel} title="Running now">
        ${sessions.length === 0 && html`<p class="muted">No session is at work, or has paused lately.</p>`}
        ${sessions}
        ${others.length > 0 && html`<details><summary>${others.length} more</summary>${others}</details>`}
        ${now.processes.length > 0 && html`<${Processes} processes=${now.processes} optimize=${now.optimize} />`}
      <//>
      <${Limits} ...${now} />
    </div>`;
}

/** @param {RunningSession} session */
function Session(session) {
  const { id, host_title, repository, working, idle_seconds, cost_usd, lower_bound, cache } = session;
  const facts = [baseName(repository), host_title, `${totalDollars(cost_usd, lower_bound)} so far`];
  return html`
    <a class="item running" href=${addressOf({ session: id })}>
      <span class="row">
        <b class="cut">${nameOf(session)}</b>
        <span class=${working ? "pill good" : "pill muted"}>${working ? "Working" : `Paused ${duration(idle_seconds)}`}</span>
      </span>
      <span class="row wrapping">
        <span class="muted">${facts.filter(Boolean).join(" · ")}</span>
        ${cache ? html`<${Cache} ...${cache} />` : html`<span class="muted">Cache state unknown</span>`}
      </span>
    </a>`;
}

/** @param {NonNullable<RunningSession["cache"]>} cache */
function Cache({ state, warm_seconds, tokens, cold_usd }) {
  const words = {
    warm: `Cache warm for ${Math.ceil((warm_seconds ?? 0) / 60)} min`,
    cold: "Cache cold",
    unknown: "Cache state unknown",
  };
  const price =
    cold_usd === null ? "" : ` · next prompt ${dollars(cold_usd)}${state === "cold" ? "" : " if cold"}`;
  return html`<span><b class=${CACHE_TONES[state]}>${words[state]}</b> · ${compact(tokens)} tokens${price}</span>`;
}

/** @param {Pick<Process, "hooks" | "summaries">} process */
const canBeCovered = ({ hooks, summaries }) => hooks !== "n/a" || summaries !== "n/a";

/** Open if one of them needs the user. @param {{processes: Process[], optimize: boolean}} props */
function Processes({ processes, optimize }) {
  const coverable = processes.filter(canBeCovered);
  const covered = coverable.filter((process) => process.covered).length;
  const verdict = coverable.length ? `${covered} of ${coverable.length} fully covered` : "nothing to cover";
  return html`
    <details class="processes" open=${covered < coverable.length}>
      <summary>Processes: ${verdict}</summary>
      ${processes.map((process) => html`<${Coverage} key=${process.pid} ...${process} optimize=${optimize} />`)}
    </details>`;
}

/** @param {Process & {optimize: boolean}} props */
function Coverage({ pid, host_title, folder, covered, hooks, summaries, evidence, fix, optimize }) {
  const seen = optimize ? "Repeated text is folded." : "inrun sees its requests, and only observes.";
  const words = [hooks === "live" ? seen : HOOKS[hooks], SUMMARIES[summaries]].filter(Boolean).join(" ");
  const [tone, state] = gradeOf({ covered, hooks, summaries });
  return html`
    <div class="item">
      <p class="row">
        <span class="cut" title=${folder}><b>${host_title}</b> <span class="muted">in ${baseName(folder)}, process ${pid}</span></span>
        <span class=${`pill ${tone}`}>${state}</span>
      </p>
      <p>${words} <${Prose} text=${fix} /></p>
      ${!(covered && words) && evidence && html`<p class="small muted"><${Prose} text=${evidence} /></p>`}
    </div>`;
}

/** @param {Pick<Process, "covered" | "hooks" | "summaries">} process */
function gradeOf(process) {
  if (!canBeCovered(process)) return ["muted", "Nothing to cover"];
  if (process.covered) return ["good", "Covered"];
  const states = [process.hooks, process.summaries];
  if (states.includes("live") || states.includes("off")) return ["warn", "Partly covered"];
  return states.includes("unknown") ? ["warn", "Not known"] : ["bad", "Not covered"];
}

/** @param {Now} props */
function Limits({ limits, last_five_hours: { cost_usd, lower_bound, session_count } }) {
  return html`
    <${Panel} title="Your plan's limits">
      ${limits.map((limit) => html`<${Window} ...${limit} />`)}
      ${
        limits.every(({ outlook }) => outlook === "reset") &&
        html`<p class="muted">No current reading. On a subscription, one comes with your agent's next request.</p>`
      }
      ${session_count > 0 && html`<p>The last five hours: <b>${totalDollars(cost_usd, lower_bound)}</b> in ${counted(session_count, "session")}.</p>`}
    <//>`;
}

/** Without the day, if that is today. @param {string | null} iso */
function when(iso) {
  const at = new Date(iso ?? "");
  return at.toDateString() === new Date().toDateString() ? TIME.format(at) : date(at.getTime() / 1000);
}

/** @param {Limit} limit */
function Window({ host_title, name, percent_used, outlook, resets_at, reaches_limit_at, age_seconds }) {
  const isPast = outlook === "reset";
  const tone = outlook === "reached" ? "bad" : outlook === "runs_out" ? "warn" : "";
  const notes = [
    OUTLOOKS[outlook] ?? `Full by ${when(reaches_limit_at)} at this pace.`,
    resets_at && !isPast && `Resets ${when(resets_at)}.`,
    age_seconds >= 60 && `As of ${duration(age_seconds)} ago.`,
  ];
  // Rounded down, so that 100% means full.
  return html`
    <div class="portion">
      <p class="row"><span>${host_title}, ${name}</span><b class=${`figure ${tone}`}>${isPast && "was "}${Math.floor(percent_used)}%</b></p>
      <span class=${`bar ${tone}`}><i style=${{ width: `${isPast ? 0 : Math.min(100, percent_used)}%` }} /></span>
      <p class="small muted">${notes.filter(Boolean).join(" ")}</p>
    </div>`;
}
