// A choice from a list, and the periods that the overview offers.
import { html } from "../vendor/libraries.js";

/** @import { Option } from "../types.js" */

/** @type {Option[]} */
export const PERIODS = [
  { value: "today", name: "Today" },
  { value: "7d", name: "Last 7 days" },
  { value: "30d", name: "Last 30 days" },
  { value: "90d", name: "Last 90 days" },
  { value: "1y", name: "Last year" },
];

/** A value from the address shows even if it is not on offer. @param {{label: string, value?: string, options: Option[], choose: (value: string) => void}} props */
export function Select({ label, value = "", options, choose }) {
  const all = options.some((option) => option.value === value)
    ? options
    : [...options, { value, name: value }];
  return html`
    <select aria-label=${label} value=${value} onChange=${(/** @type {any} */ event) => choose(event.target.value)}>
      ${all.map((option) => html`<option key=${option.value} value=${option.value}>${option.name}</option>`)}
    </select>`;
}
