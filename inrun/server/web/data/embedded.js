// The session or the period inside a file that `inrun report --html` wrote.

/** @import { Panels, Period, Snapshot, Source, Texts } from "../types.js" */

/** @returns {Period | null} */
export function embeddedPeriod() {
  return JSON.parse(document.getElementById("period")?.textContent ?? "null");
}

/** Null in the server's page. @returns {{source: Source, session: string} | null} */
export function embedded() {
  const text = document.getElementById("recording")?.textContent;
  if (!text) return null;
  /** @type {{snapshot: Snapshot, earlier: Panels[], texts: Record<string, Texts>}} */
  const { snapshot, earlier, texts } = JSON.parse(text);
  /** @type {Source} */
  const source = {
    isLive: false,
    texts: async (_session, event) => texts[event] ?? {},
    follow(_session, onMessage) {
      onMessage({ type: "snapshot", ...snapshot });
      return () => {};
    },
    panels: async (_session, seq) =>
      (seq !== null && earlier.findLast((panels) => panels.seq <= seq)) || snapshot,
  };
  return { source, session: snapshot.session.id };
}
