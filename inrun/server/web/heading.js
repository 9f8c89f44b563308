// Which session this is, and whether it is at work.
import { html, useEffect, useState } from "./vendor/libraries.js";
import { baseName, clockFor, date } from "./words.js";

/** @import { Activity, SessionRow } from "./types.js" */

// A host that is killed leaves no word of it, so silence has to tell.
const LONGEST_SILENCE_AT_WORK_SECONDS = 600;
const ENDED_AFTER_SECONDS = 3600;
const REFRESH_MILLISECONDS = 20_000;

/** @param {Partial<SessionRow>} session */
export function nameOf({ title, first_prompt, id }) {
  return title || first_prompt || id || "";
}

/** @param {string} name */
export function useTabTitle(name) {
  useEffect(() => {
    document.title = `${name} · inrun`;
    return () => {
      document.title = "inrun";
    };
  }, [name]);
}

/** `activity` is null where the page would not hear of more. @param {{session: Partial<SessionRow>, activity: Activity | null, isPast: boolean}} props */
export function Heading({ session, activity, isPast }) {
  const { first_prompt, host_title, repository, started, id } = session;
  useTabTitle(nameOf(session));
  return html`
    <div class="row heading">
      <h1 class="cut" title=${first_prompt}>${nameOf(session)}</h1>
      <p class="row muted">
        <span>${[host_title, repository && baseName(repository), started && date(started), id].filter(Boolean).join(" · ")}</span>
        ${isPast ? html`<span class="pill">Replay</span>` : activity && html`<${State} ...${activity} />`}
      </p>
    </div>`;
}

/** @param {Activity} props */
function State({ at, isWorking }) {
  const [, refresh] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => refresh(Date.now()), REFRESH_MILLISECONDS);
    return () => clearInterval(timer);
  }, []);
  const silence = Date.now() / 1000 - at;
  if (isWorking && silence < LONGEST_SILENCE_AT_WORK_SECONDS)
    return html`<span class="pill good">Following</span>`;
  const words =
    silence < ENDED_AFTER_SECONDS ? `Last active ${clockFor()(at)}` : `Ended ${at ? date(at) : ""}`;
  return html`<span class="pill">${words}</span>`;
}
