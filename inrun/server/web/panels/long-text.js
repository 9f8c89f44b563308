// An event's texts: its own excerpts at first, and the whole of them once they are asked for.
import { html, useEffect, useState } from "../vendor/libraries.js";
import { whole } from "../words.js";

/** @import { SessionEvent, Source, TextName, Texts } from "../types.js" */

// Each asking reads the session's files, so an event that the arrow keys only pass is not asked for.
const SETTLE_MILLISECONDS = 150;
// An ellipsis at the end of a shorter text is the writer's own.
const SHORTEST_EXCERPT = 100;
const ESCAPE = String.fromCharCode(27);
const COLOUR = new RegExp(`${ESCAPE}\\[[0-9;?]*[A-Za-z]`, "g");

/** @param {string} excerpt */
const isCut = (excerpt) => excerpt.length > SHORTEST_EXCERPT && /…$|\n…\n/.test(excerpt);

/** @param {{title: string, text: string, tone?: string}} props */
export function Quote({ title, text, tone }) {
  return text && html`<h3>${title}</h3><pre class=${tone} tabindex="0">${text.replace(COLOUR, "")}</pre>`;
}

/**
 * Give it the event's id as its key. A subagent's texts are asked for at once, and others by a button.
 * @param {{event: SessionEvent, isTask: boolean, source: Source, session: string}} props
 */
export function EventTexts({ event, isTask, source, session }) {
  const isRun = event.type === "call" && Boolean(event.run_state);
  const [askings, setAskings] = useState(isRun ? 1 : 0);
  const [{ texts, error }, setAnswer] = useState(/** @type {{texts?: Texts, error?: string}} */ ({}));
  const excerpts = excerptsOf(event, isTask);
  useEffect(() => {
    if (!askings) return;
    let isWanted = true;
    const ask = () =>
      source
        .texts(session, event.id)
        .then(
          (texts) => ({ texts }),
          (refusal) => ({ error: refusal.message }),
        )
        .then((answer) => isWanted && setAnswer(answer));
    const timer = setTimeout(ask, isRun && source.isLive ? SETTLE_MILLISECONDS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [askings, excerpts.map(({ excerpt }) => excerpt).join()]);

  // A call's excerpts never hold all of its arguments.
  const hasMore = source.isLive && (event.type === "call" || excerpts.some(({ excerpt }) => isCut(excerpt)));
  const offer = event.type === "call" ? "Show the whole input and output" : "Show the whole text";
  return html`
    ${excerpts.map(({ name, title, excerpt }) => {
      const read = texts?.[name];
      const note = read?.cut
        ? `Cut: this is only ${read.text ? "the start" : "an excerpt"} of ${whole(read.chars)} characters.`
        : !read && isCut(excerpt) && `Cut at “…”.${source.isLive ? "" : " This file holds only an excerpt."}`;
      return html`<${Quote} title=${title} text=${read?.text || excerpt} />${note && html`<p class="small muted">${note}</p>`}`;
    })}
    <p class="small muted" role="status">${error ?? (askings > 0 && (texts ? "Secrets are redacted." : "Reading the whole text…"))}</p>
    ${hasMore && (!isRun || error) && html`<button class="plain" onClick=${() => setAskings(askings + 1)}>${error ? "Try again" : texts ? "Read it again" : offer}</button>`}`;
}

/** @param {SessionEvent} event @param {boolean} isTask @returns {{name: TextName, title: string, excerpt: string}[]} */
function excerptsOf(event, isTask) {
  switch (event.type) {
    case "call":
      if (event.run_state === "running") return [{ name: "prompt", title: "Its prompt", excerpt: "" }];
      return event.run_state
        ? [
            { name: "answer", title: "Its answer", excerpt: event.result },
            { name: "prompt", title: "Its prompt", excerpt: "" },
          ]
        : [
            { name: "input", title: "Input", excerpt: event.target },
            { name: "output", title: "Output", excerpt: event.result },
          ];
    case "request":
      return [{ name: "answer", title: "What the model said", excerpt: event.text }];
    case "prompt":
      return [{ name: "prompt", title: isTask ? "Its task" : "The text", excerpt: event.text }];
    case "failure":
      return [{ name: "output", title: "The message", excerpt: event.text }];
    case "removal":
      return [];
  }
}
