// The passage that an edit cites: selected in the reports, or found by typing its words.

import { reveal } from "../evidence.js";
import { current } from "../review/fields.js";
import { fetchAll, hasAll } from "../review/notes.js";
import { occurrences } from "../review/text.js";

const reports = document.querySelector(".reports");
let found = [];
let at = 0;

export function takeSelection(form) {
  const selection = getSelection();
  if (!selection.rangeCount) return;
  const range = selection.getRangeAt(0).cloneRange();
  const text = [...reports.querySelectorAll(".report-text")].find((one) => range.intersectsNode(one));
  if (!text) return;
  // A drag that ran over a heading or into the next report is kept to the first.
  if (!text.contains(range.startContainer)) range.setStart(text, 0);
  if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
  if (!`${range}`.trim()) return;
  found = [];
  form.elements.passage.value = `${range}`.replace(/\s+/g, " ").trim();
  cite(form, range, "Selected");
}

export function forgetPassage(form) {
  for (const name of ["report", "start", "end"]) form.elements[name].value = "";
  form.querySelector(".echo").textContent = "";
  CSS.highlights.delete("chosen");
}

function cite(form, range, words) {
  const { commonAncestorContainer: within } = range;
  const text = (within.closest ? within : within.parentElement).closest(".report-text");
  const before = new Range();
  before.selectNodeContents(text);
  before.setEnd(range.startContainer, range.startOffset);
  const { report, start, end } = form.elements;
  report.value = text.closest("article").dataset.report;
  // Spreading counts as the server does, with an emoji as one character.
  start.value = [...`${before}`].length;
  end.value = Number(start.value) + [...`${range}`].length;
  form.querySelector(".echo").textContent = words;
  CSS.highlights.set("chosen", new Highlight(range));
}

function citeMatch(form, index) {
  at = (index + found.length) % found.length;
  cite(form, found[at], found.length > 1 ? `${at + 1} of ${found.length}, ↓ for the next` : "Found");
  reveal(found[at]);
}

document.addEventListener("input", async ({ target }) => {
  if (target.name !== "passage") return;
  forgetPassage(target.form);
  if (!hasAll()) await fetchAll();
  found = target.value.trim() ? occurrences(target.value) : [];
  if (found.length) citeMatch(target.form, 0);
  else if (target.value.trim()) target.form.querySelector(".echo").textContent = "Not in the reports";
});

document.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.target.name !== "passage" || !by || !event.target.value.trim()) return;
  event.preventDefault();
  found = occurrences(event.target.value); // the reports may have been drawn again
  if (found.length) citeMatch(event.target.form, at + by);
});

// On the document, since a drag can end outside the reports.
document.addEventListener("pointerup", () => {
  const form = current?.querySelector(".editor:not([hidden])");
  if (!form || getSelection().isCollapsed || !reports.contains(getSelection().anchorNode)) return;
  takeSelection(form);
  form.elements.reason.focus();
});
