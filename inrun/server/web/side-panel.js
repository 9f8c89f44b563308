// The panel beside the map: the highlights, or the chosen event. It keeps the user's place and focus.
import { html, useEffect, useLayoutEffect, useRef } from "./vendor/libraries.js";

// With less of it in view than this, nothing would seem to have opened.
const LEAST_IN_VIEW = 160;

/**
 * The highlights stay while hidden, so that the line that opened an event is there to return to.
 * @param {{choice: number | null, close: () => void, highlights: unknown, inspector: unknown}} props
 */
export function SidePanel({ choice, close, highlights, inspector }) {
  const opened = useRef(/** @type {HTMLElement | null} */ (null));
  const opener = useRef(/** @type {Element | null} */ (null));
  // Read before this render hides or removes it.
  const focused = document.activeElement;
  const wasInside = Boolean(opened.current?.contains(focused));
  const isOpen = Boolean(inspector);

  useLayoutEffect(() => {
    const panel = opened.current;
    if (!panel) {
      const back = opener.current?.isConnected ? opener.current : document.querySelector(".surface");
      if (wasInside && back instanceof HTMLElement) back.focus();
      return;
    }
    if (!wasInside) opener.current = focused === document.body ? null : focused;
    panel.scrollTop = 0;
    // Someone who walks the map by keys has to go on seeing it.
    if (focused?.matches(".surface:focus-visible")) return;
    if (!focused?.matches(".surface")) panel.focus({ preventScroll: true });
    const { top } = panel.getBoundingClientRect();
    if (top < 0 || top > innerHeight - LEAST_IN_VIEW) panel.scrollIntoView({ block: "nearest" });
  }, [choice]);

  useEffect(() => {
    const closeOnEscape = (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && close();
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, []);

  return html`
    <aside class="card">
      <div hidden=${isOpen}>${highlights}</div>
      ${isOpen && html`<div ref=${opened} tabindex="-1">${inspector}</div>`}
    </aside>`;
}
