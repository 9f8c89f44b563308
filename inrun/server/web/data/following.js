// Which session "Latest run" shows.
import { useRef, useState } from "../vendor/libraries.js";
import { usePolled } from "./server.js";

/** @import { Activity, Link, SessionRow, Sessions } from "../types.js" */

const LOOK_MILLISECONDS = 500;
// How long the run in view must be silent before another takes its place.
const SILENCE_AT_WORK_SECONDS = 60;
const SILENCE_AFTER_AN_ANSWER_SECONDS = 3;
// Words before a call look like an answer. So a run that went on after it was left gets longer each time.
const MORE_PATIENCE = 4;

class Follower {
  /** @type {SessionRow | null} */
  run = null;
  /** The run that takes over once the user has stopped reading. @type {SessionRow | null} */
  next = null;
  /** Of the session in view. @type {Activity | null} */
  activity = null;
  #lastStart = 0;
  /** @type {Map<string, number>} */
  #timesLeft = new Map();

  /** @param {SessionRow} latest the session that did something last */
  see(latest) {
    const now = Date.now() / 1000;
    if (!this.run) this.#show(latest);
    else if (latest.id === this.run.id) this.run = latest;
    else if (latest.started > this.#lastStart || this.#hasStopped(this.run, latest, now)) this.next = latest;
    if (this.next && this.next.id !== latest.id && now - this.next.ended > SILENCE_AT_WORK_SECONDS)
      this.next = null;
  }

  moveOn() {
    if (!this.run || !this.next) return;
    this.#timesLeft.set(this.run.id, (this.#timesLeft.get(this.run.id) ?? 0) + 1);
    this.#show(this.next);
  }

  /** @param {SessionRow} run */
  #show(run) {
    [this.run, this.next] = [run, null];
    this.#lastStart = Math.max(this.#lastStart, run.started);
  }

  /** @param {SessionRow} run @param {SessionRow} other @param {number} now */
  #hasStopped(run, other, now) {
    const { at, isWorking } =
      this.activity?.session === run.id ? this.activity : { at: run.ended, isWorking: true };
    const patience = SILENCE_AFTER_AN_ANSWER_SECONDS * MORE_PATIENCE ** (this.#timesLeft.get(run.id) ?? 0);
    return other.ended > at && now - at > Math.min(isWorking ? Infinity : patience, SILENCE_AT_WORK_SECONDS);
  }
}

/**
 * A new run takes over at once. An older one does when the run in view has stopped, so two never take turns.
 * @param {Link} link @param {() => boolean} isBeingRead
 */
export function useFollowing(link, isBeingRead) {
  // A listing scores its session, which would hold up the one that the link names.
  /** @type {{value?: Sessions, error?: string}} */
  const { value, error } = usePolled(link.follows ? "/sessions?limit=1" : null, LOOK_MILLISECONDS);
  const { current: follower } = useRef(new Follower());
  const [, setMoves] = useState(0);
  if (link.follows && value?.items.length) follower.see(value.items[0]);
  if (follower.next && link.seq === null && link.event === null && !isBeingRead()) follower.moveOn();

  const session = link.session ?? follower.run?.id;
  const latest = follower.next ?? follower.run;
  return {
    session,
    error,
    isListed: value?.indexing === false,
    waiting: link.follows && latest?.id !== session ? latest : null,
    moveOn() {
      follower.moveOn();
      setMoves((moves) => moves + 1);
    },
    /** @param {Activity} activity */
    note(activity) {
      follower.activity = activity;
    },
  };
}
