// The step at which a reviewer gives their verdicts.

import { current, elements, following, goTo, select } from "./fields.js";
import { listen } from "./keys.js";
import { announce, canChange, leaveBy, reloadsToReveal, warn } from "./page.js";
import { Row } from "./row.js";
import { keepSaved, saveAll, stored, warnOfUnsaved } from "./saving.js";

const byId = (id) => document.getElementById(id);
const [submitButton, asideButton, undoButton] = ["submit", "put-aside", "undo"].map(byId);
const rows = elements.map((element) => new Row(element, stored[element.dataset.key], changed));
const rowOf = new Map(rows.map((row) => [row.element, row]));

let undoable = [];
let notice = null; // shown until the next verdict
let departure = null; // a wish to submit or put aside

// A Disagree stays on its field, so that what is typed next is its right value and no verdict.
function judge(row, verdict, { byTouch = false } = {}) {
  if (!row || !canChange()) return;
  notice = null;
  undoable.push({ row, before: row.verdict.shown });
  row.judge(verdict);
  announce(`${row.label}: ${verdict}. ${byId("judged").textContent}.`);
  if (verdict === "agree") advance();
  else edit(row, { takesFocus: !byTouch }); // a keyboard on the screen would hide the reports
}

function advance() {
  const next = following((element) => !rowOf.get(element).isJudged);
  if (next) return goTo(next);
  select(null);
  byId("last-word").scrollIntoView({ block: "nearest" });
  submitButton.focus();
}

function undo() {
  if (!undoable.length || !canChange()) return;
  const { row, before } = undoable.pop();
  row.closeEditor();
  row.verdict.change(before);
  announce(`${row.label}: undone.`);
  goTo(row.element);
}

// The screen may have moved on by the time that C is pressed, so it means the last Disagree.
function explain() {
  const upToHere = current ? rows.slice(0, elements.indexOf(current) + 1) : rows;
  const here = rowOf.get(current);
  const last = [here, undoable.at(-1)?.row, ...upToHere.reverse()].find((row) => row?.disagrees);
  if (last) edit(last);
}

function edit(row, options) {
  if (!canChange()) return;
  goTo(row.element);
  row.openEditor(options);
}

function submit() {
  const blank = rows.filter((row) => !row.isJudged);
  if (!blank.length) return leave(submitButton, "submitted");
  if (!canChange()) return;
  notice = { problem: `Every value needs a verdict first: ${blank.length} to go.` };
  draw();
  goTo(blank[0].element);
}

// Waits for saves that are under way. Any change in the meantime calls it off.
async function leave(button, done) {
  if (!canChange() || departure) return;
  for (const row of rows) row.closeEditor();
  const mine = { button };
  [departure, notice] = [mine, null];
  draw();
  await saveAll(rows);
  if (departure !== mine) return;
  const isFit = (row) => row.verdict.isSaved && !(button === submitButton && row.verdict.problem);
  const unfit = rows.find((row) => !isFit(row));
  if (!unfit) {
    const revisions = rows.reduce((sum, row) => sum + row.verdict.revision, 0);
    const reply = await leaveBy(button, { revisions });
    if (!reply || reloadsToReveal(reply)) return;
    if (reply.outcome === "stale") refresh(reply);
    notice = reply.outcome === "stale" ? reply : { ...reply, problem: `The case is not ${done}. ${reply.problem}` };
  } else if (unfit.verdict.rival) {
    goTo(unfit.element);
  } else if (unfit.verdict.problem || unfit.verdict.trouble?.outcome === "refused") {
    edit(unfit);
  }
  departure = null;
  draw();
}

function refresh({ stored: now }) {
  undoable = [];
  for (const row of rows) row.verdict.replace(now[row.key]);
  rows.find((row) => row.verdict.trouble)?.element.scrollIntoView({ block: "center" });
}

// With a reply, the server has spoken. Without one, the reviewer has.
function changed(row, reply) {
  if (!reply || ["stale", "read_only"].includes(reply.outcome)) departure = null;
  if (reply?.outcome === "stale") {
    notice = { problem: `${row.label}: ${reply.problem} What is stored now is shown.` };
    undoable = undoable.filter((step) => step.row !== row);
  }
  draw();
}

function draw() {
  const judged = rows.filter((row) => row.isJudged).length;
  const failed = rows.filter((row) => row.verdict.hasFailed);
  const unfinished = rows.filter((row) => row.isUnfinished);
  const isComplete = judged === rows.length && !failed.length && !unfinished.length && canChange();
  byId("judged").textContent = `${judged} of ${rows.length} judged`;
  document.querySelector(".case-progress progress").value = judged;
  byId("saving").textContent = failed.length ? `${failed.length} not saved`
    : !rows.every((row) => row.verdict.isSaved) ? "Saving…"
    : unfinished.length ? `${unfinished.length} to mend`
    : !rows.every((row) => row.isSettled) ? "Editing"
    : judged ? "All saved" : "";
  byId("last-word").hidden = !isComplete;
  submitButton.classList.toggle("primary", isComplete);
  for (const button of [submitButton, asideButton]) button.ariaBusy = departure?.button === button;
  undoButton.ariaDisabled = !undoable.length;
  if (failed.length) warnOfUnsaved(failed);
  else warn(notice ?? (unfinished.length ? toMend(unfinished[0]) : null));
}

function toMend({ label, verdict }) {
  return { problem: `${label}: ${verdict.problem} Change or clear it before you submit. The rest of the verdict is saved.` };
}

function wire(row) {
  const { element } = row;
  const editor = element.querySelector(".editor");
  const finish = (event) => {
    event.preventDefault();
    event.stopPropagation();
    row.closeEditor({ isAccepted: event.key !== "Escape" });
    advance();
  };
  for (const button of element.querySelectorAll(".verdict button")) {
    // The second half of a double click would land on the next row, unread.
    button.addEventListener("click", ({ detail, pointerType }) => {
      if (detail <= 1) judge(row, button.value, { byTouch: pointerType === "touch" });
    });
  }
  element.querySelector(".reasons button").addEventListener("click", () => edit(row));
  element.addEventListener("leave", () => row.closeEditor());
  editor.addEventListener("submit", finish);
  editor.addEventListener("keydown", (event) => {
    if (["Enter", "Escape"].includes(event.key) && !event.shiftKey && !event.isComposing) finish(event);
  });
}

rows.forEach(wire);
submitButton.addEventListener("click", submit);
asideButton.addEventListener("click", () => leave(asideButton, "put aside"));
undoButton.addEventListener("click", undo);
keepSaved(rows);
listen({
  a: () => judge(rowOf.get(current), "agree"),
  d: () => judge(rowOf.get(current), "disagree"),
  c: explain,
  u: undo,
  p: () => asideButton.click(),
  enter: submit,
});

draw();
if (canChange()) advance();
else goTo(elements[0]);
