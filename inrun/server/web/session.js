// One session at one moment: the summary, the map and the panels.
import { totalsOf } from "./data/recording.js";
import { useSession } from "./data/use-session.js";
import { layOut } from "./map/layout.js";
import { SessionMap } from "./map/map.js";
import { Scrubber } from "./map/scrubber.js";
import { Findings } from "./panels/findings.js";
import { Handoff } from "./panels/handoff.js";
import { Highlights } from "./panels/highlights.js";
import { Inspector } from "./panels/inspector.js";
import { Empty, Problem } from "./panels/parts.js";
import { Score } from "./panels/score.js";
import { Summary } from "./panels/summary.js";
import { html, useMemo } from "./vendor/libraries.js";
import { baseName, date, whole } from "./words.js";

/** @import { Link, Loop, SessionRow, Source } from "./types.js" */

/** Always the same list, or each render would redraw the map. @type {Loop[]} */
const NO_LOOPS = [];

/** @param {{source: Source, session: string, link: Link, change: (change: Partial<Link>) => void, theme: string}} props */
export function SessionPage({ source, session, link, change, theme }) {
  const { events, error, latest, panels } = useSession(source, session, link.seq);
  const layout = useMemo(() => layOut(events, latest?.graph.agents ?? []), [events, latest]);
  const past = useMemo(
    () => events.filter(({ seq }) => link.seq === null || seq <= link.seq),
    [events, link.seq],
  );
  const totals = useMemo(() => totalsOf(past), [past]);
  // The same elements are not rendered again, which keeps a scrub smooth.
  const details = useMemo(
    () =>
      panels &&
      html`<${Score} efficiency=${panels.efficiency} /><${Findings} audit=${panels.audit} choose=${(/** @type {number} */ event) => change({ session, event })} /><${Handoff} markdown=${panels.handoff.markdown} />`,
    [panels],
  );
  if (!latest && !events.length)
    return error ? html`<${Problem} text=${error} />` : html`<${Empty} title="Loading…" />`;
  if (!events.length) return html`<${Empty} title="Nothing has happened in this session yet" />`;

  const isPast = past.length < events.length;
  const chosen =
    link.event !== null && link.event <= totals.all.last ? layout.bySeq.get(link.event) : undefined;
  const goTo = (/** @type {number | null} */ seq) => change({ session, seq });
  /** Choosing what lies ahead moves the moment there. @param {number | null} event */
  const choose = (event) =>
    change({ session, event, seq: event && event > totals.all.last ? event : link.seq });
  /** @type {Partial<SessionRow>} */
  const { title, first_prompt, host_title, project, started, id } = latest?.session ?? { id: session };
  const loops = latest?.graph.loops ?? NO_LOOPS;
  const carrying = panels?.efficiency.carrying ?? {};

  return html`
    ${error && html`<${Problem} text=${error} />`}
    <div class="row heading">
      <h1 class="cut" title=${first_prompt}>${title || first_prompt || id}</h1>
      <span class="muted figure">
        ${[host_title, project && baseName(project), started && date(started), id].filter(Boolean).join(" · ")}
        ${source.isLive && !error && html`<span class=${isPast ? "pill" : "pill good"}>${isPast ? "Replay" : "Following"}</span>`}
      </span>
    </div>
    <${Summary} totals=${totals} lanes=${layout.lanes} score=${panels?.efficiency.score ?? null}
      isLowerBound=${panels?.session.lower_bound ?? false} />
    <div class="stage">
      <${SessionMap} layout=${layout} loops=${loops} totals=${totals.byAgent} theme=${theme}
        playhead=${isPast ? (layout.reached[past.length - 1] ?? 0) : null} chosen=${chosen} choose=${choose}>
        <${Scrubber} events=${events} count=${past.length} goTo=${goTo} />
      <//>
      <aside class="card">
        ${
          chosen
            ? html`<${Inspector} placed=${chosen} layout=${layout} carrying=${carrying} audit=${latest?.audit} now=${totals.all.last} source=${source} session=${session} choose=${choose} goTo=${goTo} />`
            : html`<${Highlights} past=${past} layout=${layout} carrying=${carrying} choose=${choose} />`
        }
      </aside>
    </div>
    <div class="details">${details}</div>
    <p class="small muted" id="as-of">${panels ? `Score, findings and handoff as of event ${whole(panels.seq)}.` : "Working out the score, findings and handoff…"} Costs are at API prices.</p>`;
}
