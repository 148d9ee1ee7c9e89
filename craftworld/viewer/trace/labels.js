// Labels over the map, placed so that none covers another or leaves the frame.
// screen/widgets/labels.py places them in the same way.

const LINE = 17, PADDING = 6;
const fontOf = (bold) => `${bold ? "bold 12px" : "13px"} system-ui, sans-serif`;
const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
const middleOf = ({ x, y, w, h }) => ({ x: x + w / 2, y: y + h / 2 });
const nearestIn = (box, { x, y }) => ({ x: clamp(x, box.x, box.x + box.w), y: clamp(y, box.y, box.y + box.h) });
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const along = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
const WAYS = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]]; // the best first
const spaced = (name) => name.replaceAll("_", " ");

const MOST_MARKS = 3; // combining marks on one letter: more would spill into other lines

/** Return text for drawing, exactly as `printable` in craftworld/printable.py does. */
function printable(text) {
  if (/^[ -~\n]*$/.test(text)) return text;
  const lines = text.replaceAll("\t", " ").replace(/\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]/g, "\n");
  return lines
    .replace(/\n$/, "")
    .replace(/(?!\n)[\p{Cc}\p{Cs}]/gu, "\ufffd")
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{M}+/gu, (run) => [...run].slice(0, MOST_MARKS).join(""));
}

class Labels {
  /** No label covers the cells of the `agents`. Those in `avoided` are covered only to keep a label near. */
  constructor(pen, width, height, agents) {
    Object.assign(this, { pen, width, height, agents, taken: [...agents], avoided: [], wishes: [], placed: [] });
  }

  /** Return `text` as at most `most` lines of a bubble. */
  wrap(text, width, most, bold = false) {
    this.pen.font = fontOf(bold);
    const fits = (line) => this.pen.measureText(line.trimEnd()).width <= width, lines = [""];
    for (const word of printable(text).trim().split(/\s+/)) {
      for (const piece of fits(word) ? [`${word} `] : [...word, " "]) {
        if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
        else if (lines.length < most) lines.push(piece);
        else return [...lines.slice(0, -1), `${lines.at(-1).trimEnd()}…`];
      }
    }
    return lines.map((line) => line.trimEnd());
  }

  /** A row is a list of strings and sprites. */
  make(rows, ink, { fill = T.colours.dark_ink, rim = fill, bold = true } = {}) {
    this.pen.font = fontOf(bold);
    const w = Math.max(...rows.map((row) => row.reduce((sum, it) => sum + this.extent(it), 0)));
    return { rows, ink, fill, rim, bold, w: w + 2 * PADDING, h: rows.length * LINE + PADDING };
  }

  extent(part) {
    return typeof part === "string" ? this.pen.measureText(part).width : T.CELL;
  }

  inFrame({ w, h }, x, y) {
    return { x: Math.round(clamp(x, 4, this.width - w - 4)), y: Math.round(clamp(y, 4, this.height - h - 4)), w, h };
  }

  pin(label, x, y) {
    Object.assign(label, this.inFrame(label, x, y));
    this.taken.push(label);
    this.placed.push(label);
    return label;
  }

  /** Ask for a label of one of the LABEL_RANKS to stand by a cell, and to point at it in the colour `tail`. */
  add(rank, label, cell, tail, below = false) {
    this.wishes.push({ rank, label, cell, tail, below });
  }

  bestPlace({ rank, label, cell, below }) {
    let best, least = T.MOST_LABEL_COST[rank] ?? Infinity;
    const middle = middleOf(cell);
    for (const reach of T.LABEL_REACH) {
      for (const [east, south] of reach < least ? WAYS : []) {
        const across = east * ((cell.w + label.w) / 2 + reach), down = south * ((cell.h + label.h) / 2 + reach);
        const box = this.inFrame(label, middle.x - label.w / 2 + across, middle.y - label.h / 2 + (below ? -down : down));
        const cost = this.taken.some((it) => overlap(it, box)) ? Infinity : reach + this.cost(box, cell);
        if (cost < least) [best, least] = [box, cost];
      }
    }
    return best;
  }

  cost(box, cell) {
    const middle = middleOf(cell), root = nearestIn(box, middle), own = distance(root, middle);
    const tail = range(Math.ceil(own / 4)).map((it) => ({ ...along(root, middle, (4 * it) / own), w: 0, h: 0 }));
    const faults = {
      covers: this.avoided.some((it) => overlap(it, box)),
      crosses: this.taken.some((it) => it !== cell && tail.some((dot) => overlap(it, dot))),
      misleads: this.agents.includes(cell) && this.agents.map(middleOf).some((it) => distance(nearestIn(box, it), it) < own),
    };
    return Object.keys(faults).reduce((sum, name) => sum + faults[name] * T.LABEL_COSTS[name], 0);
  }

  point({ x, y, w, h }, cell, colour) {
    const { pen } = this, middle = middleOf(cell), root = nearestIn({ x: x + 8, y: y + 8, w: w - 16, h: h - 16 }, middle);
    const tip = along(nearestIn(cell, root), middle, 0.2), scale = 5 / distance(root, tip);
    const [across, down] = [(root.y - tip.y) * scale, (tip.x - root.x) * scale];
    pen.beginPath();
    pen.moveTo(root.x - across, root.y - down);
    pen.lineTo(root.x + across, root.y + down);
    pen.lineTo(tip.x, tip.y);
    pen.fillStyle = colour;
    pen.fill();
  }

  /** Place the labels by rank, and draw them over everything else. */
  finish() {
    const { pen } = this, order = (wish) => T.LABEL_RANKS.indexOf(wish.rank);
    for (const wish of this.wishes.sort((a, b) => order(a) - order(b))) {
      const box = this.bestPlace(wish);
      if (!box) continue;
      this.point(box, wish.cell, wish.tail);
      this.pin(wish.label, box.x, box.y);
    }
    for (const { x, y, w, h, rows, ink, fill, rim, bold } of this.placed) {
      Object.assign(pen, { fillStyle: fill, strokeStyle: rim, lineWidth: 2, font: fontOf(bold) });
      pen.beginPath();
      pen.roundRect(x + 1, y + 1, w - 2, h - 2, 6);
      pen.fill();
      pen.stroke();
      Object.assign(pen, { fillStyle: ink, textBaseline: "middle" });
      rows.forEach((row, number) => {
        let left = x + PADDING;
        const middle = y + PADDING / 2 + (number + 0.5) * LINE;
        for (const part of row) {
          if (typeof part === "string") pen.fillText(part, left, middle + 1);
          else drawSprite(pen, part, left, middle - T.CELL / 2);
          left += this.extent(part);
        }
      });
    }
  }
}
