// The places in the reports that bear on the field in focus, or that a search found.

import { isInView, mark, reveal } from "../evidence.js";
import { fetchAll, fetchFor, hasAll, lackingFor } from "./notes.js";
import { inContext, occurrences, passages } from "./text.js";

const LISTED = 5;
const FITS_A_LINE = 40;
const search = document.getElementById("search");
const counter = document.getElementById("place");

let shownRow = null;
let ofField = [];
let places = [];
let at = 0;

// Evidence comes first. Cue words follow, since what was missed is not in the evidence.
export function showField(row) {
  const { key } = row.dataset;
  shownRow = row;
  fetchFor(key).then((isNew) => isNew && row === shownRow && !search.value && showField(row));
  const evidence = named(passages(mark(key, "lit")), "Evidence");
  const cueMarks = mark(`cue:${key}`, "cue").filter((each) => !each.classList.contains("lit"));
  const cues = named(passages(cueMarks), "Cue word");
  ofField = [...evidence, ...cues];
  const box = row.querySelector(".places");
  if (box) list(box, evidence, cues, lackingFor(key));
  else row.querySelector(".other-notes").replaceChildren(lackingFor(key) ? opener(lackingFor(key), "link") : "");
  endSearch();
  visit(0);
}

// A cue word can occur dozens of times, so those that are already in view are passed over.
export function step(by) {
  const ahead = places.map((_, count) => (at + by * (count + 1) + places.length) % places.length);
  const isNew = (index) => places[index].kind !== "Cue word" || !isInView(places[index].range);
  if (ahead.length) visit(ahead.slice(0, -1).find(isNew) ?? ahead[0]);
}

export function startSearch() {
  search.focus();
  search.select();
}

// The reports stay where the search left them.
export function endSearch() {
  search.value = "";
  CSS.highlights.delete("found");
  [places, at] = [ofField, 0];
  point();
}

search.addEventListener("input", async () => {
  if (!hasAll()) {
    counter.textContent = "Fetching the other notes…";
    // A search of only some would seem to say that the others lack the words.
    if (!(await fetchAll())) return void (counter.textContent = "Not searched");
  }
  if (!search.value.trim()) return endSearch();
  const found = new Highlight();
  places = named(occurrences(search.value), "Match");
  for (const { range } of places) found.add(range);
  CSS.highlights.set("found", found);
  visit(0);
});
document.getElementById("next-place").addEventListener("click", () => step(1));
document.getElementById("previous-place").addEventListener("click", () => step(-1));

function named(ranges, kind) {
  return ranges.map((range, index) => ({ range, kind, name: `${kind} ${index + 1} of ${ranges.length}` }));
}

function visit(index) {
  at = index;
  point();
  if (places[at]) reveal(places[at].range);
}

function point() {
  const place = places[at];
  counter.textContent = place?.name ?? (search.value ? "No match" : "Nothing highlighted");
  for (const name of ["this-evidence", "this-word"]) CSS.highlights.delete(name);
  if (place) CSS.highlights.set(place.kind === "Evidence" ? "this-evidence" : "this-word", new Highlight(place.range));
}

// Lines to check at a glance. Cue words always get some, since one of them may contradict the evidence.
function list(box, evidence, cues, lacking) {
  const listed = [...evidence.slice(0, LISTED), ...cues.slice(0, Math.max(2, LISTED - evidence.length))];
  box.replaceChildren(...listed.map(line));
  const more = ofField.length - listed.length;
  if (more) box.append(element("small", `And ${more} more. N goes through them.`));
  if (lacking) {
    box.append(opener(lacking));
  } else if (lacking === 0 && !ofField.length) {
    const words = box.dataset.cues;
    box.append(element("small", words ? `The reports hold none of the cue words: ${words}.` : "Nothing is highlighted for this field."));
  }
}

function opener(lacking, className = "") {
  const button = element("button", `Open the ${lacking} other ${lacking > 1 ? "notes that bear" : "note that bears"} on it`);
  button.className = className;
  button.addEventListener("click", () => fetchAll().then(() => showField(shownRow)));
  return button;
}

function line(place) {
  const [before, passage, after] = inContext(place.range);
  // A sentence that was cut short could lose its "not".
  const wraps = passage.length > FITS_A_LINE;
  const button = element("button", before, element("b", passage), wraps ? "" : after);
  button.classList.toggle("wraps", wraps);
  button.dataset.kind = place.kind;
  button.addEventListener("click", () => {
    endSearch();
    visit(ofField.indexOf(place));
  });
  return button;
}

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}
