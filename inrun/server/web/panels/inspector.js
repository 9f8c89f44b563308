// The chosen event: what was called, what it cost, and what the model saw.
import { hasFailed } from "../data/recording.js";
import { filesOf } from "../map/layout.js";
import { html } from "../vendor/libraries.js";
import {
  baseName,
  clock,
  counted,
  dollars,
  duration,
  rebuildCause,
  sentence,
  titleOf,
  whole,
} from "../words.js";
import { RunFindings } from "./findings.js";
import { Lead } from "./parts.js";

/** @import { Call, Carried, Layout, ModelRequest, Placed, Run, Trim } from "../types.js" */

const NEIGHBOURS = 4;

/** @param {{placed: Placed, layout: Layout, carrying: Record<string, Carried>, runs: Run[], choose: (seq: number | null) => void, goTo: (seq: number) => void}} props */
export function Inspector({ placed, layout, carrying, runs, choose, goTo }) {
  const { event, lane } = placed;
  const run = runs.find(({ seq }) => seq === event.seq);
  const madeBy = lane.placed.findLast(
    (other) => other.event.type === "request" && other.event.seq < event.seq,
  )?.event;
  return html`
    <section class="panel inspector" aria-label="Inspector">
      <div class="row">
        <h2 class=${hasFailed(event) ? "cut bad" : "cut"} aria-live="polite">${titleOf(event)}</h2>
        <button class="plain" aria-label="Close" onClick=${() => choose(null)}>×</button>
      </div>
      <p class="small muted">${lane.agent.label} · ${clock(event.at)} · event ${whole(event.seq)}</p>
      ${event.type === "call" && html`<${CallFacts} call=${event} carried=${carrying[event.id]} madeBy=${madeBy} />`}
      ${run && html`<${RunFindings} run=${run} />`}
      ${event.type === "request" && html`<${RequestFacts} request=${event} />`}
      ${"text" in event && event.text && html`<pre>${event.text}</pre>`}
      ${event.type === "removal" && (event.trim ? html`<${TrimFacts} trim=${event.trim} />` : html`<p>Earlier results left this agent's context.</p>`)}
      <button class="plain" onClick=${() => goTo(event.seq)}>Go to this moment</button>
      ${filesOf(event).map((path) => {
        const touches = layout.byFile.get(path) ?? [];
        const index = touches.indexOf(placed);
        const near = touches
          .slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1)
          .filter((other) => other !== placed);
        return (
          near.length > 0 &&
          html`
          <h3 class="cut">${counted(touches.length, "call")} on ${baseName(path)}</h3>
          ${near.map((other) => html`<${Lead} title=${titleOf(other.event)} note=${other.lane.agent.label} figure=${clock(other.event.at)} tone="small muted" open=${() => choose(other.event.seq)} />`)}`
        );
      })}
    </section>`;
}

/** @param {{call: Call, carried?: Carried, madeBy?: ModelRequest}} props */
function CallFacts({ call, carried, madeBy }) {
  const facts = {
    State: `${call.run_state ?? (hasFailed(call) ? "failed" : call.state)}${call.exit_code ? `, exit code ${call.exit_code}` : ""}`,
    Since: call.failure?.passed_seq && `${call.failure.outcome} at event ${whole(call.failure.passed_seq)}`,
    Took: call.ended !== null && duration(Math.max(0, call.ended - call.at)),
    Result: counted(call.chars, "character"),
    "Carrying it":
      carried?.requests && `${dollars(carried.cost_usd)} over ${counted(carried.requests, "request")}`,
    "Its request": madeBy && dollars(madeBy.cost_usd),
    Folded: call.fold && `${counted(call.fold.chars_saved, "character")} saved`,
  };
  return html`
    ${call.target && html`<pre>${call.target}</pre>`}
    <${Facts} facts=${facts} />
    ${Boolean(call.failure?.cause.length) && html`<h3>Why it failed</h3><pre>${call.failure?.cause.join("\n")}</pre>`}
    ${call.fold && html`<h3>What the model saw in its place</h3><pre class="folded">${call.fold.notes.join("\n")}</pre>`}
    ${call.result && html`<h3>${call.run_state ? "Its answer" : "Result"}, in excerpt</h3><pre>${call.result}</pre>`}`;
}

/** @param {{request: ModelRequest}} props */
function RequestFacts({ request: { model, cost_usd, context, usage, rebuild } }) {
  const counts = /** @type {const} */ (["input", "cache_read", "cache_write", "output", "reasoning"]);
  const facts = {
    Model: model,
    Cost: dollars(cost_usd),
    Context: counted(context, "token"),
    ...Object.fromEntries(counts.map((name) => [sentence(name), usage[name] && whole(usage[name])])),
    Rebuild:
      rebuild &&
      `${counted(rebuild.tokens, "token")}, ${dollars(rebuild.cost_usd)}: ${rebuildCause(rebuild.cause)}`,
  };
  return html`<${Facts} facts=${facts} />`;
}

/** @param {{trim: Trim}} props */
function TrimFacts({ trim: { results, inputs, tokens, cost, gain } }) {
  const facts = {
    Results: results && whole(results),
    "Long inputs": inputs && whole(inputs),
    Size: `about ${counted(tokens, "token")}`,
    "Its rebuild": dollars(cost.cost_usd),
    "Spared since": dollars(gain.cost_usd),
  };
  return html`<p>inrun replaced old text with notes that say where it is.</p><${Facts} facts=${facts} />`;
}

/** Leaves out what does not apply. @param {{facts: Record<string, unknown>}} props */
function Facts({ facts }) {
  const given = Object.entries(facts).filter(([, value]) => value);
  return html`<dl class="facts">${given.map(([name, value]) => html`<dt class="muted">${name}</dt><dd>${value}</dd>`)}</dl>`;
}
