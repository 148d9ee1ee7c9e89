// Plays the front page's film. It stands still for visitors who ask for less motion.
"use strict";

const STEP_MILLISECONDS = 520;

function playFilm(film) {
  const frames = film.querySelectorAll(".frame"), button = film.querySelector("button");
  let index = Number(film.dataset.poster), timer = null;

  function advance() {
    frames[index].hidden = true;
    index = (index + 1) % frames.length;
    frames[index].hidden = false;
    film.style.setProperty("--frame", index);
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(advance, STEP_MILLISECONDS) : null;
    button.textContent = playing ? "Pause" : "Play";
  }

  button.hidden = false;
  button.addEventListener("click", () => setPlaying(timer === null));
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}

document.querySelectorAll(".film").forEach(playFilm);
