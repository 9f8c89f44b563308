// Where the keys lead from the chosen event, or from the moment if that was moved last.
import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { sortOf } from "./marks.js";

/** @import { Layout, Placed } from "../types.js" */

/** @param {Layout} layout @param {Placed | undefined} chosen @param {Placed | undefined} playhead */
export function useStepping(layout, chosen, playhead) {
  const wasScrubbed = useRef(false);
  useLayoutEffect(() => {
    wasScrubbed.current = Boolean(playhead);
  }, [playhead?.event.seq]);
  useLayoutEffect(() => {
    wasScrubbed.current = false;
  }, [chosen?.event.seq]);

  /** Once only: a step may lead to what is chosen already. */
  function start() {
    const from = wasScrubbed.current ? undefined : chosen;
    wasScrubbed.current = false;
    return from;
  }

  return {
    /** @param {1 | -1} direction @param {(placed: Placed, from?: Placed) => unknown} isWanted */
    along(direction, isWanted) {
      const { placed } = layout;
      const from = start();
      // The playhead stands just after its event.
      const gap = playhead ? playhead.index + 0.5 : direction > 0 ? -0.5 : placed.length - 0.5;
      let index = from ? from.index + direction : gap + direction / 2;
      while (placed[index] && !isWanted(placed[index], from)) index += direction;
      return placed[index];
    },

    /** @param {1 | -1} direction */
    across(direction) {
      const { place, lane } = start() ?? playhead ?? layout.placed[0];
      const ahead =
        direction > 0 ? layout.lanes.slice(lane.row + 1) : layout.lanes.slice(0, lane.row).reverse();
      const candidates = ahead.find((other) => other.placed.length)?.placed ?? [];
      return candidates.find((other) => other.place >= place && sortOf(other.event)) ?? candidates.at(-1);
    },
  };
}
