// What the page shows, kept in the address so that a link or a reload returns to it.
import { useEffect, useState } from "../vendor/libraries.js";

/** @import { Link } from "../types.js" */

// Browsers limit how often the address may change, and a scrub changes the moment on every frame.
const SETTLE_MILLISECONDS = 150;

/** @returns {Link} */
function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (/** @type {string} */ name) =>
    /^[1-9]\d*$/.test(fields.get(name) ?? "") ? Number(fields.get(name)) : null;
  return {
    overview: fields.has("overview"),
    choices: Object.fromEntries(fields.has("overview") ? [...fields].filter(([, value]) => value) : []),
    session: fields.get("session"),
    seq: number("seq"),
    event: number("event"),
  };
}

/** @param {Partial<Link>} link */
export function addressOf({ overview, choices, ...fields }) {
  const given = Object.entries(fields).flatMap(([name, value]) =>
    value === null ? [] : [[name, String(value)]],
  );
  const chosen = String(new URLSearchParams(choices));
  return overview ? `#overview${chosen && `&${chosen}`}` : `#${new URLSearchParams(given)}`;
}

/** @returns {[Link, (change: Partial<Link>) => void]} */
export function useLink() {
  const [link, setLink] = useState(read);
  useEffect(() => {
    const follow = () => setLink(read());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    const timer = setTimeout(
      () => history.replaceState(history.state, "", addressOf(link)),
      SETTLE_MILLISECONDS,
    );
    return () => clearTimeout(timer);
  }, [link]);
  return [link, (change) => setLink((before) => ({ ...before, ...change }))];
}
