// Shows one of an entry's results: the one that the address names, or else the first.
"use strict";

function showResult() {
  const tabs = [...document.querySelectorAll(".tabs a")];
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab === chosen);
    document.getElementById(tab.hash.slice(1)).hidden = tab !== chosen;
  }
}

addEventListener("hashchange", showResult);
showResult();
