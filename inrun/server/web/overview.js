// What was spent, what inrun saved, what to change next, what runs now, and all sessions.

import { useTabTitle } from "./heading.js";
import { useAnswer, useScrollOnReturn } from "./overview/returning.js";
import { Running } from "./overview/running.js";
import { SessionList } from "./overview/sessions.js";
import { Spending, useSpending } from "./overview/spending.js";
import { Problem } from "./panels/parts.js";
import { html } from "./vendor/libraries.js";

/** @import { ChangeLink, Choose, Link, Now } from "./types.js" */

const RUNNING_MILLISECONDS = 3000;

/** @param {{link: Link, change: ChangeLink}} props */
export function OverviewPage({ link: { choices }, change }) {
  /** @type {Choose} */
  function choose(fields, isStep = true) {
    const given = Object.entries({ ...choices, ...fields }).filter(([, value]) => value);
    change({ choices: Object.fromEntries(given) }, isStep);
  }
  useTabTitle("Overview");
  const spending = useSpending(choices.period);
  /** @type {{value?: Now, error?: string}} */
  const { value: now, error } = useAnswer("/running", RUNNING_MILLISECONDS);
  const list = useScrollOnReturn();
  const problem = spending.error ?? error;
  return html`
    <div class="overview">
      ${problem && html`<${Problem} text=${problem} />`}
      <${Spending} ...${spending} optimize=${now?.optimize ?? true} choose=${choose}>
        ${now && html`<${Running} now=${now} />`}
      <//>
      <div ref=${list}><${SessionList} choices=${choices} choose=${choose} /></div>
    </div>`;
}
