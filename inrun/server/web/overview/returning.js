// Back finds the overview as it was left: with its answers, and scrolled to the same place.
import { usePolled } from "../data/server.js";
import { useEffect, useLayoutEffect, useRef } from "../vendor/libraries.js";

const MOST_ANSWERS_KEPT = 12;
const SIGNS_OF_THE_USER = ["wheel", "touchstart", "pointerdown", "keydown"];
/** @type {Map<string, unknown>} */
const answers = new Map();

/** As `usePolled`, but it starts from the route's last answer. @type {typeof usePolled} */
export function useAnswer(route, milliseconds) {
  const answer = usePolled(route, milliseconds);
  useEffect(() => {
    if (!answer.value || route === null) return;
    answers.delete(route);
    answers.set(route, answer.value);
    if (answers.size > MOST_ANSWERS_KEPT) answers.delete([...answers.keys()][0]);
  }, [answer.value]);
  return /** @type {any} */ ({ ...answer, value: answer.value ?? answers.get(route ?? "") });
}

/** The place is kept by the element that gets the ref, since panels above it come late and change height. */
export function useScrollOnReturn() {
  const anchor = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const top = () => anchor.current?.getBoundingClientRect().top ?? 0;
    const place = history.state?.listTop;
    const listening = new AbortController();
    const holding = new ResizeObserver(() => scrollBy(0, top() - place));
    if (typeof place === "number") holding.observe(document.body);

    function keep() {
      if (location.hash.startsWith("#overview"))
        history.replaceState({ ...history.state, listTop: scrollY ? top() : null }, "");
    }

    function handOver() {
      holding.disconnect();
      addEventListener("scrollend", keep, listening);
    }

    if (typeof place !== "number") handOver();
    for (const sign of SIGNS_OF_THE_USER) addEventListener(sign, handOver, listening);
    addEventListener("click", keep, listening);
    return () => {
      holding.disconnect();
      listening.abort();
    };
  }, []);
  return anchor;
}
