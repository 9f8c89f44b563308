// What the page shows, kept in the address so that a link, a reload or Back returns to it.
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

/** @import { ChangeLink, Link } from "../types.js" */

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
    follows: !fields.get("session") || Boolean(history.state?.follows),
    session: fields.get("session") || null,
    seq: number("seq"),
    event: number("event"),
  };
}

/** @param {Partial<Link>} link */
export function addressOf({ overview, choices, follows, ...fields }) {
  const given = Object.entries(fields).flatMap(([name, value]) =>
    value === null ? [] : [[name, String(value)]],
  );
  const chosen = String(new URLSearchParams(choices));
  return overview ? `#overview${chosen && `&${chosen}`}` : `#${new URLSearchParams(given)}`;
}

/** @param {"pushState" | "replaceState"} how @param {Link} link */
function save(how, link) {
  const kept = how === "replaceState" ? history.state : null;
  history[how]({ ...kept, follows: link.follows }, "", addressOf(link));
}

/** @returns {[Link, ChangeLink]} */
export function useLink() {
  const [link, setLink] = useState(read);
  const { current: newest } = useRef({ link, timer: 0 });

  /** @param {Link} next */
  function show(next) {
    clearTimeout(newest.timer);
    newest.link = next;
    setLink(next);
  }

  // At once, or a Back just after loading would be missed.
  useLayoutEffect(() => {
    const follow = () => show(read());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  /** @type {ChangeLink} */
  function change(fields, isStep = false) {
    const before = newest.link;
    const next = { ...before, ...fields };
    // A moment or a choice holds the latest run only for as long as it stands.
    if (next.follows && next.seq === null && next.event === null) next.session = null;
    if (addressOf(next) === addressOf(before)) return;
    show(next);
    if (isStep) {
      save("replaceState", before);
      save("pushState", next);
    } else newest.timer = setTimeout(save, SETTLE_MILLISECONDS, "replaceState", next);
  }
  return [link, change];
}
