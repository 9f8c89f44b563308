// What failed and what cost most, up to the moment. It shows while no event is chosen.
import { hasFailed, largest, outcomeAt } from "../data/recording.js";
import { html } from "../vendor/libraries.js";
import { clock, compact, counted, dollars, titleOf } from "../words.js";
import { Lead } from "./parts.js";

/** @import { Carried, Layout, SessionEvent } from "../types.js" */

const MOST_LISTED = 4;

/** Stands in for a price that is not known. @param {{tokens: number, requests?: number} | null} bill */
const tokensOf = (bill) => (bill ? bill.tokens * (bill.requests ?? 1) : 0);

/** @param {{past: SessionEvent[], layout: Layout, carrying: Record<string, Carried>, choose: (seq: number) => void}} props */
export function Highlights({ past, layout, carrying, choose }) {
  const now = past.at(-1)?.seq ?? 0;
  const isOpen = (/** @type {SessionEvent} */ event) => outcomeAt(event, now) === "open";
  const failures = past.filter(hasFailed);
  // What still stands comes first, then the latest.
  const listed = largest(failures, (event) => event.seq + (isOpen(event) ? now : 0), MOST_LISTED);
  const who = (/** @type {SessionEvent} */ event) => layout.bySeq.get(event.seq)?.lane.agent.label;

  /** @param {SessionEvent} event */
  function billOf(event) {
    if (event.type === "request") return event.rebuild;
    return event.type === "call" && Object.hasOwn(carrying, event.id) ? carrying[event.id] : null;
  }
  const byPrice = largest(past, (event) => billOf(event)?.cost_usd ?? 0, MOST_LISTED);
  const dearest = byPrice.length ? byPrice : largest(past, (event) => tokensOf(billOf(event)), MOST_LISTED);

  /** @param {SessionEvent} event */
  function costLead(event) {
    const bill = billOf(event);
    if (!bill) return null;
    const size = `${compact(bill.tokens)} tokens`;
    const note =
      "requests" in bill ? `${size} in ${counted(bill.requests, "request")}` : `${size} written again`;
    return html`<${Lead} title=${titleOf(event)} note=${`${who(event)} · ${note}`} figure=${bill.cost_usd === null ? `${compact(tokensOf(bill))} tok` : dollars(bill.cost_usd)}
      tone=${event.type === "request" ? "warn" : ""} open=${() => choose(event.seq)} />`;
  }

  return html`
    <section class="panel" aria-label="What failed">
      <h2>What failed${failures.length > listed.length && html`<span class="small muted"> ${listed.length} of ${failures.length}</span>`}</h2>
      ${listed.map(
        (event) => html`<${Lead} title=${titleOf(event)} note=${`${who(event)} · ${clock(event.at)}`}
        figure=${outcomeAt(event, now)} tone=${isOpen(event) ? "bad" : "good"} open=${() => choose(event.seq)} />`,
      )}
      ${!failures.length && html`<p class="muted">Nothing.</p>`}
    </section>
    <section class="panel" aria-label="What cost most">
      <h2>What cost most</h2>
      ${dearest.map(costLead)}
      ${!dearest.length && html`<p class="muted">No result has been billed yet.</p>`}
    </section>`;
}
