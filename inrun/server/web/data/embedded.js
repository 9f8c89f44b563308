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
  /** @type {{snapshot: Snapshot, earlier: Record<string, object>[], texts: Record<string, Texts>}} */
  const { snapshot, earlier, texts } = JSON.parse(text);
  /** @type {Record<string, object>} */
  let panels = {};
  // Each moment holds only the fields of a panel that differ from the moment before.
  const moments = earlier.map(({ seq, ...changed }) => {
    const whole = Object.entries(changed).map(([name, fields]) => [name, { ...panels[name], ...fields }]);
    panels = { ...Object.fromEntries(whole), seq };
    return /** @type {Panels} */ ({ ...snapshot, ...panels });
  });
  /** @type {Source} */
  const source = {
    isLive: false,
    moments: [...moments, snapshot],
    texts: async (_session, event) => texts[event] ?? {},
    follow(_session, onMessage) {
      onMessage({ type: "start", seq: snapshot.seq });
      onMessage({ type: "events", items: snapshot.events.items });
      return () => {};
    },
    panels: async (_session, seq) => moments.find((moment) => moment.seq === seq) ?? snapshot,
  };
  return { source, session: snapshot.session.id };
}
