// The part of the axis that is in view: its size, zoom and pan.
import { select, useLayoutEffect, useMemo, useState, zoom, zoomIdentity } from "../vendor/libraries.js";
import { lengthOf } from "./layout.js";

/** @import { Layout, Row, View } from "../types.js" */

const MARGIN = 14;
const PIXELS_PER_EVENT_AT_MOST = 120;

/** A plain wheel and a single finger scroll the page. A touchpad's pinch is a wheel with Ctrl. @param {MouseEvent & TouchEvent} event */
function isForTheMap({ type, ctrlKey, metaKey, touches, button }) {
  if (type === "wheel") return ctrlKey || metaKey;
  return touches ? touches.length > 1 : !button;
}

/** @param {{current: HTMLElement | null}} surface @param {Layout} layout @param {Row[]} rows */
export function useView(surface, layout, rows) {
  const [width, setWidth] = useState(0);
  const [transform, setTransform] = useState(zoomIdentity);
  const behaviour = useMemo(
    () =>
      zoom()
        .filter(isForTheMap)
        .wheelDelta((event) => -Math.max(-50, Math.min(50, event.deltaY)) / 100)
        .clickDistance(4)
        .on("zoom", (event) => setTransform(event.transform)),
    [],
  );
  const target = () => select(/** @type {Element} */ (surface.current));

  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (surface.current);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    target().call(behaviour).on("dblclick.zoom", null);
    return () => observer.disconnect();
  }, []);

  /** @type {[[number, number], [number, number]]} */
  const extent = [
    [0, 0],
    [width, 1],
  ];
  const deepest = Math.max(4, (layout.placed.length * PIXELS_PER_EVENT_AT_MOST) / (width || 1));
  behaviour.extent(extent).translateExtent(extent).scaleExtent([1, deepest]);

  const scale = Math.max(1, width - 2 * MARGIN) / lengthOf(layout);
  const unzoomed = (/** @type {number} */ place) => MARGIN + place * scale;
  /** @type {View} */
  const view = useMemo(
    () => ({
      width,
      rows,
      x: (place) => transform.applyX(unzoomed(place)),
      placeAt: (x) => (transform.invertX(x) - MARGIN) / scale,
    }),
    [width, scale, rows, transform],
  );
  return {
    view,
    isZoomed: transform.k > 1,
    /** @param {number} factor */
    zoomBy: (factor, x = width / 2) => behaviour.scaleBy(target(), factor, [x, 0]),
    panBy: (/** @type {number} */ pixels) => behaviour.translateBy(target(), pixels / transform.k, 0),
    fit: () => behaviour.transform(target(), zoomIdentity),
    /** @param {number} place */
    reveal(place) {
      const x = view.x(place);
      if (width && (x < 0 || x > width)) behaviour.translateTo(target(), unzoomed(place), 0);
    },
  };
}
