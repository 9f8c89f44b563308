// Moves the moment, by hand or by playing. At the far right it follows the run.
import { html, useEffect, useState } from "../vendor/libraries.js";
import { clockFor, whole } from "../words.js";

/** @import { SessionEvent } from "../types.js" */

const SLOWEST_EVENTS_PER_SECOND = 6;
const LONGEST_PLAY_SECONDS = 30;

/** @param {{events: SessionEvent[], count: number, goTo: (seq: number, isOneBack?: boolean) => void}} props */
export function Scrubber({ events, count, goTo }) {
  const [isPlaying, setPlaying] = useState(false);
  const isAtEnd = count >= events.length;

  useEffect(() => {
    if (!isPlaying) return;
    const from = isAtEnd ? 1 : Math.max(1, count);
    const rate = Math.max(SLOWEST_EVENTS_PER_SECOND, events.length / LONGEST_PLAY_SECONDS);
    const started = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const next = from + Math.floor(((performance.now() - started) / 1000) * rate);
      goTo(next);
      if (next >= events.length) setPlaying(false);
      else frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying]);

  /** @param {number} shown */
  function stopAt(shown) {
    setPlaying(false);
    goTo(shown, shown === count - 1);
  }

  const clock = clockFor(events[0].at, events.at(-1)?.at);
  const at = events[count - 1]?.at;
  const position = `${whole(count)} of ${whole(events.length)}`;
  return html`
    <div class="scrubber">
      <div class="row">
        <button class="plain play" onClick=${() => setPlaying(!isPlaying)}>${isPlaying ? "Pause" : "Play"}</button>
        <span class="small muted" id="position">${at ? `${clock(at)} · ` : ""}<span class="figure">${position}</span></span>
      </div>
      <div class="row">
        <input type="range" aria-label="Moment" aria-valuetext=${`Event ${position}`} min="1" max=${events.length} value=${count}
          onInput=${(/** @type {{target: HTMLInputElement}} */ { target }) => stopAt(target.valueAsNumber)} />
        <button class="plain" disabled=${isAtEnd} onClick=${() => stopAt(events.length)}>Latest</button>
      </div>
    </div>`;
}
