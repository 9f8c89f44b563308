// The key to the marks, drawn by the pen that draws them.
import { html, useLayoutEffect, useRef } from "../vendor/libraries.js";
import { Pen } from "./pen.js";

/** @import { Sort } from "../types.js" */

const NAMES = {
  prompt: "prompt",
  read: "read",
  edit: "edit",
  command: "run",
  other: "other",
  delegate: "delegate",
  failed: "failed",
  fold: "folded",
  trim: "trim",
  removal: "compaction",
};

/** @param {{theme: string}} props */
export function Legend({ theme }) {
  return html`
    <ul class="legend small muted" aria-label="Legend">
      ${Object.entries(NAMES).map(([sort, name]) => html`<li><${Sample} sort=${sort} theme=${theme} />${name}</li>`)}
      <li><i class="swatch loop" />fail, fix, pass</li>
    </ul>`;
}

/** @param {{sort: Sort, theme: string}} props */
function Sample({ sort, theme }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  useLayoutEffect(() => {
    if (canvas.current) new Pen(canvas.current, 14, 14).shape(sort, 7, 7, 4);
  }, [theme]);
  return html`<canvas ref=${canvas} />`;
}
