// Gives each command and file a button that copies it.
"use strict";

for (const block of document.querySelectorAll("pre")) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  const frame = Object.assign(document.createElement("div"), { className: "copyable" });
  block.replaceWith(frame);
  frame.append(block, button);
  button.setAttribute("aria-live", "polite");
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(block.innerText);
      button.textContent = "Copied";
    } catch { // a page that is served over plain HTTP has no clipboard
      getSelection().selectAllChildren(block);
      button.textContent = "Selected";
    }
  });
}
