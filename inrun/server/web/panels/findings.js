// Which of the agents' reports deserve a second look.
import { html } from "../vendor/libraries.js";
import { counted, sentence } from "../words.js";
import { Prose } from "./parts.js";

/** @import { Finding, Panels, Run } from "../types.js" */

/** @type {Record<string, string>} */
const TONES = { high: "bad", medium: "warn" };

/** @param {{audit: Panels["audit"]}} props */
export function Findings({ audit: { runs, main } }) {
  const reports = [...runs, { description: "main", findings: main?.findings ?? [] }];
  return html`
    <section class="card panel" aria-label="Subagent findings">
      <h2>Subagent findings</h2>
      <p class="muted">${runs.length ? verdictOn(runs) : "No subagent has run."}</p>
      ${reports.flatMap(({ description, findings }) =>
        findings.map((finding) => html`<${Item} title=${description} finding=${finding} />`),
      )}
    </section>`;
}

/** One run's, for the inspector. @param {{run: Run}} props */
export function RunFindings({ run }) {
  const isClean = run.checkable && run.state === "completed" && !run.findings.length;
  return html`
    ${run.findings.map((finding) => html`<${Item} title="Finding" finding=${finding} />`)}
    ${isClean && html`<p class="muted">No findings.</p>`}
    ${!run.checkable && html`<p class="muted">Its claims could not be checked without a whole transcript.</p>`}`;
}

/** A run whose claims could not be checked is never among those without findings. @param {Run[]} runs */
function verdictOn(runs) {
  const flagged = runs.filter((run) => run.findings.length).length;
  const judged = runs.filter((run) => run.checkable || run.findings.length).length;
  const unchecked = runs.filter((run) => !run.checkable).length;
  return [
    judged && `Findings in ${flagged} of ${counted(judged, "run")}. They are hints, not verdicts.`,
    unchecked &&
      `The claims of ${counted(unchecked, "run")} could not be checked without a whole transcript.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {{title: string, finding: Finding}} props */
function Item({ title, finding: { check, severity, evidence, advice } }) {
  return html`
    <div class="item">
      <p class="row"><b class="cut">${title}</b><span class=${`pill ${TONES[severity] ?? ""}`}>${severity}</span></p>
      <p>${sentence(check)}: <${Prose} text=${evidence} /></p>
      <p class="muted"><${Prose} text=${advice} /></p>
    </div>`;
}
