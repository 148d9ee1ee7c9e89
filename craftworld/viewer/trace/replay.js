// Reading a replay file, as craftworld/replay does. Python has checked it before it got here.

let T; // the tables that tables.py makes

const fromBase64 = (text) => {
  const chars = atob(text), bytes = new Uint8Array(chars.length);
  for (let i = 0; i < chars.length; i++) bytes[i] = chars.charCodeAt(i);
  return bytes;
};
const decodeText = (bytes) => new TextDecoder().decode(bytes);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (count) => Array.from({ length: count }, (_, index) => index);

async function inflate(bytes, format) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream(format));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Return a function that reads a zip's members by name. A missing one is empty. */
function openZip(bytes) {
  const view = new DataView(bytes.buffer), members = new Map();
  const u16 = (at) => view.getUint16(at, true), u32 = (at) => view.getUint32(at, true);
  let end = bytes.length - 22;
  while (u32(end) !== 0x06054b50) end--;
  for (let at = u32(end + 16); u32(at) === 0x02014b50; ) {
    const local = u32(at + 42), start = local + 30 + u16(local + 26) + u16(local + 28);
    const name = decodeText(bytes.subarray(at + 46, at + 46 + u16(at + 28)));
    members.set(name, [bytes.subarray(start, start + u32(at + 20)), u16(at + 10)]);
    at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32);
  }
  return async (name) => {
    const [content, deflated] = members.get(name) ?? [new Uint8Array(), false];
    return deflated ? inflate(content, "deflate-raw") : content;
  };
}

function readRecord(layout, bytes, base) {
  const record = {};
  for (const [name, [offset, item, count]] of Object.entries(layout.fields)) {
    const at = base + offset;
    if (item.fields) record[name] = range(count).map((i) => readRecord(item, bytes, at + i * item.size));
    else if (count) record[name] = bytes.slice(at, at + count);
    else if (item === "u2") record[name] = bytes[at] | (bytes[at + 1] << 8);
    else record[name] = item === "i1" ? (bytes[at] << 24) >> 24 : bytes[at];
  }
  return record;
}

/** Decode `count` rows of `width` bytes at `stream.at`, as replay/series.py does. */
function readSeries(stream, count, width) {
  const { bytes, at: start } = stream, rows = new Uint8Array(count * width);
  for (let row = 0; row < count; row++) rows.set(bytes.subarray(start, start + width), row * width);
  stream.at += width + ((width + 7) >> 3);
  for (let column = 0; column < width; column++) {
    if (!(bytes[start + width + (column >> 3)] & (128 >> (column & 7)))) continue;
    for (let at = width + column; at < rows.length; at += width) {
      rows[at] = rows[at - width] + bytes[stream.at++];
    }
  }
  return rows;
}

class FrameChunk {
  constructor(bytes, deliveries, count, seats) {
    const stream = { bytes, at: 0 }, { size, fields } = T.OBSERVATION;
    Object.assign(this, { deliveries, seats, floors: [] });
    this.observations = readSeries(stream, count, seats * size);
    const floorOf = (row, seat) => this.observations[(row * seats + seat) * size + fields.floor[0]];
    for (const number of T.FLOORS.keys()) {
      const rows = range(count).filter((row) => range(seats).some((it) => floorOf(row, it) === number));
      if (rows.length) this.floors[number] = [rows, readSeries(stream, rows.length, T.FLOOR.size)];
    }
  }

  frame(step) {
    const row = step % T.CHUNK_FRAMES, floors = [];
    const agents = range(this.seats).map((seat) =>
      readRecord(T.OBSERVATION, this.observations, (row * this.seats + seat) * T.OBSERVATION.size));
    for (const agent of agents) {
      const [rows, series] = this.floors[agent.floor];
      floors[agent.floor] ??= readRecord(T.FLOOR, series, rows.indexOf(row) * T.FLOOR.size);
      for (const layer of ["tiles", "occupants"]) restoreView(agent, layer, floors[agent.floor]);
    }
    return { step, agents, floors, heard: this.deliveries.filter(([when]) => when === step) };
  }
}

/** A view is stored as 0 where it repeats the floor, and otherwise as its id plus 1. */
function restoreView(agent, layer, floor) {
  agent[layer] = agent[layer].map((stored, cell) => {
    const row = agent.row + Math.floor(cell / T.VIEW_COLUMNS) - (T.VIEW_ROWS >> 1);
    const column = agent.column + (cell % T.VIEW_COLUMNS) - (T.VIEW_COLUMNS >> 1);
    const beneath = clamp(row, 0, T.SIDE - 1) * T.SIDE + clamp(column, 0, T.SIDE - 1);
    return stored ? stored - 1 : floor[layer][beneath];
  });
}

/** Return, by sender, the signals that reached any of `agents`. */
function heardSignals(agents) {
  const mates = agents.flatMap((it) => it.teammates);
  return new Map(mates.filter((it) => it.bearing !== T.Bearing.ABSENT && it.signal).map((it) => [it.seat, it.signal]));
}

class Replay {
  static KEPT_CHUNKS = 6;

  static async open(bytes) {
    const read = openZip(bytes), names = ["header.json", "actions", "signals", "texts.jsonl"];
    return new Replay(read, ...(await Promise.all(names.map(read))));
  }

  constructor(read, header, actions, signals, texts) {
    const { steps, seed, settings } = JSON.parse(decodeText(header));
    Object.assign(this, { read, steps, seed, settings, actions, signals, chunks: new Map() });
    this.seats = settings.num_agents;
    this.texts = range(this.seats).map(() => []); // by seat and step
    for (const line of decodeText(texts).split("\n").filter(Boolean)) {
      const [step, seat, message, notes, reasoning] = JSON.parse(line);
      this.texts[seat][step] = { message, notes, reasoning };
    }
  }

  action(step, seat) {
    return step < this.steps ? T.ACTIONS[this.actions[seat * this.steps + step]] : "";
  }

  signal(step, seat) {
    return step < this.steps ? this.signals[seat * this.steps + step] : 0;
  }

  async frame(step) {
    const index = Math.floor(step / T.CHUNK_FRAMES);
    const chunk = this.chunks.get(index) ?? this.readChunk(index);
    this.chunks.delete(index); // so that the least recently used comes first
    this.chunks.set(index, chunk);
    if (this.chunks.size > Replay.KEPT_CHUNKS) this.chunks.delete(this.chunks.keys().next().value);
    return (await chunk).frame(step);
  }

  async readChunk(index) {
    const [bytes, inboxes] = await Promise.all([`frames/${index}`, `inboxes/${index}.json`].map(this.read));
    const count = Math.min(T.CHUNK_FRAMES, this.steps + 1 - index * T.CHUNK_FRAMES);
    return new FrameChunk(bytes, JSON.parse(decodeText(inboxes) || "[]"), count, this.seats);
  }
}
