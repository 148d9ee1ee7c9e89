// Shows the chosen difficulty and track in all the tables, and keeps the choice in the address.
"use strict";

function applyFilters(form) {
  const { difficulty, track } = Object.fromEntries(new FormData(form));
  const results = document.getElementById("results");
  for (const it of results.querySelectorAll("[data-difficulty]")) it.hidden = it.dataset.difficulty !== difficulty;
  for (const it of results.querySelectorAll("[data-track]")) {
    it.toggleAttribute("hidden", track !== "all" && it.dataset.track !== track);
  }
  results.classList.toggle("one-track", track !== "all");
  for (const section of results.querySelectorAll(".budget")) {
    const filled = section.querySelector(".standings tbody:not([hidden]) tr:not([hidden])") !== null;
    for (const it of section.querySelectorAll(".standings, .filled, [data-compare]")) it.hidden = !filled;
    section.querySelector(".empty").hidden = filled;
  }
  for (const link of results.querySelectorAll("[data-compare]")) {
    link.href = `compare.html?board=${link.dataset.compare}-${difficulty}`;
  }
}

function connectFilters(form) {
  const asked = new URLSearchParams(location.search);
  for (const name of ["difficulty", "track"]) {
    const choices = [...form.elements[name].options];
    (choices.find((it) => it.value === asked.get(name)) ?? choices[0]).selected = true;
  }
  form.hidden = false;
  applyFilters(form);
  form.addEventListener("change", () => {
    applyFilters(form);
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  });
}

document.querySelectorAll("#filters").forEach(connectFilters);
