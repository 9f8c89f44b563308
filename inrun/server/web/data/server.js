// The API of `inrun serve`.
import { useEffect, useState } from "../vendor/libraries.js";

/** @import { Source, StreamMessage } from "../types.js" */

const RETRY_MILLISECONDS = 1000;
const MOST_EVENTS = "20000";
const token = new URLSearchParams(location.search).get("token") ?? "";

export const DISCONNECTED =
  "Disconnected. This page keeps trying. If the server has ended, inrun setup starts it.";

/** @param {string} route */
async function get(route) {
  const response = await fetch(route, { headers: { Authorization: `Bearer ${token}` } }).catch(() => null);
  if (!response) throw new Error(DISCONNECTED);
  // The token has changed. The server's page for a wrong one says what to do.
  if (response.status === 401) location.reload();
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/**
 * Asks again and again while the tab shows. After an error, the last answer stays. A null route asks nothing.
 * @template T @param {string | null} route @param {number} milliseconds
 * @returns {{value?: T, error?: string}}
 */
export function usePolled(route, milliseconds) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    let timer = 0;
    let isWanted = true;
    async function ask() {
      if (route === null) return;
      if (!document.hidden) {
        const news = await get(route).then(
          (value) => ({ value, error: undefined }),
          (error) => ({ error: error.message }),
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

  panels(session, seq) {
    const query = new URLSearchParams({ session, limit: "1" });
    if (seq !== null) query.set("seq", String(seq));
    return get(`/snapshot?${query}`);
  },

  texts: (session, event) => get(`/text?${new URLSearchParams({ session, event })}`),

  follow(session, onMessage, onLost) {
    /** @type {WebSocket | undefined} */
    let socket;
    let timer = 0;
    let isWanted = true;
    let highest = 0;

    function connect() {
      const query = new URLSearchParams({ session, token, limit: MOST_EVENTS });
      if (highest) query.set("after", String(highest));
      socket = new WebSocket(`ws://${location.host}/stream?${query}`);
      socket.onmessage = ({ data }) => {
        /** @type {StreamMessage} */
        const message = JSON.parse(data);
        if (message.type === "snapshot") highest = Math.min(highest, message.seq);
        const items =
          message.type === "snapshot" ? message.events.items : "items" in message ? message.items : [];
        highest = items.reduce((most, event) => Math.max(most, event.seq), highest);
        onMessage(message);
      };
      socket.onclose = async () => {
        // A browser hides why a socket was refused, so a plain request asks for the cause.
        const error = await get(`/events?${new URLSearchParams({ session, limit: "1" })}`).then(
          () => DISCONNECTED,
          (refusal) => refusal.message,
        );
        if (!isWanted) return;
        if (error === DISCONNECTED) onLost();
        else onMessage({ type: "error", error });
        timer = setTimeout(connect, RETRY_MILLISECONDS);
      };
    }

    // Events come sooner than a snapshot, which waits for the panels, so the map is drawn from them first.
    get(`/events?${new URLSearchParams({ session, limit: MOST_EVENTS })}`)
      .catch(() => ({ items: [] }))
      .then(({ items }) => {
        if (!isWanted) return;
        highest = items.at(-1)?.seq ?? 0;
        onMessage({ type: "events", items });
        connect();
      });
    return () => {
      isWanted = false;
      clearTimeout(timer);
      if (!socket) return;
      socket.onmessage = socket.onclose = null;
      socket.close();
    };
  },
};
