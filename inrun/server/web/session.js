// One session at one moment: the summary, the map and the panels.
import { tallyAt } from "./data/recording.js";
import { useSession } from "./data/use-session.js";
import { Heading } from "./heading.js";
import { SessionMap } from "./map/map.js";
import { Scrubber } from "./map/scrubber.js";
import { Findings } from "./panels/findings.js";
import { Handoff } from "./panels/handoff.js";
import { Highlights } from "./panels/highlights.js";
import { Inspector } from "./panels/inspector.js";
import { Empty, Problem } from "./panels/parts.js";
import { Score } from "./panels/score.js";
import { Summary } from "./panels/summary.js";
import { SidePanel } from "./side-panel.js";
import { html, useMemo } from "./vendor/libraries.js";
import { whole } from "./words.js";

/** @import { Activity, ChangeLink, Link, Loop, Source } from "./types.js" */

/** Always the same ones, or each render would redo what depends on them. @type {Loop[]} */
const NO_LOOPS = [];
const NOTHING_CARRIED = {};

function StillBeingRead() {
  return html`<p class="panel muted" role="status">This event is still being read…</p>`;
}

/** Whether the user has zoomed in, selected text, or scrolled down past the map. */
export function isBeingRead() {
  const map = document.querySelector(".map");
  if (!map) return false;
  const { top, bottom } = map.getBoundingClientRect();
  return map.matches(".zoomed") || top + bottom < 0 || Boolean(getSelection()?.toString());
}

/** The moment that the source can show for `seq`. @param {Source} source @param {number | null} seq */
function momentFor({ moments }, seq, isBackwards = false) {
  if (seq === null || !moments) return seq;
  const held = isBackwards
    ? moments.findLast((each) => each.seq <= seq)
    : moments.find((each) => each.seq >= seq);
  return held?.seq ?? null;
}

/**
 * @param {{source: Source, session: string, link: Link, change: ChangeLink, theme: string, isConnected: boolean,
 *   onActivity?: (activity: Activity) => void}} props
 */
export function SessionPage({ source, session, link, change, theme, isConnected, onActivity }) {
  const seq = momentFor(source, link.seq);
  const { recording, layout, error, latest, panels } = useSession(source, session, seq);
  const { events } = recording;
  const count = Math.min(seq ?? events.length, events.length);
  const totals = useMemo(() => tallyAt(recording, count), [recording, count]);
  // The same elements are not rendered again, which keeps a scrub smooth.
  const details = useMemo(
    () =>
      panels &&
      html`<${Score} efficiency=${panels.efficiency} /><${Findings} audit=${panels.audit} choose=${(/** @type {number} */ event) => change({ session, event }, true)} /><${Handoff} markdown=${panels.handoff.markdown} />`,
    [panels],
  );
  if (!latest && !events.length)
    return error ? html`<${Problem} text=${error} />` : html`<${Empty} title="Loading…" />`;
  if (!events.length) return html`<${Empty} title="Nothing has happened in this session yet" />`;

  const isPast = count < events.length;
  const isMoving = isPast && panels?.seq !== count;
  const chosen = link.event !== null && link.event <= count ? layout.bySeq.get(link.event) : undefined;

  /** @param {number} to @param {boolean} isOneBack a key's step, which must not be rounded up to where it began */
  function goTo(to, isOneBack = false) {
    const moment = momentFor(source, to, isOneBack) ?? events.length;
    change({ session, seq: moment < events.length ? moment : null });
  }
  /** Choosing what lies ahead moves the moment there. @param {number | null} event */
  const choose = (event, isStep = true) =>
    change({ session, event, ...(event && event > count ? { seq: event } : {}) }, isStep);

  const activity = {
    session,
    at: Math.max(latest?.session.ended ?? 0, layout.placed[layout.placed.length - 1].event.at),
    isWorking: layout.lanes.some(({ agent }) => agent.state === "running"),
  };
  onActivity?.(activity);
  const loops = latest?.graph.loops ?? NO_LOOPS;
  const carrying = panels?.efficiency.carrying ?? NOTHING_CARRIED;

  return html`
    ${error && html`<${Problem} text=${error} />`}
    <${Heading} session=${latest?.session ?? { id: session }} isPast=${isPast}
      activity=${source.isLive && isConnected && !error ? activity : null} />
    <${Summary} totals=${totals} lanes=${layout.lanes} score=${panels?.efficiency.score ?? null}
      isLowerBound=${panels?.session.lower_bound ?? false} />
    <div class="stage">
      <${SessionMap} layout=${layout} loops=${loops} totals=${totals.byAgent} theme=${theme}
        playhead=${isPast ? layout.bySeq.get(totals.newest?.seq ?? 0) : undefined} chosen=${chosen} choose=${choose}>
        <${Scrubber} events=${events} count=${count} goTo=${goTo} />
      <//>
      <${SidePanel} choice=${link.event} close=${() => choose(null)}
        highlights=${html`<${Highlights} events=${events} tally=${totals} now=${count} isKnown=${Boolean(panels)} isMoving=${isMoving} layout=${layout} carrying=${carrying} choose=${choose} />`}
        inspector=${chosen && html`<${chosen.event.draft ? StillBeingRead : Inspector} placed=${chosen} layout=${layout} carrying=${carrying} audit=${panels?.audit} now=${count} source=${source} session=${session} choose=${choose} goTo=${goTo} />`} />
    </div>
    <div class="details" aria-busy=${isMoving}>${details}</div>
    <p class="small muted" id="as-of">${panels ? `Score, findings and handoff as of event ${whole(panels.seq)}.` : "Working out the score, findings and handoff…"} Costs are at API prices.</p>`;
}
