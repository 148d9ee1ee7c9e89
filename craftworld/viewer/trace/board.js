// A mission's tasks, with the agents that have seen each: as a panel, and as marks on the map.

const PIP = 7;

/** Return how each entry of board.py stood at `step`. */
function standings(board, step) {
  return board.map(({ name, path, seen, finished }) => {
    const [, row, column] = path.findLast(([since]) => since <= step);
    const seenBy = Object.keys(seen).map(Number).filter((seat) => seen[seat] <= step);
    return { name, row, column, seenBy, finished: finished !== null && finished <= step };
  });
}

function showBoard(tasks, seats) {
  $("board-panel").hidden = !tasks.length;
  $("board").replaceChildren(...tasks.map(({ name, row, column, seenBy, finished }) => {
    const chips = range(seats).map((seat) => seenBy.includes(seat)
      ? element("b", { style: `background: ${T.colours.seats[seat]}`, title: `${agentName(seat)} has seen it` }, seat)
      : element("b", {}));
    const className = finished ? "finished" : seenBy.length ? "seen" : "unseen";
    const label = element("span", {}, (finished ? "✓ " : "") + spaced(name).replace(/ site$/, ""));
    return element("li", { className, title: `${spaced(name)}, at row ${row}, column ${column}` }, label, ...chips);
  }));
}

/** Tick the cell of a finished task, or put under it a pip for each agent that saw it. Return what that covers. */
function markStanding(pen, { seenBy, finished }, cell) {
  const middle = cell.x + cell.w / 2;
  if (!finished && !seenBy.length) return cell;
  const box = finished
    ? { x: middle - 8, y: cell.y + cell.h / 2 - 8, w: 16, h: 16 }
    : { x: Math.round(middle - (seenBy.length * PIP + 3) / 2), y: Math.round(cell.y + cell.h), w: seenBy.length * PIP + 3, h: PIP + 3 };
  pen.fillStyle = T.colours.dark_ink;
  pen.beginPath();
  pen.roundRect(box.x, box.y, box.w, box.h, finished ? 8 : 3);
  pen.fill();
  if (finished) {
    Object.assign(pen, { fillStyle: T.colours.green, font: fontOf(true), textBaseline: "middle" });
    pen.fillText("✓", middle - pen.measureText("✓").width / 2, box.y + 9);
    return box;
  }
  seenBy.forEach((seat, index) => {
    pen.fillStyle = T.colours.seats[seat];
    pen.fillRect(box.x + 2 + index * PIP, box.y + 2, PIP - 1, PIP - 1);
  });
  return box;
}
