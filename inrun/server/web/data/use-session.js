// Follows one session: its events, its latest panels, and the panels at the chosen moment.
import { emptyLayout, withAgents, withEvents } from "../map/layout.js";
import { useEffect, useMemo, useRef, useState } from "../vendor/libraries.js";
import { record } from "./recording.js";
import { Unreachable } from "./server.js";

/** @import { Layout, Panels, Recording, Source, StreamMessage } from "../types.js" */

/** @typedef {{recording: Recording, layout: Layout, starts: number, announced: number,
 *   changes: number, error: string}} Followed */

const REST_MILLISECONDS = 200;
// A long session's panels take the server seconds, so they wait until the moment has stood still.
const EVENTS_PER_MILLISECOND_STILL = 500;

/** @returns {Followed} */
function nothing() {
  return {
    recording: { events: [], blocks: [] },
    layout: emptyLayout(),
    starts: 0,
    announced: 0,
    changes: 0,
    error: "",
  };
}

/** @param {Source} source @param {string} session @param {number | null} seq */
export function useSession(source, session, seq) {
  const [followed, setFollowed] = useState(nothing);
  useEffect(() => {
    let state = followed;
    return source.follow(session, (message) => {
      state = after(state, message);
      setFollowed(state);
    });
  }, [source, session]);
  const { recording, starts, announced, changes, error } = followed;
  // The server's work on the panels would slow down the first events.
  const hasEvents = starts > 0 && recording.events.length >= announced;
  const latest = useNewest(hasEvents, [changes], () => source.panels(session, null));
  // Each new connection asks again, since the session may have changed in between.
  const asked = useNewest(
    hasEvents && Boolean(seq),
    [starts, hasEvents, seq],
    () => source.panels(session, seq),
    recording.events.length / EVENTS_PER_MILLISECOND_STILL,
  );
  const past = source.moments?.find((panels) => panels.seq === seq) ?? asked;
  const layout = useMemo(
    () => withAgents(followed.layout, latest?.graph.agents ?? []),
    [followed.layout, latest],
  );
  return { recording, layout, error, latest, panels: seq === null ? latest : (past ?? latest) };
}

/** Uses up `before`, whose lists grow in place. @param {Followed} before @param {StreamMessage} message @returns {Followed} */
function after(before, message) {
  if (message.type === "error") return { ...before, error: message.error };
  const { events } = before.recording;
  // The panels are of whole events, so one that takes its draft's place is no news to them.
  const isNews = message.type !== "events" || message.items.some(({ seq }) => !events[seq - 1]?.draft);
  const changes = before.changes + Number(isNews);
  if (message.type === "events") return { ...grown(before, message.items), changes };
  const kept = message.seq < events.length ? grown(nothing(), events.slice(0, message.seq)) : before;
  return { ...kept, starts: before.starts + 1, announced: message.seq, changes, error: "" };
}

/** @param {Followed} before @param {Recording["events"]} arrived */
function grown(before, arrived) {
  return {
    ...before,
    recording: record(before.recording, arrived),
    layout: withEvents(before.layout, arrived),
  };
}

/**
 * Asks whenever `keys` change, but one at a time: of the keys that pass meanwhile, only the last are asked for.
 * @param {boolean} isWanted @param {unknown[]} keys @param {() => Promise<Panels>} ask
 * @param {number} delay for how many milliseconds the keys have to stay
 */
function useNewest(isWanted, keys, ask, delay = 0) {
  const [answer, setAnswer] = useState(/** @type {Panels | null} */ (null));
  const { current: queue } = useRef({ isBusy: false, next: /** @type {typeof ask | null} */ (null) });

  async function drain() {
    queue.isBusy = true;
    while (queue.next) {
      const asking = queue.next;
      // What else is wrong, the stream reports, and the panels say which moment they show.
      const isLost = await asking().then(setAnswer, (error) => error instanceof Unreachable);
      if (!isLost && queue.next === asking) queue.next = null;
      await new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS));
    }
    queue.isBusy = false;
  }

  useEffect(() => {
    const timer = setTimeout(() => {
      queue.next = isWanted ? ask : null;
      if (!queue.isBusy && queue.next) drain();
    }, delay);
    return () => {
      clearTimeout(timer);
      queue.next = null;
    };
  }, keys);
  return answer;
}
