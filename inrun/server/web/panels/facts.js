// What each kind of event is, and its figures, in a newcomer's words.
import { hasFailed } from "../data/recording.js";
import { html } from "../vendor/libraries.js";
import { counted, dollars, duration, totalDollars, whole } from "../words.js";
import { Quote } from "./long-text.js";

/** @import { Call, Carried, ModelRequest, Rebuild, Run, Trim } from "../types.js" */

/** Tools are named otherwise on each host. @type {Record<string, string>} */
const KINDS = {
  read: "reading a file",
  write: "writing a file",
  edit: "changing a file",
  command: "running a command",
  search: "searching files",
  fetch: "asking the web",
  instructions: "loading instructions",
};
/** @type {Record<string, string>} */
const CALL_STATES = {
  running: "no result yet",
  ok: "done",
  failed: "failed",
  stopped: "refused or broken off, which is no failure",
};
/** @type {Record<string, string>} */
const RUN_STATES = {
  stopped: "stopped by you or by its parent",
  lost: "lost: it went quiet, and no answer came",
};
/** @type {Record<string, string>} */
const REMOVALS = {
  compaction: "The conversation so far was replaced by a summary. The model no longer sees earlier results.",
  rewind: "The conversation went back to an earlier point. The model no longer sees what came after that.",
  clearing: "The coding agent removed old tool results to make room. The model no longer sees them.",
  trim: "inrun replaced old text with notes that say where it is.",
};

/** @param {Call} call */
const tookOf = ({ at, ended }) => ended !== null && duration(Math.max(0, ended - at));

/** @param {Carried} [carried] */
function carryingWords(carried) {
  if (!carried?.requests) return null;
  const size = `about ${counted(carried.tokens, "token")}, sent with ${counted(carried.requests, "later request")}`;
  return carried.cost_usd === null ? size : `${dollars(carried.cost_usd)}: ${size}`;
}

/** @param {{call: Call, carried?: Carried}} props */
export function CallFacts({ call, carried }) {
  const isHidden = hasFailed(call) && call.state === "ok" && !call.exit_code;
  const state = isHidden
    ? "its output shows a failure"
    : CALL_STATES[hasFailed(call) ? "failed" : call.state];
  const facts = {
    Kind: KINDS[call.kind],
    State: `${state}${call.exit_code ? `, exit code ${call.exit_code}` : ""}`,
    Tests: call.is_test && call.outcome === "passed" && "passed",
    Took: tookOf(call),
    Output: call.state !== "running" && (call.chars ? counted(call.chars, "character") : "no text"),
    "Carrying it": carryingWords(carried),
    Folded:
      call.fold && `inrun left out ${counted(call.fold.chars_saved, "character")} that the model had already`,
  };
  return html`
    <${Facts} facts=${facts} />
    <${Quote} title="What the model saw in their place" text=${call.fold?.notes.join("\n") ?? ""} tone="folded" />`;
}

/** @param {{call: Call, run?: Run, carried?: Carried}} props */
export function RunFacts({ call, run, carried }) {
  const state = call.run_state ?? "";
  const facts = {
    State: RUN_STATES[state] ?? state,
    Took: tookOf(call),
    Kind: run && [run.type, run.background && "in the background"].filter(Boolean).join(", "),
    "Its own cost":
      run && (run.cost_usd === null ? "not known" : totalDollars(run.cost_usd, run.lower_bound)),
    Answer: state !== "running" && (call.chars ? counted(call.chars, "character") : "none"),
    // In the background, what the parent carries for the call is only a receipt.
    "Carrying it": run && !run.background && carryingWords(carried),
  };
  return html`<${Facts} facts=${facts} />`;
}

/** @param {{rebuild: Rebuild}} props */
function RebuildFacts({ rebuild: { tokens, why, cause, idle_seconds, cost_usd } }) {
  const facts = {
    Cost: cost_usd === null ? dollars(null) : `${dollars(cost_usd)} more than from the cache`,
    "Likely cause": why,
    "Pause before": cause !== "idle" && duration(idle_seconds),
  };
  return html`
    <p>The provider's cache could not be used, so ${counted(tokens, "token")} that it had held were paid for again in full.</p>
    <${Facts} facts=${facts} />
    <h3>The request, in tokens</h3>`;
}

/** One that rebuilt the cache shows only the rebuild's cost. @param {{request: ModelRequest}} props */
export function RequestFacts({ request: { model, cost_usd, context, usage, rebuild, side, inherited } }) {
  const tokens = (/** @type {number} */ count) => count && (rebuild ? whole(count) : counted(count, "token"));
  const facts = {
    Model: model,
    Cost: !rebuild && !inherited && dollars(cost_usd),
    "Sent in all": tokens(context),
    "Read from the cache": tokens(usage.cache_read),
    "Written to the cache": tokens(usage.cache_write),
    "Not cached": tokens(usage.input),
    Output: tokens(usage.output),
    Reasoning: tokens(usage.reasoning),
  };
  return html`
    ${inherited && html`<p>It was copied from the session that this one was forked from, and billed there.</p>`}
    ${side && html`<p>A side request, such as for a summary. The conversation did not go on from it.</p>`}
    ${!context && !inherited && html`<p>No tokens are recorded for it.</p>`}
    ${rebuild && html`<${RebuildFacts} rebuild=${rebuild} />`}
    <${Facts} facts=${facts} />`;
}

/** @param {{cause: string, trim: Trim | null}} props */
export function RemovalFacts({ cause, trim }) {
  const facts = trim && {
    Results: trim.results && whole(trim.results),
    "Long inputs": trim.inputs && whole(trim.inputs),
    Size: `about ${counted(trim.tokens, "token")}`,
    "Its rebuild": dollars(trim.cost.cost_usd),
    "Spared since": dollars(trim.gain.cost_usd),
  };
  return html`<p>${REMOVALS[cause]}</p>${facts && html`<${Facts} facts=${facts} />`}`;
}

/** Leaves out what does not apply. @param {{facts: Record<string, unknown>}} props */
function Facts({ facts }) {
  const given = Object.entries(facts).filter(([, value]) => value);
  return html`<dl class="facts">${given.map(([name, value]) => html`<dt class="muted">${name}</dt><dd>${value}</dd>`)}</dl>`;
}
