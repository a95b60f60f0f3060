// A textarea turns every CRLF and CR into LF.

/**
 * Puts the text in the area, and follows each edit so that every line keeps its own ending.
 * A new line ends as the first one did.
 * @param {HTMLTextAreaElement} area
 * @param {string} text
 * @returns {() => string} Reads the text.
 */
export function keepLineEndings(area, text) {
  area.value = text;
  if (!text.includes("\r")) return () => area.value;
  const original = text.match(/\r\n?|\n/g) ?? [];
  const untouched = area.value;
  /** @type {string[]} */
  let endings = original;
  let shown = untouched;

  area.addEventListener("input", () => {
    const now = area.value;
    const shared = Math.min(shown.length, now.length);
    let [head, tail] = [0, 0];
    // An edit ends at the caret, which tells apart the line breaks of a run.
    const afterCaret = Math.min(shared, now.length - area.selectionEnd);
    while (tail < afterCaret && shown.at(-1 - tail) === now.at(-1 - tail)) tail++;
    while (head + tail < shared && shown[head] === now[head]) head++;
    while (head + tail < shared && shown.at(-1 - tail) === now.at(-1 - tail)) tail++;
    const edited = [
      ...endings.slice(0, breaksIn(now.slice(0, head))),
      ...Array(breaksIn(now.slice(head, now.length - tail))).fill(original[0]),
      ...endings.slice(endings.length - breaksIn(now.slice(now.length - tail))),
    ];
    endings = now === untouched ? original : edited;
    shown = now;
  });

  return () => {
    let at = 0;
    return shown.replaceAll("\n", () => endings[at++]);
  };
}

/** @param {string} text */
function breaksIn(text) {
  return text.split("\n").length - 1;
}
