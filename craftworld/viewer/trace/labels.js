// Labels over the map, placed so that none covers another or leaves the frame.

const LINE = 17, PADDING = 6;
const fontOf = (bold) => `${bold ? "bold 12px" : "13px"} system-ui, sans-serif`;
const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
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
  constructor(pen, width, height) {
    Object.assign(this, { pen, width, height, taken: [], pending: [] });
  }

  /** Return `text` as at most `most` lines of a bubble. */
  wrap(text, width, most) {
    this.pen.font = fontOf(false);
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

  pin(label, x, y) {
    label.x = clamp(x, 4, this.width - label.w - 4);
    label.y = clamp(y, 4, this.height - label.h - 4);
    this.taken.push(label);
    this.pending.push(label);
  }

  /** Put a label by a cell, in the nearest place that is free. */
  add(label, cell, { below = false, tail = false } = {}) {
    const gap = tail ? 7 : 1, x = clamp(cell.x + (cell.w - label.w) / 2, 4, this.width - label.w - 4);
    const starts = [[cell.y - gap - label.h, -1], [cell.y + cell.h + gap, 1]];
    const distance = ({ y, h }) => Math.floor(Math.max(y - cell.y - cell.h, cell.y - y - h) / 24);
    const [box] = (below ? starts.reverse() : starts)
      .map(([y, way]) => this.firstFree({ x, y, w: label.w, h: label.h }, way))
      .filter(Boolean)
      .sort((a, b) => distance(a) - distance(b));
    if (!box) return;
    this.pin(label, box.x, box.y);
    if (tail) this.point(label, cell);
  }

  firstFree(box, way) {
    while (box.y >= 4 && box.y + box.h <= this.height - 4) {
      const other = this.taken.find((it) => overlap(it, box));
      if (!other) return box;
      box.y = way > 0 ? other.y + other.h + 2 : other.y - box.h - 2;
    }
  }

  point(label, cell) {
    const { pen } = this, tip = cell.x + cell.w / 2, above = label.y < cell.y;
    const root = clamp(tip, label.x + 12, label.x + label.w - 12);
    const edge = above ? label.y + label.h - 1 : label.y + 1;
    pen.beginPath();
    pen.moveTo(root - 5, edge);
    pen.lineTo(root + 5, edge);
    pen.lineTo(tip, above ? cell.y : cell.y + cell.h);
    pen.fillStyle = label.rim;
    pen.fill();
  }

  finish() {
    const { pen } = this;
    for (const { x, y, w, h, rows, ink, fill, rim, bold } of this.pending) {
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
