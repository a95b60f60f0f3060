// Steps, scrubs and plays through a replay.

import { fill, h } from "../../dom.js";
import { number } from "../../format.js";
import { iconButton } from "../../widgets/controls.js";
import { icon } from "../../widgets/icons.js";

const STEP_MILLISECONDS = 900;

/**
 * It starts at the end, with everything shown.
 * @param {string[]} tones The colour of each step.
 * @param {(step: number) => void} show Steps count from 1.
 */
export function player(tones, show) {
  const last = tones.length;
  let step = last;
  let timer = 0;

  const ticks = tones.map((tone) => h("span", { "data-tone": tone }));
  const position = h("output", { "aria-live": "off" }, `${number(last)} / ${number(last)}`);
  const oninput = () => stopAt(scrubber.valueAsNumber);
  const range = { type: "range", min: 1, max: last, value: last };
  const scrubber = h("input", { ...range, "aria-label": "Step", oninput });
  const play = iconButton("play", "Play", playOrPause, { class: "button square primary" });
  const element = h(
    "div",
    { class: "player", role: "group", "aria-label": "Replay" },
    play,
    iconButton("first", "First step", () => stopAt(1)),
    iconButton("left", "Previous step", () => stopAt(step - 1)),
    iconButton("right", "Next step", () => stopAt(step + 1)),
    iconButton("last", "Last step", () => stopAt(last)),
    h("div", { class: "scrubber", vars: { steps: last } }, h("div", "ticks", ticks), scrubber),
    position,
  );

  /** @param {number} to */
  function move(to) {
    step = Math.min(last, Math.max(1, to));
    scrubber.valueAsNumber = step;
    position.textContent = `${number(step)} / ${number(last)}`;
    for (const [at, tick] of ticks.entries()) tick.classList.toggle("ahead", at >= step);
    show(step);
  }

  /** @param {number} to */
  function stopAt(to) {
    setPlaying(false);
    move(to);
  }

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    clearInterval(timer);
    timer = isPlaying ? window.setInterval(advance, STEP_MILLISECONDS) : 0;
    play.title = isPlaying ? "Pause" : "Play";
    play.ariaLabel = play.title;
    fill(play, icon(isPlaying ? "pause" : "play"));
  }

  function advance() {
    if (step + 1 >= last || !element.isConnected) stopAt(last);
    else move(step + 1);
  }

  function playOrPause() {
    if (!timer && step === last) move(1);
    setPlaying(!timer);
  }

  return element;
}
