// The API of `inrun serve`.
import { useEffect, useState } from "../vendor/libraries.js";

/** @import { SessionEvent, Source, StreamMessage } from "../types.js" */

const RETRY_MILLISECONDS = 1000;
const EVENTS_PER_PAGE = 20_000;
const EVENTS_WHILE_LOADING = 500;
const token = new URLSearchParams(location.search).get("token") ?? "";

const DISCONNECTED = "Disconnected. This page keeps trying. If the server has ended, inrun setup starts it.";
const RECORDER_ENDED = 503;

/** Nothing is wrong with what was asked. The frame tells the user. */
export class Unreachable extends Error {}

/** @param {string} route */
export async function get(route) {
  const lost = () => Promise.reject(new Unreachable(DISCONNECTED));
  const response = await fetch(route, { headers: { Authorization: `Bearer ${token}` } }).catch(lost);
  // The token has changed. The server's page for a wrong one says what to do.
  if (response.status === 401) location.reload();
  const body = await response.json().catch(lost);
  if (response.ok) return body;
  throw new (response.status === RECORDER_ENDED ? Unreachable : Error)(body.error);
}

/**
 * Asks again and again while the tab shows. A null route asks nothing.
 * The last answer stays after an error, and while a server that has started anew is still reading history.
 * @template T @param {string | null} route @param {number} milliseconds
 * @returns {{value?: T, error?: string}}
 */
export function usePolled(route, milliseconds) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    let timer = 0;
    let isWanted = true;
    let wasWhole = false;
    async function ask() {
      if (route === null) return;
      if (!document.hidden) {
        const news = await get(route).then(
          (value) => {
            wasWhole ||= !value.indexing;
            return wasWhole && value.indexing ? {} : { value, error: undefined };
          },
          (error) => (error instanceof Unreachable ? {} : { error: error.message }),
        );
        if (!isWanted) return;
        setAnswer((before) => ({ ...before, ...news }));
      }
      timer = setTimeout(ask, milliseconds);
    }
    ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [route, milliseconds]);
  return answer;
}

/** @type {Source} */
export const server = {
  isLive: true,
  moments: null,

  panels(session, seq) {
    const query = new URLSearchParams({ session, limit: "1" });
    if (seq !== null) query.set("seq", String(seq));
    return get(`/snapshot?${query}`);
  },

  texts: (session, event) => get(`/text?${new URLSearchParams({ session, event })}`),

  follow(session, onMessage) {
    /** @type {WebSocket | undefined} */
    let socket;
    let timer = 0;
    let isWanted = true;
    let highest = 0;

    /** @param {number} cursor @returns {Promise<{items: SessionEvent[], next: number | null}>} */
    const page = (cursor, limit = EVENTS_PER_PAGE) =>
      get(`/events?${new URLSearchParams({ session, cursor: String(cursor), limit: String(limit) })}`);

    /** @param {StreamMessage} message */
    function take(message) {
      if (message.type === "snapshot") highest = Math.min(highest, message.seq);
      const items =
        message.type === "snapshot" ? message.events.items : "items" in message ? message.items : [];
      highest = items.reduce((most, event) => Math.max(most, event.seq), highest);
      onMessage(message);
    }

    // Events come sooner than a snapshot, which waits for the panels, so the map is drawn from them first.
    async function load() {
      /** @type {ReturnType<typeof page> | null} */
      let asked = page(0);
      while (asked) {
        /** @type {Awaited<ReturnType<typeof page>>} */
        const { items, next } = await asked;
        if (!isWanted) return;
        asked = next === null ? null : page(next);
        take({ type: "events", items });
      }
    }

    function connect(after = highest) {
      if (!isWanted) return;
      const query = new URLSearchParams({ session, token, after: String(after) });
      socket = new WebSocket(`ws://${location.host}/stream?${query}`);
      socket.onmessage = ({ data }) => take(JSON.parse(data));
      socket.onclose = async () => {
        // A browser hides why a socket was refused, so a plain request asks for the cause.
        await page(0, 1).catch((error) => {
          if (isWanted && !(error instanceof Unreachable)) onMessage({ type: "error", error: error.message });
        });
        timer = setTimeout(connect, RETRY_MILLISECONDS);
      };
    }

    // The stream tells what is wrong. It starts a little back, for what changed between two pages.
    load()
      .catch(() => {})
      .then(() => connect(highest > EVENTS_PER_PAGE ? highest - EVENTS_WHILE_LOADING : highest));
    return () => {
      isWanted = false;
      clearTimeout(timer);
      if (!socket) return;
      socket.onmessage = socket.onclose = null;
      socket.close();
    };
  },
};
