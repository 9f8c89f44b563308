// What became of a failure by the chosen moment, and the events that got past it.
import { outcomeAt } from "../data/recording.js";
import { html, useMemo } from "../vendor/libraries.js";
import { counted, duration } from "../words.js";
import { Quote } from "./long-text.js";
import { Related } from "./parts.js";

/** @import { Call, Layout, Outage, Setback } from "../types.js" */

/** @param {{event: Call | Outage, failure: Setback, layout: Layout, now: number, choose: (seq: number) => void}} props */
export function Fate({ event, failure, layout, now, choose }) {
  const outcome = outcomeAt(event, now);
  const fixes = useMemo(() => {
    // A command that failed can have changed files too, but it is not its own fix.
    const ids = new Set(failure.fixed_by.filter((id) => id !== event.id));
    return ids.size ? layout.placed.filter((other) => ids.has(other.event.id)) : [];
  }, [failure, layout]);
  const passed = layout.bySeq.get(failure.passed_seq ?? 0);
  const [word, meaning] = fateWords(event, outcome, fixes.length > 0, layout.bySeq.has(now + 1));
  const cause = failure.cause.join("\n");
  const isTheMessage = event.type === "failure" && cause === event.text;
  return html`
    <p><b class=${outcome === "open" ? "bad" : "good"}>${word}</b> ${meaning}</p>
    ${failure.retries > 0 && html`<p>The coding agent tried ${counted(failure.retries + 1, "time")} in ${duration(failure.outage_seconds)}.</p>`}
    ${!cause && html`<p class="muted">It printed nothing that shows why.</p>`}
    ${!isTheMessage && html`<${Quote} title="Why it failed" text=${cause} tone="cause" />`}
    ${
      outcome !== "open" &&
      html`
      <${Related} title=${fixes.length > 1 ? `The fix: ${fixes.length} changes before the pass` : "The fix"} others=${fixes} layout=${layout} choose=${choose} />
      <${Related} title=${outcome === "fixed" ? "The pass" : "The try that worked"} others=${passed ? [passed] : []} layout=${layout} choose=${choose} />`
    }`;
}

/** @param {Call | Outage} event @param {string} outcome @param {boolean} hasFixes @param {boolean} isPast */
function fateWords(event, outcome, hasFixes, isPast) {
  const check = event.failure?.check;
  const isOutage = event.type === "failure";
  if (outcome === "fixed") {
    const passed = check ? "The same check, or a wider one, passed" : "It went through";
    return ["Fixed.", `${passed} ${hasFixes ? "after changes" : "later, with no change recorded"}.`];
  }
  if (outcome === "redone")
    return ["Redone.", isOutage ? "The model answered a later request." : "Another try got past it."];
  const open = isPast ? "Open at this moment." : "Open.";
  if (isOutage) return [open, "The model has not answered since."];
  return [open, check ? "This check has not passed since." : "No other try has got past it."];
}
