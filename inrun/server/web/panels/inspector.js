// The chosen event: what it was, what became of it, what it cost, and the events that belong with it.
import { hasFailed } from "../data/recording.js";
import { filesOf } from "../map/layout.js";
import { html, useMemo } from "../vendor/libraries.js";
import { baseName, counted, instant, titleOf, whole } from "../words.js";
import { CallFacts, RemovalFacts, RequestFacts, RunFacts } from "./facts.js";
import { EventFindings } from "./findings.js";
import { EventTexts } from "./long-text.js";
import { Related } from "./parts.js";
import { Fate } from "./setback.js";

/** @import { Carried, Lane, Layout, Panels, Placed, Run, SessionEvent, Source } from "../types.js" */

const NEIGHBOURS = 4;

/**
 * `now` is the number of the moment's last event.
 * @param {{placed: Placed, layout: Layout, carrying: Record<string, Carried>, audit?: Panels["audit"], now: number,
 *   source: Source, session: string, choose: (seq: number | null) => void, goTo: (seq: number) => void}} props
 */
export function Inspector({ placed, layout, carrying, audit, now, source, session, choose, goTo }) {
  const { lane } = placed;
  const event = asBefore(placed.event, layout.bySeq.get(now + 1)?.event);
  const run = audit?.runs.find(({ seq }) => seq === event.seq);
  const carried = Object.hasOwn(carrying, event.id) ? carrying[event.id] : undefined;
  const related = useMemo(() => relatedTo(placed, layout), [placed, layout]);
  const endsLater = event !== placed.event;
  return html`
    <section class="panel inspector" aria-label="Inspector">
      <div class="row">
        <h2 class=${hasFailed(event) ? "bad" : ""} aria-live="polite">${titleOf(event)}</h2>
        <button class="plain" aria-label="Close" onClick=${() => choose(null)}>×</button>
      </div>
      <p class="small muted">${[lane.agent.label, event.at && instant(event.at), `event ${whole(event.seq)}`].filter(Boolean).join(" · ")}</p>
      ${endsLater && html`<p><b>Still running at this moment.</b></p>`}
      ${"failure" in event && event.failure && html`<${Fate} event=${event} failure=${event.failure} layout=${layout} now=${now} choose=${choose} />`}
      <${Account} event=${event} lane=${lane} run=${run} carried=${carried} />
      ${!endsLater && html`<${EventFindings} seq=${event.seq} run=${run} main=${audit?.main} />`}
      <${EventTexts} key=${event.id} event=${event} isTask=${lane.depth > 0 && "typed" in event && event.typed} source=${source} session=${session} />
      ${related.map(([title, others]) => html`<${Related} title=${title} others=${others.filter((other) => other.event.seq <= now)} layout=${layout} choose=${choose} />`)}
      <button class="plain" onClick=${() => goTo(event.seq)}>Go to this moment</button>
    </section>`;
}

/** A subagent's call as it stood just before `next`. @param {SessionEvent} event @param {SessionEvent} [next] @returns {SessionEvent} */
function asBefore(event, next) {
  if (event.type !== "call" || !event.run_state || !next || (event.ended ?? Infinity) < next.at) return event;
  return { ...event, state: "running", run_state: "running", ended: null, result: "", failure: null };
}

/** @param {{event: SessionEvent, lane: Lane, run?: Run, carried?: Carried}} props */
function Account({ event, lane, run, carried }) {
  switch (event.type) {
    case "call":
      return html`<${event.run_state ? RunFacts : CallFacts} call=${event} run=${run} carried=${carried} />`;
    case "request":
      return html`<${RequestFacts} request=${event} />`;
    case "removal":
      return html`<${RemovalFacts} cause=${event.cause} trim=${event.trim} />`;
    case "prompt":
      if (!event.typed)
        return html`<p>Nobody typed this. The coding agent or a hook gave it to the model.</p>`;
      return html`<p>${lane.depth ? "This subagent's parent wrote this." : "You wrote this."}</p>`;
    case "failure":
      if (event.by_user) return html`<p>You interrupted the agent. That does not count as a failure.</p>`;
      return event.retry_of && html`<p>One more try during an outage. It counts with the first error.</p>`;
  }
}

/** Lists of other events, each under its title. @param {Placed} placed @param {Layout} layout @returns {[string, Placed[]][]} */
function relatedTo(placed, layout) {
  const { event, lane } = placed;
  const index = lane.placed.indexOf(placed);
  const ended = layout.placed.filter(
    ({ event: other }) => "failure" in other && other.failure?.passed_seq === event.seq,
  );
  /** @type {[string, Placed[]][]} */
  const lists = [["It got past", ended]];
  if (event.type === "failure" && event.retry_of) {
    lists.push(["The first error", lane.placed.filter((other) => other.event.id === event.retry_of)]);
  } else if (event.type === "prompt" && event.typed) {
    lists.push(["Started by", lane.delegations.filter((other) => other.event.at <= event.at).slice(-1)]);
  } else if (event.type === "request") {
    const after = lane.placed.slice(index + 1);
    const end = after.findIndex((other) => other.event.type === "request");
    const turn = end < 0 ? after : after.slice(0, end);
    lists.push(["The calls that it made", turn.filter((other) => other.event.type === "call")]);
  } else if (event.type === "call") {
    const own = layout.lanes.find((other) => other.agent.id === event.child)?.placed ?? [];
    const madeBy = lane.placed.findLast((other, at) => at < index && other.event.type === "request");
    lists.push(["Its first step", own.filter((other) => other.event.at >= event.at).slice(0, 1)]);
    lists.push(["The request that made this call", madeBy ? [madeBy] : []]);
  }
  for (const path of filesOf(event)) {
    const touches = layout.byFile.get(path) ?? [];
    const at = touches.indexOf(placed);
    const near = touches.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1);
    lists.push([
      `${counted(touches.length, "call")} on ${baseName(path)}`,
      near.filter((other) => other !== placed),
    ]);
  }
  return lists;
}
