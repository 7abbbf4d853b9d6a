// The reports as plain text, whatever marks cut across it.

const CONTEXT = 110;
const SPLIT_FROM = 5;

// Where the words occur, whatever their case, accents and line breaks. Scanning leaves stray
// spaces inside words, which are allowed for where the words are long enough to be sure.
export function occurrences(words) {
  const letters = [...unaccented(words.trim()).replace(/\p{M}/gu, "").replace(/\s+/g, " ")];
  const pattern = new RegExp(letters.map(patternOf).join(letters.length < SPLIT_FROM ? "" : " ?"), "giu");
  return [...document.querySelectorAll(".reports .report-text")].flatMap((report) => {
    const locate = locator(report);
    return [...unaccented(report.textContent).matchAll(pattern)].map(({ 0: found, index }) => {
      const range = new Range();
      range.setStart(...locate(index));
      range.setEnd(...locate(index + found.length));
      return range;
    });
  });
}

// The server counts an emoji as one character, as spreading does.
export function rangeIn(report, start, end) {
  const [letters, locate, range] = [[...report.textContent], locator(report), new Range()];
  const position = (count) => locate(letters.slice(0, count).join("").length);
  range.setStart(...position(start));
  range.setEnd(...position(end));
  return range;
}

// Marks that touch are one passage, which the edge of another field's mark has cut.
export function passages(marks) {
  const ranges = [];
  marks.forEach((mark, index) => {
    if (!index || mark.previousSibling !== marks[index - 1]) {
      ranges.push(new Range());
      ranges.at(-1).setStart(mark.firstChild, 0);
    }
    ranges.at(-1).setEnd(mark.lastChild, mark.lastChild.length);
  });
  return ranges;
}

// A passage with what comes before and after it.
export function inContext(range) {
  const report = range.startContainer.parentElement.closest(".report-text");
  const [before, after] = [new Range(), new Range()];
  before.selectNodeContents(report);
  before.setEnd(range.startContainer, range.startOffset);
  after.selectNodeContents(report);
  after.setStart(range.endContainer, range.endOffset);
  const lead = inOneLine(`${before}`.slice(-CONTEXT)).replace(/^(?=.{33}).*?\s(?=.{0,32}$)/, "… ");
  return [lead, inOneLine(`${range}`), inOneLine(`${after}`.slice(0, CONTEXT))];
}

// Line ends stay visible, or a result would seem to belong to the label on the next line.
function inOneLine(text) {
  return text.replace(/\s+/g, (gap) => (gap.includes("\n") ? " ¶ " : " "));
}

// Keeps the length, so that positions still hold.
function unaccented(text) {
  return text.replace(/[\u00c0-\u024f]/g, (letter) => letter.normalize("NFD")[0]);
}

function patternOf(letter) {
  return letter === " " ? "\\s+" : `\\u{${letter.codePointAt(0).toString(16)}}\\p{M}*`;
}

// From a position in the text to a node and an offset. Positions must come in order.
function locator(report) {
  const walker = document.createTreeWalker(report, NodeFilter.SHOW_TEXT);
  let [node, start] = [walker.nextNode(), 0];
  return (position) => {
    while (position > start + node.length) [start, node] = [start + node.length, walker.nextNode()];
    return [node, position - start];
  };
}
