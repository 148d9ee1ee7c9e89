// What was said and what happened, and the list that shows it.

const LISTED_ROWS = 120; // on the page at once, on each side of the current step

/** Return how many of `lines`, which are in order of time, come up to and including `step`. */
function countUpTo(lines, step) {
  let low = 0, high = lines.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lines[middle].step <= step) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The lines that story.py made, unpacked. */
class Story {
  constructor(replay, { lag, distinct, indexes, gaps, stops, legend, board, gauges }) {
    let step = 0;
    Object.assign(this, { mainStops: stops, legend, board, gauges });
    this.lines = indexes.map((index, number) => {
      step += gaps[number];
      const [kind, seats, text, task, sent, note, missedBy] = distinct[index];
      const restored = (words) => words ?? replay.texts[seats[0]][step - lag].message;
      return { step, index, kind, seats, text: restored(text), task, sent: restored(sent), note, missedBy };
    });
  }

  recent(step, steps) {
    return this.lines.slice(countUpTo(this.lines, step - steps), countUpTo(this.lines, step));
  }

  latestSecret(seat, step) {
    return this.recent(step, T.SECRET_STEPS).findLast((it) => it.kind === "secret" && it.seats[0] === seat);
  }

  /** Return the lines that the filter `name` keeps, and that hold every word of `find`. */
  filtered(name, find) {
    const words = find.toLowerCase().split(/\s+/).filter(Boolean);
    const kept = this.lines.filter((it) => (name === "main" ? it.kind !== "signal" : ["all", it.kind, it.task].includes(name)));
    return !words.length ? kept : kept.filter(({ seats, text, sent, note }) => {
      const shown = [...seats.map(agentName), text, sent, note].join(" ").toLowerCase();
      return words.every((word) => shown.includes(word));
    });
  }

  /** Return the steps that "next event" visits under a filter. */
  stops(name, find) {
    if (name === "main" && !find) return this.mainStops;
    return [0, ...this.filtered(name, find).map((it) => it.step), this.lines.at(-1).step];
  }
}

/** Return a row for each run of equal lines: the first of them, and how many `times` it comes. */
function foldRepeats(lines) {
  const rows = [];
  lines.forEach((line, number) => {
    const before = lines[number - 1], same = ["index", "text", "sent"].every((it) => line[it] === before?.[it]);
    if (same && line.step - before.step <= T.REPEAT_STEPS) rows.at(-1).times++;
    else rows.push({ ...line, times: 1 });
  });
  return rows;
}

/** The whole episode's lines under one filter. Only those near the current step are on the page. */
class EventList {
  constructor(story, goTo) {
    Object.assign(this, { story, goTo, root: $("log") });
  }

  show(filter, find, step) {
    if (filter !== this.filter || find !== this.find) {
      Object.assign(this, { filter, find, rows: foldRepeats(this.story.filtered(filter, find)), middle: -Infinity });
      $("no-events").textContent = this.rows.length ? "" : "No event in this episode matches.";
    }
    const { rows, root } = this, passed = countUpTo(rows, step), moved = Math.abs(passed - this.middle) > LISTED_ROWS / 2;
    if (moved) this.fill(passed);
    for (const row of rows.slice(this.first, this.end)) {
      row.entry.className = row.step > step ? "coming" : row.step === step ? "fresh" : "";
    }
    const current = rows[Math.max(passed - 1, 0)]?.entry;
    if (!current || (!moved && passed === this.passed)) return;
    this.passed = passed;
    const bottom = current.offsetTop + current.offsetHeight - root.scrollTop;
    if (moved || current.offsetTop < root.scrollTop || bottom > root.clientHeight) {
      root.scrollTop += bottom - Math.max(0.7 * root.clientHeight, Math.min(current.offsetHeight, root.clientHeight));
    }
  }

  fill(middle) {
    const { rows } = this, first = Math.max(middle - LISTED_ROWS, 0), end = Math.min(middle + LISTED_ROWS, rows.length);
    const more = (count, where, row) => count
      ? element("li", { className: "more" }, element("button", { onclick: () => this.goTo(row.step) }, `${count} ${where}`))
      : [];
    const entries = rows.slice(first, end).map((row) => (row.entry ??= this.entry(row)));
    this.root.replaceChildren(...[more(first, "earlier", rows[first - 1]), entries, more(rows.length - end, "later", rows[end])].flat());
    Object.assign(this, { middle, first, end });
  }

  entry({ step, kind, seats, text, sent, note, times }) {
    const parts = seats.map((it, index) => coloured("b", T.colours.seats[it], index ? `& ${it}` : agentName(it)));
    if (times > 1) parts.push(coloured("b", T.colours.muted, `×${times}`));
    if (note) parts.push(element("span", { className: "note" }, note));
    if (text && kind === "message") parts.push(element("p", { className: "said" }, printable(text)));
    else if (text) parts.push(coloured("span", T.colours.kinds[kind], text));
    if (sent) parts.push(element("p", { className: "said sent" }, `sent: ${printable(sent)}`));
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || !getSelection().isCollapsed) return;
      event.preventDefault();
      this.goTo(step, seats);
    };
    // The list is one stop for Tab, however long it is. P and N go through its lines.
    const entry = element("li", { onclick }, element("a", { href: `#step=${step}`, tabIndex: -1 }, step), element("div", {}, ...parts));
    entry.dataset.kind = kind;
    return entry;
  }
}
