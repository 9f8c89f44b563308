// What failed and what cost most, up to the moment. It shows while no event is chosen.
import { largest, outcomeAt } from "../data/recording.js";
import { html, useMemo, useState } from "../vendor/libraries.js";
import { clockOf, compact, counted, dollars, titleOf, whole } from "../words.js";
import { Lead } from "./parts.js";

/** @import { Carried, Layout, SessionEvent, Tally, Totals } from "../types.js" */

const MOST_LISTED = 4;
const FAILURES_AT_A_TIME = 50;
// They are drawn again on each frame of a scrub, so then only as many as show.
const FAILURES_IN_VIEW = 8;

/** Stands in for a price that is not known. @param {{tokens: number, requests?: number} | null} bill */
const tokensOf = (bill) => (bill ? bill.tokens * (bill.requests ?? 1) : 0);

/** The dearest to carry first. @param {SessionEvent[]} events @param {Record<string, Carried>} carrying */
function rankedCalls(events, carrying) {
  return events
    .filter(({ type, id }) => type === "call" && Object.hasOwn(carrying, id))
    .map((event) => ({ event, seq: event.seq, bill: carrying[event.id] }))
    .sort((a, b) => (b.bill.cost_usd ?? 0) - (a.bill.cost_usd ?? 0) || tokensOf(b.bill) - tokensOf(a.bill));
}

/**
 * @param {{events: SessionEvent[], tally: Tally & {all: Totals}, now: number, isKnown: boolean, isMoving: boolean, layout: Layout, carrying: Record<string, Carried>,
 *   choose: (seq: number) => void}} props
 */
export function Highlights({
  events,
  tally: { all, failures, rebuilds },
  now,
  isKnown,
  isMoving,
  layout,
  carrying,
  choose,
}) {
  const isOpen = (/** @type {SessionEvent} */ event) => outcomeAt(event, now) === "open";
  const open = failures.filter(isOpen);
  const [showsAll, setShowsAll] = useState(false);
  const room = showsAll ? Infinity : isMoving ? FAILURES_IN_VIEW : FAILURES_AT_A_TIME;
  // What still stands comes first, then the latest.
  const listed = [...failures.filter((event) => !isOpen(event)), ...open].slice(-room).reverse();
  const clock = clockOf(layout);
  const who = (/** @type {SessionEvent} */ event) => layout.bySeq.get(event.seq)?.lane.agent.label;

  /** @param {SessionEvent} event */
  function failureLead(event) {
    return html`<${Lead} key=${event.seq} title=${titleOf(event)} note=${`${who(event)} · ${clock(event.at)}`}
      figure=${outcomeAt(event, now)} tone=${isOpen(event) ? "bad" : "good"} open=${() => choose(event.seq)} />`;
  }

  /** @param {SessionEvent} event */
  function billOf(event) {
    if (event.type === "request") return event.rebuild;
    return event.type === "call" && Object.hasOwn(carrying, event.id) ? carrying[event.id] : null;
  }
  // Ranked once for each answer of the server, so that a frame of a scrub only picks the first few.
  const ranked = useMemo(() => rankedCalls(events, carrying), [events, carrying]);
  const billed = [...rebuilds];
  for (let i = 0; i < ranked.length && billed.length < rebuilds.length + MOST_LISTED; i++) {
    if (ranked[i].seq <= now) billed.push(ranked[i].event);
  }
  const byPrice = largest(billed, (event) => billOf(event)?.cost_usd ?? 0, MOST_LISTED);
  const dearest = byPrice.length ? byPrice : largest(billed, (event) => tokensOf(billOf(event)), MOST_LISTED);

  /** @param {SessionEvent} event */
  function costLead(event) {
    const bill = billOf(event);
    if (!bill) return null;
    const size = `${compact(bill.tokens)} tokens`;
    const note =
      "requests" in bill ? `${size} in ${counted(bill.requests, "request")}` : `${size} paid for again`;
    return html`<${Lead} title=${titleOf(event)} note=${`${who(event)} · ${note}`} figure=${bill.cost_usd === null ? `${compact(tokensOf(bill))} tok` : dollars(bill.cost_usd)}
      tone=${event.type === "request" ? "warn" : ""} open=${() => choose(event.seq)} />`;
  }

  return html`
    <section class="panel" aria-label="What failed">
      <h2>What failed${failures.length > 0 && html`<span class="small muted"> ${whole(failures.length)} in all, ${open.length ? whole(open.length) : "none"} open</span>`}</h2>
      <div class="leads">
        ${listed.map(failureLead)}
        ${failures.length > room && html`<button class="plain" onClick=${() => setShowsAll(true)}>Show the other ${whole(failures.length - room)}</button>`}
      </div>
      ${!failures.length && html`<p class="muted">${all.drafts ? "Still being read…" : "Nothing."}</p>`}
    </section>
    <section class="panel" aria-label="What cost most">
      <h2>What cost most</h2>
      ${dearest.map(costLead)}
      ${!dearest.length && html`<p class="muted">${isKnown ? "No tool result or cache rebuild has cost anything yet." : "Still being worked out…"}</p>`}
    </section>`;
}
