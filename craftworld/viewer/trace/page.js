// The position in the replay, the controls that move it, and the address that names it.

const ADDRESS_GAP = 350; // milliseconds. Safari allows 100 changes of address in 30 seconds.
const optionValues = (id) => [...$(id).options].map((it) => it.value);

class Player {
  /** `opening` has the step, seat and view that an address need not name. */
  constructor(replay, story, opening) {
    Object.assign(this, { replay, story, opening, position: 0, seat: 0, view: "team", filter: "main", find: "", playing: false });
    this.map = new MapView($("map"));
    this.list = new EventList(story, (step, seats = []) => {
      if (seats.length && !seats.includes(this.seat) && this.view !== "own") this.seat = seats[0];
      this.pauseAt(step);
      $("stage").scrollIntoView({ block: "nearest" }); // on a phone it is off the screen
    });
    this.cards = range(replay.seats).map((seat) => new Card(seat, () => this.choose({ seat })));
    $("agents").append(...this.cards.map((card) => card.root));
    const thinks = replay.texts.flat().some((it) => it.notes || it.reasoning);
    this.hasThoughts = thinks || replay.settings.communication !== "full";
  }

  get step() {
    return Math.ceil(this.position);
  }

  get address() {
    const { step, seat, view, filter, find, opening } = this, parts = [`step=${step}`];
    if (seat || opening.seat) parts.push(`agent=${seat}`);
    if (view !== "team" || opening.view !== "team") parts.push(`view=${view}`);
    if (filter !== "main") parts.push(`events=${filter}`);
    if (find) parts.push(new URLSearchParams({ find }));
    return `#${parts.join("&")}`;
  }

  go(step) {
    this.position = clamp(step, 0, this.replay.steps);
    this.choose({});
  }

  /** Change any of the seat, the view, the filter and the words to find. */
  choose(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  writeAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = null;
    history.replaceState(null, "", this.address);
  }

  /** Go where the address says. What it leaves out, or gets wrong, is as the page opened. */
  followAddress(address = location.href) {
    const parts = new URLSearchParams(new URL(address).hash.slice(1)), { opening } = this;
    const number = (name, otherwise) => (/^\d+$/.test(parts.get(name)) ? Number(parts.get(name)) : otherwise);
    const option = (name, id, otherwise) => (optionValues(id).includes(parts.get(name)) ? parts.get(name) : otherwise);
    this.seat = clamp(number("agent", opening.seat), 0, this.replay.seats - 1);
    this.view = option("view", "view", opening.view);
    const filter = parts.get("events"); // under another condition, it may keep no line
    if (Object.hasOwn(T.FILTER_LABELS, filter) && !optionValues("filter").includes(filter)) {
      $("filter").append(new Option(`${T.FILTER_LABELS[filter]} (0)`, filter));
    }
    this.filter = option("events", "filter", "main");
    this.find = $("find").value = parts.get("find") ?? "";
    this.pauseAt(number("step", opening.step));
  }

  pauseAt(step) {
    this.playing = false;
    this.go(step ?? this.step);
  }

  toggle() {
    this.playing = !this.playing;
    this.clock = performance.now();
    this.go(this.playing && this.step === this.replay.steps ? 0 : this.step);
  }

  /** Draw soon. Asking again while a chunk is being read costs one more drawing, not many. */
  async redraw() {
    this.stale = true;
    if (this.drawing) return;
    this.drawing = true;
    while (this.stale || this.playing) {
      await new Promise(requestAnimationFrame);
      if (this.playing) this.advance();
      this.stale = false;
      await this.draw();
    }
    this.drawing = false;
  }

  advance() {
    const now = performance.now(), seconds = Math.min((now - this.clock) / 1000, 0.1);
    this.clock = now;
    this.position += seconds * $("speed").value;
    if (this.position >= this.replay.steps) this.pauseAt(this.replay.steps);
  }

  async draw() {
    const { replay, story, step, seat, view, filter, find, address } = this, tween = 1 - (step - this.position);
    const frame = await replay.frame(step), before = tween < 1 ? await replay.frame(step - 1) : frame;
    this.map.draw({ frame, before, tween, seat, view, story });
    $("play").textContent = this.playing ? "Pause" : "Play";
    if (this.shown === address) return;
    this.shown = address;
    this.addressTimer ??= setTimeout(() => this.writeAddress(), ADDRESS_GAP);
    showScores(story.gauges[step] ?? pointGauges(frame.agents[seat]));
    showBoard(standings(story.board, step), replay.seats);
    showPlace(frame.agents[seat], step, view === "own");
    this.cards.forEach((card, it) => card.show(frame.agents[it], it === seat));
    $("thoughts-panel").hidden = !this.hasThoughts && view !== "own";
    if (!$("thoughts-panel").hidden) showThoughts(replay, frame, seat);
    this.list.show(filter, find, step);
    Object.assign($("step"), { textContent: `step ${step} of ${replay.steps}`, href: address });
    for (const link of document.querySelectorAll("#conditions a")) link.href = link.getAttribute("href").split("#")[0] + address;
    [$("scrubber").value, $("view").value, $("filter").value] = [this.step, this.view, this.filter];
    document.body.dataset.step = step;
  }
}

/** Return whether the focused `control` has a use of its own for `key`. */
function usesKey(control, key) {
  if (control.matches("select, #find")) return true;
  if (control.matches("#scrubber")) return /^(arrow|home|end)/.test(key);
  if (control.matches("#log, #thoughts")) return [" ", "home", "end"].includes(key);
  return control.matches("button") && key === " ";
}

/** Let a control give up the focus once a pointer has used it, so that the keys work again. */
function blurAfterPointer() {
  let pointed = false;
  addEventListener("pointerdown", () => { pointed = true; });
  addEventListener("keydown", () => { pointed = false; });
  for (const type of ["click", "change"]) {
    addEventListener(type, () => {
      const control = document.activeElement;
      if (pointed && !control.matches(type === "click" ? "select, #find" : "#find")) control.blur();
    });
  }
}

function connect(player) {
  const stops = () => player.story.stops(player.filter, player.find);
  const toggleView = (view) => player.choose({ view: player.view === view ? "team" : view });
  const buttons = {
    play: () => player.toggle(),
    back: (shift) => player.pauseAt(player.step - (shift ? 10 : 1)),
    forward: (shift) => player.pauseAt(player.step + (shift ? 10 : 1)),
    previous: () => player.pauseAt(stops().findLast((it) => it < player.step)),
    next: () => player.pauseAt(stops().find((it) => it > player.step)),
    outcome: () => player.pauseAt(player.replay.steps),
  };
  const keys = new Map(Object.entries({
    " ": buttons.play, arrowleft: buttons.back, arrowright: buttons.forward, p: buttons.previous, n: buttons.next,
    home: () => player.pauseAt(0),
    end: buttons.outcome,
    m: () => toggleView("floor"),
    o: () => toggleView("own"),
    f: (shift) => {
      const names = optionValues("filter");
      player.choose({ filter: names.at((names.indexOf(player.filter) + (shift ? -1 : 1)) % names.length) });
    },
  }));
  for (const seat of range(player.replay.seats)) keys.set(`${seat}`, () => player.choose({ seat }));

  for (const [id, command] of Object.entries(buttons)) {
    $(id).onclick = (event) => {
      event.preventDefault();
      command(event.shiftKey);
    };
  }
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase(), command = keys.get(key);
    if (!command || event.ctrlKey || event.metaKey || event.altKey || usesKey(event.target, key)) return;
    event.preventDefault();
    if (!event.repeat || key !== " ") command(event.shiftKey);
  });
  blurAfterPointer();
  $("find").oninput = ({ target }) => player.choose({ find: target.value });
  $("scrubber").oninput = ({ target }) => player.pauseAt(Number(target.value));
  for (const id of ["view", "filter"]) $(id).onchange = ({ target }) => player.choose({ [id]: target.value });
  $("map").onclick = ({ offsetX: x, offsetY: y }) => {
    for (const [seat, cell] of player.map.cells) {
      if (overlap(cell, { x, y, w: 1, h: 1 })) player.choose({ seat });
    }
  };
  addEventListener("beforeunload", () => { // so that Back finds this very step
    player.playing = false;
    player.writeAddress();
  });
  // The timer in `draw` may have rewritten `location` before this event comes.
  addEventListener("hashchange", (event) => player.followAddress(event.newURL));
  new ResizeObserver(() => {
    showMarks(player.story.lines, player.replay.steps);
    player.redraw();
  }).observe($("stage"));
}

async function start() {
  const unpack = (text) => inflate(fromBase64(text), "deflate");
  const unpackJson = async (text) => JSON.parse(decodeText(await unpack(text)));
  T = await unpackJson(PACKED_TABLES);
  loadSprites(await unpack(PACKED_SPRITES));
  const bytes = fromBase64($("replay").textContent), replay = await Replay.open(bytes);
  const story = new Story(replay, await unpackJson($("story").textContent));

  $("speed").append(...T.SPEEDS.map((it) => new Option(`${it}/s`, it, false, it === T.SPEED)));
  $("legend").append(...Object.entries(story.legend).map(([kind, meaning]) =>
    element("span", {}, coloured("span", T.colours.kinds[kind], "■ "), meaning)));
  $("download").href = URL.createObjectURL(new Blob([bytes]));
  const player = new Player(replay, story, JSON.parse($("opening").textContent));
  connect(player);
  player.followAddress();
}

start().catch((error) => {
  Object.assign($("fault"), { hidden: false, textContent: `This trace cannot be shown: ${error.message}` });
  throw error;
});
