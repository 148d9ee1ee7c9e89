// The scores, the agents' cards and the panels of words. Text only ever enters as text nodes.

const $ = (id) => document.getElementById(id);
const agentName = (seat) => `agent_${seat}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const coloured = (tag, colour, text) => element(tag, { style: `color: ${colour}` }, text);

function icon(id, title = "") {
  const canvas = Object.assign(newCanvas(T.CELL, T.CELL), { title });
  drawSprite(canvas.getContext("2d"), id, 0, 0);
  return canvas;
}

function gauge(share, colour) {
  const filled = element("div", { style: `width: ${100 * share}%; background: ${colour}` });
  return element("div", { className: "gauge" }, filled);
}

/** Return the ordinary game's scores, as `point_gauges` in gauges.py does. */
function pointGauges(agent) {
  const earned = (index) => (agent.achievements[index >> 3] >> (index & 7)) & 1;
  return Object.entries(T.WORTH).map(([name, worth]) => {
    const percent = worth.reduce((sum, it, index) => sum + it * earned(index), 0);
    return [capital(name), `${percent.toFixed(1)}%`, percent / 100, T.colours.scores[name]];
  });
}

function showScores(gauges) {
  $("scores").replaceChildren(...gauges.map(([label, text, share, colour]) => {
    const title = element("p", {}, element("small", {}, label), coloured("b", colour, text));
    return element("div", {}, title, gauge(share, colour));
  }));
}

function showPlace(agent, step, own) {
  const { name, nights } = T.FLOORS[agent.floor], part = step % T.DAY_LENGTH < T.NIGHTFALL ? "day" : "night";
  const time = nights ? ` · ${part} ${Math.floor(step / T.DAY_LENGTH) + 1}` : "";
  $("place").textContent = own ? `What ${agentName(agent.seat)} sees` : capital(name) + time;
}

class Card {
  constructor(seat, choose) {
    this.terrain = new Terrain(T.VIEW_ROWS, T.VIEW_COLUMNS);
    this.view = newCanvas(T.VIEW_COLUMNS * T.CELL, T.VIEW_ROWS * T.CELL);
    Object.assign(this.view, { className: "view", title: `What ${agentName(seat)} sees` });
    for (const name of ["title", "vitals", "pack", "move"]) this[name] = element("div", { className: name });
    const properties = { className: "card", ariaLabel: agentName(seat), style: `--seat: ${T.colours.seats[seat]}`, onclick: choose };
    this.root = element("button", properties, this.title, this.view, this.vitals, this.pack, this.move);
  }

  show(agent, chosen) {
    this.root.setAttribute("aria-pressed", chosen);
    drawView(this.view.getContext("2d"), this.terrain, agent);
    this.move.replaceChildren(lastMove(agent));
    const state = [agent.floor, agent.goods].join();
    if (state === this.state) return;
    this.state = state;
    this.title.replaceChildren(
      icon(T.art.agents[agent.seat][agent.role][T.Status.UP][1]), element("b", {}, agentName(agent.seat)),
      element("small", {}, T.ROLES[agent.role]), element("small", {}, T.FLOORS[agent.floor].name));
    this.vitals.replaceChildren(...Object.entries(T.colours.vitals).flatMap(([name, colour]) => {
      const good = T.GOOD[name], value = agent.goods[good];
      return [icon(goodIcon(good), name), gauge(value / T.GOODS[good].most, colour), element("b", {}, value)];
    }));
    this.pack.replaceChildren(...T.GOODS.flatMap(({ name, section, levels, most }, good) => {
      const count = agent.goods[good], level = levels[count - 1];
      if (!count || section === "vitals") return [];
      const title = spaced(level ? `${name}: ${level}` : name);
      return element("span", { title }, icon(T.art.goods[good][count]), level || most === 1 ? "" : count);
    }));
  }
}

function lastMove(agent) {
  if (agent.status === T.Status.DOWN) return coloured("span", T.colours.red, "down");
  if (agent.status === T.Status.ASLEEP) return "asleep";
  const [wording, names] = T.OUTCOMES[agent.outcome], result = wording.replace("{}", names[agent.detail] ?? "?");
  const text = agent.step ? spaced(T.ACTIONS[agent.action] + (result && `: ${result}`)) : "";
  return coloured("span", agent.outcome >= T.FIRST_FAILURE ? T.colours.orange : T.colours.ink, text);
}

/** Show what a seat has just heard, and what it makes of this frame. */
function showThoughts(replay, { step, agents, heard }, seat) {
  const texts = replay.texts[seat], signalText = (signal) => (signal ? `signal ${signal}` : "");
  let noted = step;
  while (noted >= 0 && !texts[noted]?.notes) noted--;
  const arrived = [
    ...[...heardSignals([agents[seat]])].sort().map(([sender, signal]) => [sender, signalText(signal)]),
    ...heard.filter((it) => it[1] === seat).map(([, , sender, text]) => [sender, printable(text).replace(/\s+/g, " ")]),
  ];
  const sections = [
    ["Heard", arrived.map(([sender, text]) => `${agentName(sender)}: ${text}`).join("\n") || "nothing"],
    ["Does next", replay.action(step, seat)],
    ["Sends", [signalText(replay.signal(step, seat)), texts[step]?.message].filter(Boolean).join("\n")],
    ["Reasoning", texts[step]?.reasoning],
    [`Notes from step ${noted}`, texts[noted]?.notes],
  ];
  $("thoughts-title").replaceChildren(coloured("span", T.colours.seats[seat], agentName(seat)), ` at step ${step}`);
  $("thoughts").replaceChildren(...sections.flatMap(([heading, text]) =>
    text ? [element("dt", {}, heading), element("dd", {}, printable(text))] : []));
  $("thoughts").scrollTop = 0;
}

function showMarks(events, steps) {
  const canvas = $("marks"), lanes = Object.keys(T.TIMELINE), pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
  for (const { step, kind } of events.filter((it) => it.kind in T.TIMELINE)) {
    pen.fillStyle = T.colours.kinds[kind];
    pen.fillRect(Math.round((step / Math.max(steps, 1)) * (canvas.width - 4)), 3 + lanes.indexOf(kind) * 7, 3, 6);
  }
}
