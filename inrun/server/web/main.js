// The frame of the page, and the choice between the overview and a session.
import { embedded, embeddedPeriod } from "./data/embedded.js";
import { useLink } from "./data/link.js";
import { server, usePolled } from "./data/server.js";
import { OverviewPage } from "./overview.js";
import { Empty, Problem } from "./panels/parts.js";
import { PeriodPage } from "./period.js";
import { SessionPage } from "./session.js";
import { useTheme } from "./theme.js";
import { html, render, useRef } from "./vendor/libraries.js";

/** @import { Link, SessionRow, Sessions } from "./types.js" */

const LOOK_FOR_NEW_MILLISECONDS = 500;
const file = embedded();
const period = embeddedPeriod();

function App() {
  const [link, change] = useLink();
  const [theme, switchTheme] = useTheme();
  const shared = { link, change, theme };

  function page() {
    if (period) return html`<${PeriodPage} report=${period} />`;
    if (file) return html`<${SessionPage} ...${shared} ...${file} />`;
    if (link.overview) return html`<${OverviewPage} ...${shared} />`;
    return html`<${ServedSession} ...${shared} />`;
  }

  return html`
    <header class="row">
      <nav class="row">
        <b class="brand">inrun</b>
        ${
          !(file || period) &&
          html`
          <a href="#" aria-current=${!link.overview && !link.session && "page"}>Latest run</a>
          <a href="#overview" aria-current=${link.overview && "page"}>Overview</a>`
        }
      </nav>
      <button class="plain" onClick=${switchTheme}>${theme === "dark" ? "Light" : "Dark"} theme</button>
    </header>
    <main>${page()}</main>`;
}

/** The link's session, or else the latest. @param {{link: Link}} props */
function ServedSession(props) {
  // A listing scores its session, which would hold up the one that the link names.
  const route = props.link.session ? null : "/sessions?limit=1";
  /** @type {{value?: Sessions, error?: string}} */
  const { value, error } = usePolled(route, LOOK_FOR_NEW_MILLISECONDS);
  const followed = useRef(/** @type {SessionRow | null} */ (null));
  // Only a run that starts later takes over, so that two runs at once do not take turns.
  const [latest] = value?.items ?? [];
  if (latest && (!followed.current || latest.started > followed.current.started)) followed.current = latest;

  const session = props.link.session ?? followed.current?.id;
  if (session) return html`<${SessionPage} key=${session} ...${props} source=${server} session=${session} />`;
  if (error) return html`<${Problem} text=${error} />`;
  if (!value || value.indexing) return html`<${Empty} title="Reading your history…" />`;
  return html`<${Empty} title="No sessions yet">Start Claude Code, Codex or OpenCode. The run appears here as it happens.<//>`;
}

render(html`<${App} />`, document.body);
