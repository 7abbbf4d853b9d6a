// A case's page: moving about it, and saving edits and undoings.

import { current, elements, goTo } from "../review/fields.js";
import { listen } from "../review/keys.js";
import { post } from "../review/server.js";
import * as editor from "./editor.js";
import { refresh, shownBeside } from "./panes.js";

const { editUrl, undoUrl } = document.getElementById("case").dataset;
const pane = document.querySelector(".values");
const ACTIONS = { edit: editor.open, cancel, undo };
// One request at a time, so that an earlier reply never overwrites a later one.
let lastRequest = Promise.resolve();

function cancel(row) {
  editor.close(row);
  complain(row, "");
  row.focus();
}

function undo(row) {
  if (!row.querySelector("[data-does=undo]")) return;
  if (confirm(`Undo the last edit of ${nameOf(row)}?`)) send(row, undoUrl);
}

function save(row) {
  const problem = editor.problemOf(row);
  complain(row, problem);
  if (!problem) send(row, editUrl);
}

function send(row, url) {
  const form = editor.formOf(row);
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const sent = editor.typedIn(row);
  lastRequest = lastRequest.then(async () => {
    const reply = await post(url, { ...sent, shown: shownBeside(row) });
    form.ariaBusy = null;
    take(row, reply, url === editUrl && editor.stillHolds(row, sent));
  });
}

function take(row, { outcome, problem, panes }, isFinished) {
  const hadFocus = row.contains(document.activeElement);
  if (outcome === "done" && isFinished) editor.close(row);
  const moved = panes ? refresh(panes, row) : [];
  if (hadFocus && !row.contains(document.activeElement)) row.focus({ preventScroll: true });
  if (outcome !== "done") return complain(row, ["failed", "signed_out"].includes(outcome) ? `Not saved. ${problem} Try again.` : problem);
  const followed = moved.filter((other) => other !== row);
  const words = followed.map((other) => `${nameOf(other)} is now ${other.querySelector(".answer").textContent}.`);
  tell(["Saved.", ...words].join(" "));
}

function nameOf(row) {
  return row.querySelector(".label").textContent;
}

function complain(row, words) {
  Object.assign(row.querySelector(".problem"), { textContent: words, hidden: !words });
  if (words) tell("");
}

function tell(words) {
  document.getElementById("saved").textContent = words;
}

function turn(direction) {
  document.querySelector(`a[rel=${direction}]`)?.click();
}

pane.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-does]");
  if (button) ACTIONS[button.dataset.does](button.closest(".row"));
});

pane.addEventListener("submit", (event) => {
  event.preventDefault();
  save(event.target.closest(".row"));
});

pane.addEventListener("keydown", (event) => {
  const row = event.target.closest(".editor")?.closest(".row");
  if (!row || event.isComposing) return;
  if (event.key === "Escape") cancel(row);
  if (event.key !== "Enter" || event.target.matches("button")) return;
  event.preventDefault();
  if (!event.repeat && !editor.goOn(row, event.target)) save(row);
});

// Going through the cases keeps to one field.
for (const link of document.querySelectorAll("a[rel=prev], a[rel=next]")) {
  link.addEventListener("click", () => (link.hash = current?.dataset.key ?? ""));
}

addEventListener("beforeunload", (event) => elements.some(editor.hasChanges) && event.preventDefault());
// Back can restore a page as it was, with values that have changed since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const edit = () => current && editor.open(current);
listen({
  e: edit,
  enter: edit,
  u: () => current && undo(current),
  arrowleft: () => turn("prev"),
  arrowright: () => turn("next"),
});

const named = elements.find((row) => `#${row.dataset.key}` === location.hash);
goTo(named ?? elements[0]);
