// Which of the agents' reports deserve a second look.
import { html } from "../vendor/libraries.js";
import { counted, sentence } from "../words.js";
import { Prose } from "./parts.js";

/** @import { Finding, Panels, Run } from "../types.js" */

/** @type {Record<string, string>} */
const TONES = { high: "bad", medium: "warn" };

/** @param {{audit: Panels["audit"], choose: (seq: number) => void}} props */
export function Findings({ audit: { runs, main }, choose }) {
  const reports = [...runs, { description: "The main agent's report", findings: main?.findings ?? [] }];
  return html`
    <section class="card panel" aria-label="Subagent findings">
      <h2>Subagent findings</h2>
      <p class="muted">${runs.length ? verdictOn(runs) : "No subagent has run."}</p>
      ${reports.flatMap(({ description, findings }) =>
        findings.map(
          ({ seq, ...finding }) =>
            html`<${Item} title=${description} finding=${finding} open=${seq && (() => choose(seq))} />`,
        ),
      )}
    </section>`;
}

/** Those about one event: a subagent's run, or a report of the main agent. @param {{seq: number, run?: Run, main?: Panels["audit"]["main"]}} props */
export function EventFindings({ seq, run, main }) {
  const findings = run?.findings ?? main?.findings.filter((finding) => finding.seq === seq) ?? [];
  const isClean = run?.checkable && run.state === "completed" && !findings.length;
  return html`
    ${findings.map((finding) => html`<${Item} title="Finding" finding=${finding} />`)}
    ${isClean && html`<p class="muted">No findings: its answer was checked against what it did.</p>`}
    ${run && !run.checkable && html`<p class="muted">Its claims could not be checked without a whole transcript.</p>`}`;
}

/** A run whose claims could not be checked is never among those without findings. @param {Run[]} runs */
function verdictOn(runs) {
  const flagged = runs.filter((run) => run.findings.length).length;
  const unchecked = runs.filter((run) => !run.checkable).length;
  return [
    flagged && `Findings in ${flagged} of ${counted(runs.length, "run")}. They are hints, not verdicts.`,
    !flagged && unchecked < runs.length && `No findings in ${counted(runs.length - unchecked, "run")}.`,
    unchecked &&
      `The claims of ${counted(unchecked, "run")} could not be checked without a whole transcript.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {{title: string, finding: Omit<Finding, "seq">, open?: () => void}} props */
function Item({ title, finding: { check, severity, evidence, advice }, open }) {
  return html`
    <${open ? "button" : "div"} class="item" onClick=${open}>
      <span class="row"><b class="cut">${title}</b><span class=${`pill figure ${TONES[severity] ?? ""}`}>${severity}</span></span>
      <span>${sentence(check)}: <${Prose} text=${evidence} /></span>
      <span class="muted"><${Prose} text=${advice} /></span>
    <//>`;
}
