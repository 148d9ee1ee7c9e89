// The map, with what a spectator needs to know written on it.

const MARGIN = 2.5; // tiles kept between the agents and the frame
const goodIcon = (good) => T.art.goods[good][0];
const gap = (a, b) => Math.max(Math.abs(a.row - b.row), Math.abs(a.column - b.column));
const named = (good) => [goodIcon(good), T.GOODS[good].name];

class MapView {
  constructor(canvas) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), cells: new Map() });
    this.terrain = new Terrain(T.SIDE, T.SIDE);
    this.picture = newCanvas(T.SIDE * T.CELL, T.SIDE * T.CELL);
    this.light = newCanvas(T.SIDE, T.SIDE);
  }

  /** Draw `frame`, with agents `tween` of the way from where they were in `before`. */
  draw({ frame, before, tween, seat, view, story }) {
    const { canvas, pen } = this, { clientWidth: width, clientHeight: height } = canvas;
    const size = [width, height].map((it) => Math.round(it * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    const me = frame.agents[seat], own = view === "own";
    const floor = own ? floorInView(me) : frame.floors[me.floor];
    const figures = own ? figuresInView(me) : frame.agents
      .filter((it) => it.floor === me.floor)
      .map((it) => ({ ...it, ...between(before.agents[it.seat], it, tween) }));
    if (own) this.frameView(me, width, height);
    else this.aim(figures, seat, view === "floor", width, height, frame.step - 1 + tween);
    this.paint(frame.step, me, floor, figures);
    const origin = this.cell(0, 0), screen = { x: 0, y: 0, w: width, h: height };
    const shown = own ? this.viewBox(me) : screen;
    pen.save();
    pen.beginPath();
    pen.rect(shown.x, shown.y, shown.w, shown.h);
    pen.clip();
    pen.imageSmoothingEnabled = view === "floor";
    pen.drawImage(this.picture, origin.x, origin.y, T.SIDE * this.tile, T.SIDE * this.tile);
    pen.restore();
    pen.imageSmoothingEnabled = false;

    const cells = figures.map((it) => [it.seat, this.cell(it.y, it.x)]);
    this.cells = new Map(cells.filter(([, cell]) => overlap(cell, screen)));
    const labels = new Labels(pen, width, height, [...this.cells.values()]);
    announceEnding(labels, story.recent(frame.step, 1), this.cells.size < figures.length);
    story.recent(frame.step, T.TOAST_STEPS).filter((it) => it.kind === "achievement").slice(-3)
      .forEach(({ text }, index) =>
        labels.pin(labels.make([[text]], T.colours.gold, { rim: T.colours.gold }), 8, 8 + 26 * index));
    const tasks = floor.tasks.filter((it) => it.kind && it.stage !== T.Stage.DONE);
    const marked = tasks.map((it) => [it, this.markTask(labels, it, screen)]);
    for (const task of own || me.floor ? [] : standings(story.board, frame.step)) {
      const cell = this.cell(task.row, task.column);
      if (!(task.finished && this.coversAgent(cell))) labels.avoided.push(markStanding(pen, task, cell));
    }
    for (const [task, cell] of marked) {
      const words = cell && taskWords(task, figures);
      const rank = [T.Stage.ACTIVE, T.Stage.LOCKED].includes(task.stage) ? "state" : "name";
      if (words) labels.add(rank, labels.make([words], T.colours.stages[task.stage]), cell, T.colours.dark_ink, true);
    }
    for (const figure of figures) {
      const place = this.markAgent(labels, figure), line = figure.secret && story.latestSecret(figure.seat, frame.step);
      if (line) showSecret(labels, figure, floor, line.text, place);
    }
    this.callOut(labels, story.recent(frame.step, T.CALLOUT_STEPS), frame, tasks);
    const reached = (line) => !own || ![...line.seats, ...line.missedBy].includes(seat);
    // What is heard from a knower now may be about the secret before this one.
    const speakers = [...this.cells].filter(([other]) => !figures.find((it) => it.seat === other).secret);
    speak(labels, speakers, seat, story.recent(frame.step, T.BUBBLE_STEPS).filter(reached), heardSignals(own ? [me] : frame.agents));
    labels.finish();
  }

  cell(row, column) {
    const { tile, corner } = this;
    return { x: Math.round(column * tile + corner[0]), y: Math.round(row * tile + corner[1]), w: tile, h: tile };
  }

  coversAgent(box) {
    return [...this.cells.values()].some((it) => overlap(it, box));
  }

  /** Frame `seat` and the teammates that fit, and keep still while they stay well inside. */
  aim(figures, seat, whole, width, height, time) {
    this.tile = whole ? Math.min(width, height) / T.SIDE : T.CELL * (width < 560 ? 2 : 3);
    const half = [width, height].map((it) => it / this.tile / 2);
    const reach = half.map((it) => Math.max(it - MARGIN, 0));
    const me = figures.find((it) => it.seat === seat), away = (it) => Math.hypot(it.x - me.x, it.y - me.y);
    const span = (group, axis) => [Math.min, Math.max].map((end) => end(...group.map((it) => it["xy"[axis]] + 0.5)));
    const fits = (group) => [0, 1].every((axis) => span(group, axis).reduce((a, b) => b - a) <= 2 * reach[axis]);
    const group = [...figures].sort((a, b) => away(a) - away(b))
      .reduce((kept, it) => (fits([...kept, it]) ? [...kept, it] : kept), [me]);

    const subject = [me.floor, seat, whole, width, height].join();
    const jump = subject !== this.subject || Math.abs(time - this.time) > 3;
    this.centre = [0, 1].map((axis) => {
      const [low, high] = span(group, axis), { [axis]: most } = reach;
      const wanted = jump ? (low + high) / 2 : clamp(this.centre[axis], high - most, low + most);
      return half[axis] >= T.SIDE / 2 ? T.SIDE / 2 : clamp(wanted, half[axis], T.SIDE - half[axis]);
    });
    this.corner = [0, 1].map((axis) => Math.round((half[axis] - this.centre[axis]) * this.tile));
    Object.assign(this, { subject, time });
  }

  /** Make the view of the agent `me` fill the frame. */
  frameView(me, width, height) {
    this.tile = Math.max(Math.floor(Math.min(width / T.VIEW_COLUMNS, height / T.VIEW_ROWS)), 1);
    this.corner = [[width, me.column], [height, me.row]].map(([size, at]) => Math.round(size / 2 - (at + 0.5) * this.tile));
    this.subject = null;
  }

  viewBox(me) {
    const { x, y } = this.cell(me.row - (T.VIEW_ROWS >> 1), me.column - (T.VIEW_COLUMNS >> 1));
    return { x, y, w: T.VIEW_COLUMNS * this.tile, h: T.VIEW_ROWS * this.tile };
  }

  paint(step, me, floor, figures) {
    const pen = this.picture.getContext("2d"), phase = Math.floor(step / T.PHASE_STEPS);
    const put = (id, row, column) => drawSprite(pen, id, column * T.CELL, row * T.CELL);
    pen.drawImage(this.terrain.update({ tiles: floor.tiles, floor: me.floor, phase }), 0, 0);
    floor.occupants.forEach((kind, cell) => {
      const row = Math.floor(cell / T.SIDE), column = cell % T.SIDE;
      if (kind !== T.BOSS) return put(T.art.creatures[kind], row, column);
      T.art.boss.flat().forEach((id, part) => put(id, row - 1 + (part >> 1), column - 0.5 + (part & 1)));
    });
    this.light.getContext("2d").putImageData(lightOf(step, me, floor, figures), 0, 0);
    pen.globalCompositeOperation = "multiply";
    pen.drawImage(this.light, 0, 0, this.picture.width, this.picture.height);
    pen.globalCompositeOperation = "source-over";
    for (const figure of figures) put(figureSprite(figure), figure.y, figure.x);
  }

  /** Draw a task's badge and the line to its other end. Return its place, if in the frame. */
  markTask(labels, task, screen) {
    const { pen, tile } = this, rule = T.TASKS[task.kind], cell = this.cell(task.row, task.column);
    if (rule.spot && task.stage !== T.Stage.SEALED) {
      const spot = this.cell(task.spot_row, task.spot_column), size = Math.max(Math.floor(tile / 10), 1);
      const dots = Math.round((3 * Math.hypot(spot.x - cell.x, spot.y - cell.y)) / tile);
      labels.avoided.push(spot);
      for (let dot = 2; dot < dots - 1; dot++) {
        const [x, y] = ["x", "y"].map((it) => cell[it] + tile / 2 + ((spot[it] - cell[it]) * dot) / dots);
        if (this.coversAgent({ x, y, w: 1, h: 1 })) continue;
        for (const [ink, shift] of [[T.colours.dark_ink, 1], [T.colours.stages[task.stage], 0]]) {
          pen.fillStyle = ink;
          pen.fillRect(Math.round(x - size / 2) + shift, Math.round(y - size / 2) + shift, size, size);
        }
      }
    }
    if (!overlap(cell, screen)) return null;
    if (task.kind === T.BOSS_TASK) Object.assign(cell, { y: cell.y - tile, h: 2 * tile });
    const size = T.CELL * Math.ceil((tile / T.CELL) * 0.6), h = (size * 9) / T.CELL;
    const badge = { x: cell.x + (tile - size) / 2, y: cell.y - h, w: size, h };
    if (this.coversAgent(badge)) badge.y = cell.y + cell.h - h;
    drawSprite(pen, T.art.crews[task.stage][task.agents], badge.x, badge.y, size);
    labels.avoided.push(badge, cell);
    return cell;
  }

  /** Return where the agent shows: in its cell, or as a pointer at the frame's edge. */
  markAgent(labels, figure) {
    const { pen } = this, { colours } = T, own = colours.seats[figure.seat];
    const cell = this.cells.get(figure.seat) ?? this.cell(figure.y, figure.x);
    const tag = (rank, parts, ink, below) => labels.add(rank, labels.make([parts], ink, { rim: own }), cell, own, below);
    if (!this.cells.has(figure.seat)) {
      const angle = Math.atan2(cell.y - labels.height / 2, cell.x - labels.width / 2);
      const arrow = "→↘↓↙←↖↑↗"[(Math.round(angle / (Math.PI / 4)) + 8) % 8];
      const pointer = labels.make([[figureSprite(figure), arrow]], own), box = labels.inFrame(pointer, cell.x, cell.y);
      while (labels.placed.some((it) => overlap(it, box))) box.x += cell.x < labels.width / 2 ? 4 : -4; // so as to hide no other
      return labels.pin(pointer, box.x, box.y);
    }
    if (cell.w < 2 * T.CELL) { // too small to find at a glance
      pen.beginPath();
      pen.arc(cell.x + cell.w / 2, cell.y + cell.h / 2, cell.w / 2 + 4, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: colours.dark_ink, lineWidth: 4 }).stroke();
      Object.assign(pen, { strokeStyle: own, lineWidth: 2 }).stroke();
    }
    const share = (figure.health ?? figure.goods[T.GOOD.health]) / T.GOODS[T.GOOD.health].most;
    if (figure.status === T.Status.DOWN) tag("event", ["down"], colours.red);
    else if (share < 1) {
      for (const [part, ink] of [[1, colours.dark_ink], [share, share > 0.4 ? colours.green : colours.red]]) {
        pen.fillStyle = ink;
        pen.fillRect(cell.x + cell.w / 8, cell.y + cell.h, cell.w * 0.75 * part, 4);
      }
    }
    if (figure.hurt) tag("state", [`−${figure.hurt}`], colours.red);
    if (figure.request) {
      const offer = figure.offer ? [", offers", ...named(figure.offer)] : [];
      tag("state", ["wants", ...named(figure.request), ...offer], own, true);
    }
    return cell;
  }

  callOut(labels, lines, frame, tasks) {
    const told = new Set(), ink = T.colours.dark_ink;
    const finished = new Map(lines.filter((it) => it.kind === "finished").map((it) => [it.task, it.step]));
    for (const { step, kind, seats, text, task } of lines.reverse()) {
      if (kind === "failed" && step <= finished.get(task)) continue;
      const fresh = seats.filter((seat) => this.cells.has(seat) && !told.has(seat));
      if (!fresh.length || !T.CALLED_OUT.includes(kind)) continue;
      const working = tasks.some((it) => it.stage === T.Stage.ACTIVE && gap(frame.agents[fresh[0]], it) <= 1);
      if (working && kind === "failed" && step < frame.step) continue; // a later try got the task going
      fresh.forEach((seat) => told.add(seat));
      const label = labels.make([[text]], ink, { fill: T.colours.kinds[kind], rim: ink });
      labels.add("event", label, this.cells.get(fresh[0]), ink, true);
    }
  }
}

function showSecret(labels, { seat, row, column, secret }, floor, text, place) {
  const rows = labels.wrap(text, 190, 4, true).map((it) => [it]), own = T.colours.seats[seat];
  if (floor.tiles[row * T.SIDE + column] !== T.TILE.lookout) rows[0].unshift(T.art.runes[secret], " ");
  labels.add("secret", labels.make(rows, T.colours.violet, { rim: own }), place, own);
}

function speak(labels, speakers, followed, lines, signals) {
  const saidBy = (seat) => lines.findLast((it) => it.kind === "message" && it.seats[0] === seat);
  const crowded = speakers.filter(([seat]) => saidBy(seat)?.text).length > T.MOST_TALKERS;
  for (const [seat, cell] of speakers.sort(([a], [b]) => (b === followed) - (a === followed))) {
    const said = saidBy(seat), own = T.colours.seats[seat], room = crowded && seat !== followed ? [120, 1] : [190, 3];
    const rows = said?.text ? labels.wrap(said.text, ...room) : signals.has(seat) && [`signal ${signals.get(seat)}`];
    if (rows) {
      const bubble = labels.make(rows.map((row) => [row]), T.colours.dark_ink, { fill: T.colours.paper, rim: own, bold: false });
      labels.add(said?.text ? "message" : "signal", bubble, cell, own);
    } else if (lines.some((it) => !it.text && it.seats[0] === seat)) {
      labels.add("signal", labels.make([["not heard"]], T.colours.muted, { rim: own }), cell, own);
    }
  }
}

function announceEnding(labels, lines, pointers) {
  for (const { kind, text } of lines.filter((it) => T.ENDINGS.includes(it.kind))) {
    const rows = labels.wrap(text, labels.width - 24, 3, true).map((row) => [row]), ink = T.colours.dark_ink;
    const label = labels.make(rows, ink, { fill: T.colours.kinds[kind], rim: ink });
    labels.pin(label, (labels.width - label.w) / 2, labels.height - label.h - (pointers ? 32 : 0)); // clear of any pointers to teammates
  }
}

/** Return a floor that holds only what is in the view of the agent `me`. */
function floorInView(me) {
  const layer = (value) => new Uint8Array(T.SIDE * T.SIDE).fill(value);
  const floor = { tiles: layer(T.TILE.dark), occupants: layer(0), light: layer(1) };
  const top = me.row - (T.VIEW_ROWS >> 1), left = me.column - (T.VIEW_COLUMNS >> 1);
  me.tiles.forEach((tile, cell) => {
    const row = top + Math.floor(cell / T.VIEW_COLUMNS), column = left + (cell % T.VIEW_COLUMNS);
    if (Math.min(row, column) < 0 || Math.max(row, column) >= T.SIDE) return;
    floor.tiles[row * T.SIDE + column] = tile;
    floor.occupants[row * T.SIDE + column] = me.occupants[cell];
  });
  floor.tasks = me.tasks.map((it) => ({
    ...it, row: me.row + it.south, column: me.column + it.east,
    spot_row: me.row + it.spot_south, spot_column: me.column + it.spot_east,
  }));
  return floor;
}

function figuresInView(me) {
  const mates = me.teammates.filter((it) => it.bearing === T.Bearing.IN_VIEW)
    .map((it) => ({ ...it, row: me.row + it.south, column: me.column + it.east }));
  return [me, ...mates].map((it) => ({ ...it, x: it.column, y: it.row }));
}

function between(start, end, tween) {
  const walked = start.floor === end.floor && Math.hypot(end.row - start.row, end.column - start.column) <= 1;
  const blend = (axis) => (walked ? start[axis] + (end[axis] - start[axis]) * tween : end[axis]);
  return { x: blend("column"), y: blend("row") };
}

function lightOf(step, me, floor, figures) {
  const image = new ImageData(T.SIDE, T.SIDE), { day, dusk, unseen, near, torch } = T.LIGHTS;
  const untilNight = T.FLOORS[me.floor].nights ? T.NIGHTFALL - (step % T.DAY_LENGTH) : Infinity;
  const share = clamp(untilNight / T.DUSK_STEPS, 0, 1);
  const daylight = day.map((it, channel) => it * share + dusk[channel] * (1 - share));
  image.data.fill(255);
  floor.light.forEach((lit, cell) => {
    const row = Math.floor(cell / T.SIDE), column = cell % T.SIDE;
    const sees = (it) => gap(it, { row, column }) <= T.DARK_SIGHT;
    image.data.set(!me.dark ? daylight : lit ? torch : figures.some(sees) ? near : unseen, 4 * cell);
  });
  return image;
}

function taskWords(task, figures) {
  const { name, method, cost } = T.TASKS[task.kind], { stage, timer, progress, goal } = task;
  if (stage === T.Stage.LOCKED) return [T.marks.padlock, `${timer}`];
  if (stage === T.Stage.ACTIVE) {
    const done = method === T.Method.HANDOVER ? "" : `${progress}/${goal} · `;
    return [`${done}${timer} step${timer === 1 ? "" : "s"} left`];
  }
  if (!figures.some((it) => gap(it, task) <= T.NAMING_RANGE)) return null;
  if (stage === T.Stage.SEALED) return ["sealed"];
  if (method === T.Method.STRIKE) return [`${spaced(name)} ${100 - progress}%`];
  return [spaced(name), ...Object.entries(cost).flatMap(([good, n]) => [` ${n}`, goodIcon(T.GOOD[good])])];
}
