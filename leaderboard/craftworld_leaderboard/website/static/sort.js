// Sorts a table by the column whose heading is clicked. A cell sorts by its data-value.
"use strict";

function sortBy(heading) {
  const isText = heading.classList.contains("text");
  const current = heading.getAttribute("aria-sort");
  const rising = current ? current === "descending" : !heading.classList.contains("number");
  const valueOf = (row) => row.cells[heading.cellIndex].dataset.value;

  const inOrder = (first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    const order = isText ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    return rising ? order : -order;
  };
  for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(inOrder));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("table.sortable thead th:has(button)")) {
  heading.addEventListener("click", () => sortBy(heading));
}
