// Small pieces that several panels share.
import { html } from "../vendor/libraries.js";
import { clockOf, titleOf } from "../words.js";

/** @import { Layout, Placed } from "../types.js" */

/** @param {number | null} points */
export function gradeOf(points) {
  if (points === null) return "";
  return points >= 80 ? "good" : points >= 50 ? "warn" : "bad";
}

/** @param {{name: string, value: string, note: string, tone?: string}} props */
export function Tile({ name, value, note, tone }) {
  return html`
    <div class="card tile">
      <dt class="small muted">${name}</dt>
      <dd><b class=${tone}>${value}</b> <span class="small muted cut" title=${note}>${note}</span></dd>
    </div>`;
}

/** A line that leads to an event. @param {{title: string, note: string, figure: string, tone?: string, open: () => void}} props */
export function Lead({ title, note, figure, tone = "", open }) {
  return html`
    <button class="lead" title=${title} onClick=${open}>
      <span class="row"><span class="cut">${title}</span><b class=${`figure ${tone}`}>${figure}</b></span>
      <span class="cut small muted">${note}</span>
    </button>`;
}

/** Lines that lead to other events. Nothing if there are none. @param {{title: string, others: Placed[], layout: Layout, choose: (seq: number) => void}} props */
export function Related({ title, others, layout, choose }) {
  if (!others.length) return null;
  const clock = clockOf(layout);
  return html`
    <h3>${title}</h3>
    <div class="leads" role="group" aria-label=${title}>
      ${others.map(({ event, lane }) => html`<${Lead} title=${titleOf(event)} note=${`${lane.agent.label} · ${clock(event.at)}`} figure="›" tone="muted" open=${() => choose(event.seq)} />`)}
    </div>`;
}

/** Shows what stands in backticks as code. @param {{text: string}} props */
export function Prose({ text }) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
}

/** @param {{title: string, children?: unknown}} props */
export function Empty({ title, children }) {
  return html`<div class="empty" role="status"><h1>${title}</h1><p class="muted">${children}</p></div>`;
}

/** @param {{text: string}} props */
export function Problem({ text }) {
  return html`<p class="problem" role="alert"><${Prose} text=${text} /></p>`;
}
