// The position in the replay, the controls that move it, and the address that names it.

class Player {
  constructor(replay, story, stops) {
    Object.assign(this, { replay, story, stops, position: 0, seat: 0, playing: false, whole: false });
    this.map = new MapView($("map"));
    this.cards = range(replay.seats).map((seat) => new Card(seat, () => this.go(this.step, seat)));
    $("agents").append(...this.cards.map((card) => card.root));
    const ablated = replay.settings.communication !== "full";
    $("thoughts-panel").hidden = !replay.texts.flat().some((it) => it.notes || it.reasoning || ablated);
  }

  get step() {
    return Math.ceil(this.position);
  }

  get address() {
    return `#step=${this.step}${this.seat ? `&agent=${this.seat}` : ""}`;
  }

  go(step, seat = this.seat) {
    this.position = clamp(step, 0, this.replay.steps);
    this.seat = clamp(seat, 0, this.replay.seats - 1);
    this.redraw();
    clearTimeout(this.naming); // browsers limit how often an address may change
    this.naming = setTimeout(() => history.replaceState(null, "", this.address), 150);
  }

  /** Go where the address says, or else to the given step and seat. */
  followAddress(step, seat) {
    const parts = new URLSearchParams(location.hash.slice(1));
    const number = (name, otherwise) => (/^\d+$/.test(parts.get(name)) ? Number(parts.get(name)) : otherwise);
    this.playing = false;
    this.go(number("step", step), number("agent", seat));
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
    const { replay, story, step, seat, whole } = this, tween = 1 - (step - this.position);
    const frame = await replay.frame(step), before = tween < 1 ? await replay.frame(step - 1) : frame;
    const signals = range(replay.seats).map((it) => replay.signal(step - 1, it));
    this.map.draw({ frame, before, tween, seat, whole, story, signals });
    $("play").textContent = this.playing ? "Pause" : "Play";
    $("whole").setAttribute("aria-pressed", whole);
    if (this.shown === `${step} ${seat}`) return;
    this.shown = `${step} ${seat}`;
    showScores(frame.agents[seat]);
    showPlace(frame.agents[seat], step);
    this.cards.forEach((card, it) => card.show(frame.agents[it], it === seat));
    showLog(story, step);
    if (!$("thoughts-panel").hidden) showThoughts(replay, frame, seat);
    Object.assign($("step"), { textContent: `step ${step} of ${replay.steps}`, href: this.address });
    $("scrubber").value = this.step;
    document.body.dataset.step = step;
  }
}

function connect(player) {
  const commands = {
    play: () => player.toggle(),
    back: (stride) => player.pauseAt(player.step - stride),
    forward: (stride) => player.pauseAt(player.step + stride),
    previous: () => player.pauseAt(player.stops.findLast((it) => it < player.step)),
    next: () => player.pauseAt(player.stops.find((it) => it > player.step)),
    whole: () => Object.assign(player, { whole: !player.whole }).redraw(),
  };
  const keys = { " ": "play", ArrowLeft: "back", ArrowRight: "forward", p: "previous", n: "next", m: "whole" };
  for (const [id, command] of Object.entries(commands)) $(id).onclick = () => command(1);
  addEventListener("keydown", (event) => {
    const { key, target } = event, native = target.matches("select") || (key === " " && target.matches("button"));
    if (native || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in keys) commands[keys[key]](event.shiftKey ? 10 : 1);
    else if (/^\d$/.test(key) && key < player.replay.seats) player.go(player.step, Number(key));
    else return;
    event.preventDefault();
  });
  $("scrubber").oninput = ({ target }) => player.pauseAt(Number(target.value));
  $("map").onclick = ({ offsetX: x, offsetY: y }) => {
    for (const [seat, cell] of player.map.cells) {
      if (overlap(cell, { x, y, w: 1, h: 1 })) player.go(player.step, seat);
    }
  };
  addEventListener("hashchange", () => player.followAddress(player.step, player.seat));
  new ResizeObserver(() => {
    showMarks(player.story.events, player.replay.steps);
    player.redraw();
  }).observe($("stage"));
}

async function start() {
  const unpack = (text) => inflate(fromBase64(text), "deflate");
  T = JSON.parse(decodeText(await unpack(PACKED_TABLES)));
  loadSprites(await unpack(PACKED_SPRITES));
  const { events, stops, step, seat } = JSON.parse($("episode").textContent);
  const bytes = fromBase64($("replay").textContent), replay = await Replay.open(bytes);

  $("speed").append(...T.SPEEDS.map((it) => new Option(`${it}/s`, it, false, it === T.SPEED)));
  $("legend").append(...Object.entries(T.TIMELINE).map(([kind, meaning]) =>
    element("span", {}, coloured("span", T.colours.kinds[kind], "■ "), meaning)));
  Object.assign($("download"), { href: URL.createObjectURL(new Blob([bytes])), download: "episode.replay" });
  const player = new Player(replay, new Story(replay, events), stops);
  connect(player);
  player.followAddress(step, seat);
}

start().catch((error) => {
  Object.assign($("fault"), { hidden: false, textContent: `This trace cannot be shown: ${error.message}` });
  throw error;
});
