// The frame of the page, and the choice between the overview and a session.
import { useConnectionProblem } from "./data/connection.js";
import { embedded, embeddedPeriod } from "./data/embedded.js";
import { useFollowing } from "./data/following.js";
import { useLink } from "./data/link.js";
import { server } from "./data/server.js";
import { nameOf } from "./heading.js";
import { OverviewPage } from "./overview.js";
import { Empty, Problem } from "./panels/parts.js";
import { PeriodPage } from "./period.js";
import { isBeingRead, SessionPage } from "./session.js";
import { useTheme } from "./theme.js";
import { html, render } from "./vendor/libraries.js";

/** @import { ChangeLink, Link } from "./types.js" */

const file = embedded();
const period = embeddedPeriod();

function App() {
  const [link, change] = useLink();
  const [theme, switchTheme] = useTheme();
  const problem = useConnectionProblem(!(file || period));
  const shared = { link, change, theme, isConnected: !problem };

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
    ${problem && html`<div class="notice"><${Problem} text=${problem} /></div>`}
    <main>${page()}</main>`;
}

/** The link's session, or else the run that is at work. @param {{link: Link, change: ChangeLink}} props */
function ServedSession(props) {
  const { session, error, isListed, waiting, moveOn, note } = useFollowing(props.link, isBeingRead);

  function showWaiting() {
    moveOn();
    props.change({ seq: null, event: null }, true);
  }

  if (session)
    return html`
      ${
        waiting &&
        html`
        <p class="notice offer card row" role="status">
          <span class="cut">A later run: <b>${nameOf(waiting)}</b></span>
          <button class="plain" onClick=${showWaiting}>Show it</button>
        </p>`
      }
      <${SessionPage} key=${session} ...${props} source=${server} session=${session} onActivity=${note} />`;
  if (error) return html`<${Problem} text=${error} />`;
  if (!isListed) return html`<${Empty} title="Reading your history…" />`;
  return html`<${Empty} title="No sessions yet">Start Claude Code, Codex or OpenCode. The run appears here as it happens.<//>`;
}

render(html`<${App} />`, document.body);
