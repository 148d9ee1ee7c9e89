// The difference between two entries, as craftworld/evaluation/results/statistics.py works it out.
"use strict";

const DUST = 1e-9; // gains and losses that cancel leave this much, which is no difference
const sum = (values) => values.reduce((total, value) => total + value, 0);
const signedSums = (sizes) => sizes.reduce((sums, size) => sums.flatMap((it) => [it - size, it + size]), [0]);

/** Return the chance of a sum as far from zero as that of `gaps`, if each sign were a coin's. */
function signFlipP(gaps) {
  const sizes = gaps.map(Math.abs).filter((it) => it > DUST), total = Math.abs(sum(gaps));
  if (total <= DUST) return 1;
  const [left, right] = [0, 1].map((half) => signedSums(sizes.filter((_, place) => place % 2 === half)));
  let reaching = 0;
  for (const one of left) for (const other of right) reaching += one + other >= total - DUST;
  return (2 * reaching) / 2 ** sizes.length;
}

const average = (values) => sum(values) / values.length;

function quantile(freedom) {
  const { quantiles } = COMPARISON, last = quantiles.length - 1, place = last / freedom;
  const below = Math.min(Math.floor(place), last - 1);
  return quantiles[below] + (place - below) * (quantiles[below + 1] - quantiles[below]);
}

/** Return half the width of the 95% interval of a mean to whose error each of `spreads` adds. */
function reachOf(spreads) {
  const parts = spreads.filter((it) => Math.max(...it) - Math.min(...it) > DUST).map((values) => {
    const mean = average(values), freedom = values.length - 1;
    return { variance: average(values.map((it) => (it - mean) ** 2)) / freedom, freedom };
  });
  const variance = sum(parts.map((it) => it.variance));
  return variance && Math.sqrt(variance) * quantile(variance ** 2 / sum(parts.map((it) => it.variance ** 2 / it.freedom)));
}

/** Return first minus second, each with a row of worlds for each training seed, and whether that earns a star. */
function difference(first, second) {
  const byWorld = (rows, world) => average(rows.map((it) => it[world]));
  const gaps = first[0].map((_, world) => byWorld(first, world) - byWorld(second, world));
  const mean = average(gaps), reach = reachOf([gaps, first.map(average), second.map(average)]);
  const single = first.length === 1 && second.length === 1, bound = single ? 100 : Infinity;
  const clear = signFlipP(gaps) <= COMPARISON.level && (single || Math.abs(mean) >= reach);
  return { mean, low: Math.max(mean - reach, -bound), high: Math.min(mean + reach, bound), clear };
}

/** Write one decimal as Python does, which rounds an exact half such as 6.25 to the even digit. */
function figure(value) {
  const exactHalf = Math.abs(value * 4) % 2 === 1;
  const text = (exactHalf ? Math.round(value * 5) / 5 : value).toFixed(1);
  return text === "-0.0" ? "0.0" : text;
}

const signed = (value) => figure(value).replace(/^\d/, "+$&");

function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function differenceRow(measure, [label, meaning], first, second, interval, widest) {
  const { mean, low, high, clear } = interval;
  const side = !clear ? "unclear" : mean > 0 ? "first" : "second";
  const whisker = make("div", `whisker ${side}`);
  for (const [name, value] of Object.entries({ mean, low, high })) {
    whisker.style.setProperty(`--${name}`, `${50 + (48 * value) / widest}%`);
  }
  const row = make("tr", "",
    Object.assign(make("th", "text", label, make("small", "", meaning)), { scope: "row" }),
    ...[first, second].map((team) => make("td", "number", figure(team.means[measure]))),
    make("td", `number ${side}`, make("b", "", signed(mean) + (clear ? "*" : "")),
      make("small", "", high - low > DUST ? `${signed(low)} to ${signed(high)}` : "in every world")),
    make("td", "scale", whisker));
  Object.assign(row.dataset, { measure, mean, low, high, clear });
  return row;
}

function verdict(label, first, second, { mean, clear }) {
  if (first === second) return ["Choose two different entries."];
  const name = (team) => make("bdi", team === first ? "first" : "second", team.label);
  const [ahead, behind] = mean < 0 ? [second, first] : [first, second];
  const gap = `${figure(Math.abs(mean))} points of ${label}`;
  return clear
    ? [name(ahead), " is clearly ahead of ", name(behind), `, by ${gap}.`]
    : [name(first), " and ", name(second), ` are ${gap} apart, which is not a clear difference.`];
}

function seedsNote({ label, trainingSeeds }) {
  if (!trainingSeeds) return [];
  return [make("bdi", "", label), trainingSeeds === 1
    ? " rests on one training seed, and another might change this result. "
    : ` rests on ${trainingSeeds} training seeds, whose spread is counted. `];
}

function showDiagnosis(side, board, team) {
  const [heading, body] = document.getElementById(`${side}-diagnosis`).children;
  Object.assign(heading.firstChild, { textContent: team.label, href: team.page });
  body.replaceChildren(team.ablated
    ? make("p", "note", "Only an entry's ranked run is diagnosed here.")
    : document.getElementById(`${board.id}/${team.id}`).content.cloneNode(true));
}

function showComparison(board, first, second) {
  const measures = board.groups.flatMap(Object.keys);
  const intervals = Object.fromEntries(measures.map((it) => [it, difference(first.values[it], second.values[it])]));
  const widest = Math.max(1, ...Object.values(intervals).flatMap((it) => [-it.low, it.high]));
  const table = document.getElementById("differences");
  table.replaceChildren(table.tHead, ...board.groups.map((group) => make("tbody", "",
    ...Object.entries(group).map(([it, words]) => differenceRow(it, words, first, second, intervals[it], widest)))));
  const [[label]] = Object.values(board.groups[0]);
  document.getElementById("verdict").replaceChildren(...verdict(label, first, second, intervals[measures[0]]));
  document.getElementById("seeds").replaceChildren(...[...new Set([first, second])].flatMap(seedsNote));
  showDiagnosis("first", board, first);
  showDiagnosis("second", board, second);
}

/** List `choices` in a select, and choose the one whose id is `wanted`, or else `otherwise`. */
function offer(select, choices, wanted, otherwise) {
  const chosen = choices.find((it) => it.id === wanted) ?? otherwise;
  select.replaceChildren(...choices.map((it) => new Option(it.label, it.id, false, it === chosen)));
  return chosen;
}

/** Say so if `shown` stands in for `wanted`, which is the id of one of `all` or of nothing. */
function swapNote(wanted, shown, all, lack) {
  if (!wanted || wanted === shown.id) return [];
  const name = all.find((it) => it.id === wanted)?.label ?? `“${wanted}”`;
  return [make("bdi", "", name), ` ${lack}, so `, make("bdi", "", shown.label), " is shown in its place. "];
}

function choose(form, asked) {
  const { boards } = COMPARISON, selects = form.elements, everyTeam = boards.flatMap((it) => it.teams);
  const board = offer(selects.board, boards, asked.get("board"), boards[0]);
  const besides = (id) => board.teams.find((it) => it.id !== id && !it.ablated) ?? board.teams.at(-1);
  const first = offer(selects.first, board.teams, asked.get("first"), besides(asked.get("second")));
  const second = offer(selects.second, board.teams, asked.get("second"), besides(first.id));
  const notes = [
    ...swapNote(asked.get("board"), board, boards, "is not a table with entries"),
    ...swapNote(asked.get("first"), first, everyTeam, "has no result in this table"),
    ...swapNote(asked.get("second"), second, everyTeam, "has no result in this table"),
  ];
  Object.assign(document.getElementById("swapped"), { hidden: !notes.length }).replaceChildren(...notes);
  showComparison(board, first, second);
}

for (const form of document.querySelectorAll("#choice")) {
  choose(form, new URLSearchParams(location.search));
  form.addEventListener("change", () => {
    choose(form, new FormData(form));
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  });
}
