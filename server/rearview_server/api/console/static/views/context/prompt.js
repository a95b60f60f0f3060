// The text of a context, with each section marked in its colour.

import { h } from "../../dom.js";
import { codeBlock } from "../../widgets/code.js";
import { longText } from "../../widgets/text.js";
import { FRAME, SECTIONS } from "./sections.js";

/** @param {Api.Reply<"build_context">} context */
export function prompt({ text, sections }) {
  const pieces = [];
  let done = 0;
  for (const part of sections) {
    const from = part.text ? text.indexOf(part.text, done) : -1;
    if (from < 0) continue;
    // With its line's end, which would otherwise show as an empty line in the next piece.
    const to = from + part.text.length + Number(text[from + part.text.length] === "\n");
    pieces.push(
      piece(text.slice(done, from), FRAME),
      piece(text.slice(from, to), SECTIONS[part.kind]),
    );
    done = to;
  }
  return codeBlock("Prompt", text, h("div", "prompt", pieces, piece(text.slice(done), FRAME)));
}

/**
 * @param {string} text
 * @param {typeof FRAME} look
 */
function piece(text, { tone }) {
  return text && h("div", { "data-tone": tone }, longText(text, 20_000));
}
