// The score's parts, and the advice that follows from them.
import { html } from "../vendor/libraries.js";
import { continued } from "../words.js";
import { gradeOf, Prose } from "./parts.js";

/** @import { Panels } from "../types.js" */

/** @param {{efficiency: Panels["efficiency"]}} props */
export function Score({ efficiency: { score, metrics, left_out, titles, advice } }) {
  return html`
    <section class="card panel" aria-label="Score and advice">
      <h2>Score and advice</h2>
      ${score === null && html`<p class="muted">Nothing has been billed yet.</p>`}
      ${advice.map(
        ({ finding, action, effect }) => html`
        <div class="item">
          <p><${Prose} text=${finding} /></p>
          <p class="muted"><${Prose} text=${action} /></p>
          <p><b>That would have saved ${continued(effect)}</b></p>
        </div>`,
      )}
      ${advice.length > 0 && html`<h3 class="item">The score's parts</h3>`}
      ${Object.values(metrics).map(
        (metric) => html`
        <div class="metric">
          <span class="cut">${metric.title}</span>
          <span class="muted figure">${metric.value_text}</span>
          <span class=${`bar graded ${gradeOf(metric.points)}`}><i style=${{ width: `${metric.points}%` }} /></span>
          <b class=${`figure ${gradeOf(metric.points)}`}>${metric.points}</b>
          <p class="small muted">${metric.measures} Good: ${metric.good_text}.</p>
        </div>`,
      )}
      ${score !== null && Object.entries(left_out).map(([name, why]) => html`<p class="small muted">${titles[name]} is left out: ${why}</p>`)}
    </section>`;
}
