// Numbers, times and events, put into words.

/** @import { Call, Layout, SessionEvent } from "./types.js" */

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY_AND_CLOCK = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
const INSTANT = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});
const DATE = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "short",
  hourCycle: "h23",
});

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @type {Record<string, string>} */
const PARTS = {
  prefix: "System prompt, tool list and memory",
  results: "Carrying tool results",
  conversation: "Carrying prompts, answers and tool inputs",
  unrecorded: "Carrying images, reminders and other unrecorded input",
  rebuilds: "Cache rebuilds",
  output: "Output, with reasoning",
  side_requests: "Side requests: summaries, advisors",
};

export const compact = COMPACT.format;
export const whole = WHOLE.format;
export const instant = (/** @type {number} */ at) => INSTANT.format(at * 1000);
export const date = (/** @type {number} */ at) => DATE.format(at * 1000);
// A date without a time would be read as midnight in UTC, which is the day before in America.
export const day = (/** @type {string} */ iso) =>
  DAY.format(new Date(iso.includes("T") ? iso : `${iso}T12:00`));
export const percent = (/** @type {number} */ share) => `${whole(100 * share)}%`;
export const partName = (/** @type {string} */ part) => PARTS[part] ?? sentence(part);
export const baseName = (/** @type {string} */ path) => path.slice(path.lastIndexOf("/") + 1);
export const sentence = (/** @type {string} */ name) =>
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {number} one @param {number} other */
export function isSameDay(one, other) {
  return new Date(one * 1000).setHours(0, 0, 0, 0) === new Date(other * 1000).setHours(0, 0, 0, 0);
}

/**
 * Tells the times of a session that ran from `first` to `last`: with the day, if it spans more than one.
 * @param {number} [first] @param {number} [last]
 */
export function clockFor(first = 0, last = 0) {
  const form = isSameDay(first, last) ? CLOCK : DAY_AND_CLOCK;
  return (/** @type {number} */ at) => form.format(at * 1000);
}

/** @param {Layout} layout */
export const clockOf = ({ placed }) => clockFor(placed[0]?.event.at, placed.at(-1)?.event.at);

/** For a sentence that goes on from other words. @param {string} words */
export const continued = (words) => words.charAt(0).toLowerCase() + words.slice(1);

/** @param {number | null | undefined} usd */
export function dollars(usd) {
  if (usd == null) return "no price";
  const size = Math.abs(usd);
  const digits = size && size < 0.1 ? 3 : 2;
  return `${usd < 0 ? "−" : ""}${size && size < 0.001 ? "<$0.001" : `$${size.toFixed(digits)}`}`;
}

/** @param {number | null | undefined} usd @param {boolean} isLowerBound */
export function totalDollars(usd, isLowerBound) {
  return `${isLowerBound && usd != null ? "≥ " : ""}${dollars(usd)}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${(seconds / 3600).toFixed(1)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/** @param {Call} call */
export function shortTarget(call) {
  const isFile = ["read", "write", "edit"].includes(call.kind);
  return (isFile ? baseName(call.target) : call.target.split("\n", 1)[0]) || call.tool;
}

/** @param {SessionEvent} event */
export function titleOf(event) {
  if (event.draft) return "Still being read…";
  switch (event.type) {
    case "call":
      if (event.run_state) return `Subagent: ${shortTarget(event)}`;
      return event.target ? `${event.tool} ${shortTarget(event)}` : event.tool;
    case "request":
      return event.rebuild ? `Cache rebuilt: ${continued(event.rebuild.why)}` : `Request to ${event.model}`;
    case "prompt":
      return event.typed ? `Prompt: ${event.text}` : "Text added by the coding agent";
    case "removal":
      return sentence(event.cause);
    case "failure":
      return event.failure?.retries
        ? `Outage of ${duration(event.failure.outage_seconds)}, ${whole(event.failure.retries + 1)} tries: ${event.text}`
        : event.text;
  }
}
