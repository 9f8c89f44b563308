// The API of `inrun serve`.
import { useEffect, useState } from "../vendor/libraries.js";

/** @import { SessionEvent, Source, StreamMessage } from "../types.js" */

const RETRY_MILLISECONDS = 1000;
// All but the newest events are taken in with so much rest for each unit of work, which keeps the page quick.
const REST_PER_WORK = 4;
// While the scrubber is dragged, messages wait, since a long session's would make it stutter.
const STILL_MILLISECONDS = 250;
let movedAt = -Infinity;
const noteMove = () => {
  movedAt = performance.now();
};
addEventListener("input", noteMove, { capture: true });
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
    /** For each event that has come, whether it is whole. @type {boolean[]} */
    const held = [];
    let announced = 0;
    const batches = new Batches(onMessage);

    /** @param {StreamMessage} message */
    function take(message) {
      if (message.type === "start") {
        announced = message.seq;
        held.splice(announced);
      }
      if (message.type !== "events") return batches.tell(message);
      const known = held.length;
      for (const event of message.items) held[event.seq - 1] = !event.draft;
      batches.add(message.items, held.length > known && held.length >= announced);
    }

    /** @type {string[]} */
    const untaken = [];
    let stillTimer = 0;
    function takeOnceStill() {
      clearTimeout(stillTimer);
      const wait = movedAt + STILL_MILLISECONDS - performance.now();
      if (wait <= 0 && untaken.length) take(JSON.parse(untaken.shift() ?? ""));
      if (untaken.length) stillTimer = setTimeout(takeOnceStill, wait);
    }

    function connect() {
      untaken.length = 0;
      const after = held.includes(false) ? held.indexOf(false) : held.length;
      const query = new URLSearchParams({ session, token, drafts: "1", after: String(after) });
      socket = new WebSocket(`ws://${location.host}/stream?${query}`);
      socket.onmessage = ({ data }) => {
        untaken.push(data);
        takeOnceStill();
      };
      // The stream says itself what is wrong with a session, and the frame what is wrong with the server.
      socket.onclose = () => {
        timer = setTimeout(connect, RETRY_MILLISECONDS);
      };
    }

    connect();
    return () => {
      clearTimeout(timer);
      clearTimeout(stillTimer);
      if (!socket) return;
      socket.onmessage = socket.onclose = null;
      socket.close();
    };
  },
};

/** Gathers the events that come faster than they are worth drawing. */
class Batches {
  /** @type {Map<number, SessionEvent>} */
  #waiting = new Map();
  #timer = 0;
  #restsUntil = 0;
  #onMessage;

  /** @param {(message: StreamMessage) => void} onMessage */
  constructor(onMessage) {
    this.#onMessage = onMessage;
  }

  /** @param {SessionEvent[]} events @param {boolean} hasTheNewest which never waits */
  add(events, hasTheNewest) {
    for (const event of events) this.#waiting.set(event.seq, event);
    clearTimeout(this.#timer);
    const rest = hasTheNewest ? 0 : this.#restsUntil - performance.now();
    if (rest > 0) this.#timer = setTimeout(() => this.#hand(), rest);
    else this.#hand();
  }

  /** After all that waits. @param {StreamMessage} message */
  tell(message) {
    this.#hand();
    this.#onMessage(message);
  }

  #hand() {
    if (!this.#waiting.size) return;
    const [items, started] = [[...this.#waiting.values()], performance.now()];
    this.#waiting.clear();
    this.#onMessage({ type: "events", items });
    // After the drawing, which is most of the work.
    queueMicrotask(() => {
      this.#restsUntil = performance.now() + (performance.now() - started) * REST_PER_WORK;
    });
  }
}
