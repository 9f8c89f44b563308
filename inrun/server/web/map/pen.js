// A canvas made ready to draw on, in the colours of the style sheet.

/** @import { Sort } from "../types.js" */

const HALF_A_LINE = 5.5;
const SPACE_BESIDE_TEXT = 4;

export class Pen {
  /** Clears the canvas. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
  constructor(canvas, width, height) {
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.width = width;
    this.style = getComputedStyle(canvas);
    this.context.font = `11px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
    /** @type {Record<string, string>} */
    this.colours = {};
    /** Where no text may go. @type {{x: number, y: number, halfWidth: number, halfHeight: number}[]} */
    this.taken = [];
  }

  /** Starts a path. @param {string} colour a custom property's name */
  begin(colour, { alpha = 1, width = 1, dash = /** @type {number[]} */ ([]) } = {}) {
    const { context } = this;
    this.colours[colour] ??= this.style.getPropertyValue(`--${colour}`);
    context.fillStyle = context.strokeStyle = this.colours[colour];
    context.globalAlpha = alpha;
    context.lineWidth = width;
    context.setLineDash(dash);
    context.beginPath();
    return context;
  }

  /**
   * Writes unless that would be cut off or cover other text or a shape, and tells whether it did.
   * @param {string} text @param {number} x @param {number} y @param {"left" | "center"} align
   */
  text(text, x, y, colour = "muted", align = "left") {
    const half = this.widthOf(text) / 2;
    const middle = align === "left" ? x + half : x;
    const box = { x: middle, y, halfWidth: half + SPACE_BESIDE_TEXT, halfHeight: HALF_A_LINE };
    const covers = (/** @type {typeof box} */ other) =>
      Math.abs(other.x - box.x) < other.halfWidth + box.halfWidth &&
      Math.abs(other.y - box.y) < other.halfHeight + box.halfHeight;
    if (middle < half || middle + half > this.width || this.taken.some(covers)) return false;
    this.taken.push(box);
    // An outline keeps it readable where a line passes behind it.
    Object.assign(this.begin("card", { width: 3 }), { textAlign: align, lineJoin: "round" }).strokeText(
      text,
      x,
      y,
    );
    this.begin(colour).fillText(text, x, y);
    return true;
  }

  /** @param {string} text */
  widthOf(text) {
    return this.context.measureText(text).width;
  }

  /** @param {Sort} sort @param {number} x @param {number} y @param {number} size half its width */
  shape(sort, x, y, size, hollow = false) {
    const context = this.begin(sort, { width: 1.6 });
    this.taken.push({ x, y, halfWidth: size, halfHeight: size });
    if (sort === "edit") context.roundRect(x - size, y - size, size * 2, size * 2, 1.5);
    else if (sort === "command") this.polygon(x, y, size * 1.25, [-0.7, -1, 1, 0, -0.7, 1]);
    else if (sort === "delegate") this.polygon(x, y, size * 1.3, [0, -1, 1, 0, 0, 1, -1, 0]);
    else if (sort === "prompt") this.polygon(x, y, size, [-1, -1.3, 1, -1.3, 1, 0.3, 0, 1.4, -1, 0.3]);
    else if (sort === "removal") context.rect(x - 1.5, y - size * 3, 3, size * 6);
    else if (sort === "trim") this.polygon(x, y, size, [-1, -2, 1, -2, -1, 2, 1, 2]);
    else
      context.arc(x, y, sort === "other" ? size * 0.7 : sort === "failed" ? size + 2 : size, 0, 2 * Math.PI);
    if (hollow) context.stroke();
    else context.fill();
    if (sort === "failed") this.engrave(x, y, size * 0.6, [-1, -1, 1, 1], [-1, 1, 1, -1]);
    if (sort === "fold") this.engrave(x, y, size * 0.65, [-1, 0, 1, 0]);
  }

  /** @param {number} x @param {number} y @param {number} size @param {number[]} corners x, y, x, y… */
  polygon(x, y, size, corners) {
    this.context.moveTo(x + corners[0] * size, y + corners[1] * size);
    for (let i = 2; i < corners.length; i += 2) {
      this.context.lineTo(x + corners[i] * size, y + corners[i + 1] * size);
    }
    this.context.closePath();
  }

  /** @param {number} x @param {number} y @param {number} size @param {number[][]} strokes */
  engrave(x, y, size, ...strokes) {
    this.begin("card", { width: 1.6 });
    for (const stroke of strokes) this.polygon(x, y, size, stroke);
    this.context.stroke();
  }
}
