// Draws inrun's line under the user's own status line. It is no part of the conversation.

/** @import { Host, On, SessionUsage } from "./host.js" */

/**
 * What the server says of the main agent, in seconds and dollars. `coldUsd` is what the next prompt
 * costs without the cache, and `pingLead` how long before the cache expires a ping is decided.
 * @typedef {object} Figures
 * @property {boolean} isShown
 * @property {number} usedAt
 * @property {number | null} life Null where nothing is cached, or for how long is unknown.
 * @property {boolean} isOfAnotherModel
 * @property {number | null} coldUsd
 * @property {number | null} savedUsd
 * @property {number | null} pingLead
 */

const WINDOWS = new Map([
  ["five_hour", "5h"],
  ["seven_day", "week"],
]);

let line = "";
/** 2.1.312 gives a mod no status line, and a tall one of the user's leaves no row. */
let hasARow = false;

/** @param {On} on */
export function registerStatusLine(on) {
  on("ui.render", { component: "StatusLine" }, async ($, e, next) => {
    const rows = e.props.text ? e.props.text.trimEnd().split("\n") : [];
    if (hasARow !== rows.length < e.props.maxRows) {
      hasARow = !hasARow;
      if (line) $.ui.invalidate("ui.render");
    }
    return next(line && hasARow ? { ...e, props: { ...e.props, text: [...rows, line].join("\n") } } : e);
  });

  on("ui.render", { component: "PromptHint" }, async (_$, e, next) => {
    const tail = [e.props.tail, line].filter(Boolean).join(" · ");
    return next(line && !hasARow ? { ...e, props: { ...e.props, tail } } : e);
  });
}

/**
 * @param {Host} $
 * @param {string} text
 */
export function show($, text) {
  if (text === line) return;
  line = text;
  $.ui.invalidate("ui.render");
}

/**
 * @param {Figures} figures
 * @param {number} expiresAt
 * @param {SessionUsage} usage
 * @param {number} now
 */
export function lineOf(
  { life, isOfAnotherModel, coldUsd, savedUsd },
  expiresAt,
  { context, rateLimits },
  now,
) {
  const parts = [];
  if (context.tokens) parts.push(`${Math.ceil(context.tokens / 1000)}k tokens`);
  if (context.tokens && life) {
    const cold = coldUsd === null ? "cache cold" : `cache cold, next prompt ${dollars(coldUsd)}`;
    const warm = `cache warm ${Math.ceil(Math.min(life, expiresAt - now) / 60)} min`;
    parts.push(expiresAt > now && !isOfAnotherModel ? warm : cold);
  }
  if (savedUsd !== null) parts.push(`saved ${dollars(savedUsd)}`);
  for (const { kind, percentUsed, resetsAt } of rateLimits) {
    const hasReset = resetsAt && Date.parse(resetsAt) <= now * 1000;
    if (WINDOWS.has(kind) && !hasReset) parts.push(`${WINDOWS.get(kind)} ${Math.round(percentUsed)}%`);
  }
  return parts.length ? `inrun: ${parts.join(" · ")}` : "";
}

/** @param {number} amount */
function dollars(amount) {
  const size = Math.abs(amount);
  if (size < 0.0005) return "$0";
  return `${amount < 0 ? "-" : ""}$${size.toFixed(size < 0.5 ? 3 : 2)}`;
}
