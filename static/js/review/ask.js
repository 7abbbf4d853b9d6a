// The step at which a reviewer gives their own answers. They are drafts until the last is given,
// so that a slip of the finger can be mended.

import { current, elements, following, goTo } from "./fields.js";
import { listen } from "./keys.js";
import { announce, canChange, leaveBy, makeReadOnly, warn } from "./page.js";
import { Question } from "./question.js";
import { keepSaved, saveAll, stored, warnOfUnsaved } from "./saving.js";

const revealButton = document.getElementById("reveal");
const asideButton = document.getElementById("put-aside");
const questions = elements.map((element) => new Question(element, stored[element.dataset.key], changed));
const questionOf = new Map(questions.map((question) => [question.element, question]));

let notice = null; // shown until the next change
let changes = 0;

function ask({ element, input }) {
  goTo(element);
  if (input.type !== "hidden") input.focus({ preventScroll: true });
}

function choose(question, answer) {
  if (!canChange()) return;
  question.choose(answer);
  announce(`${question.label}: ${answer}.`);
  advance();
}

function advance() {
  const next = following((element) => questionOf.get(element).isBlank);
  if (next) ask(questionOf.get(next));
  else reveal();
}

async function reveal() {
  const reply = await leave(revealButton, questions.map(({ key, input }) => [key, input.value]));
  const question = questions.find(({ key }) => key === reply?.key);
  if (reply?.outcome === "refused" && question) {
    question.refuse(reply.problem);
    ask(question);
    question.input.select();
  } else if (reply) {
    const advice = { stale: "Reload the page to go on.", failed: "Press Enter or Show the values to try again." };
    tell({ ...reply, problem: `The values cannot be shown. ${reply.problem} ${advice[reply.outcome] ?? ""}` });
  }
}

async function putAside() {
  const reply = await leave(asideButton);
  if (reply) tell({ ...reply, problem: `The case is not put aside. ${reply.problem}` });
}

// Waits for the drafts. One that is not saved, or any change in the meantime, calls it off.
async function leave(button, fields) {
  const before = changes;
  await saveAll(questions);
  const isReady = changes === before && questions.every(({ verdict }) => verdict.isSaved);
  return isReady && canChange() ? leaveBy(button, fields) : null;
}

// With a reply, the server has spoken. Without one, the reviewer has.
function changed(reply) {
  if (!reply || reply.outcome === "stale") changes += 1;
  tell(reply ? notice : null);
}

function tell(words) {
  const failed = questions.filter(({ verdict }) => verdict.hasFailed);
  notice = words;
  if (failed.length) warnOfUnsaved(failed);
  else warn(notice);
}

function wire(question) {
  const { element, input } = question;
  for (const button of element.querySelectorAll(".options button")) {
    button.addEventListener("click", ({ detail }) => detail > 1 || choose(question, button.value));
  }
  // A digit goes into the box, even when the reviewer has stepped out of it.
  element.addEventListener("keydown", (event) => {
    if (event.target !== element || input.type === "hidden" || !/^\d$/.test(event.key)) return;
    event.stopPropagation();
    input.focus();
  });
  input.addEventListener("keydown", (event) => {
    if (!["Enter", "Escape"].includes(event.key) || event.repeat || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Escape") element.focus();
    else if (question.isBlank) element.querySelector(".options button").focus();
    else advance();
  });
}

questions.forEach(wire);
revealButton.addEventListener("click", () => {
  const blank = questions.find((question) => question.isBlank);
  if (blank) tell({ problem: `Answer ${blank.label} first. If the reports do not say, choose Not inferred.` });
  advance();
});
asideButton.addEventListener("click", putAside);
keepSaved(questions, ({ verdict }, now) => {
  if ("answer" in now) verdict.replace(now);
  else if (canChange()) makeReadOnly("You gave your own answers in another tab. Reload this page to go on.");
});

const optionKeys = [...document.querySelectorAll(".options [aria-keyshortcuts]")].map((button) => button.ariaKeyShortcuts);
listen({
  ...Object.fromEntries(optionKeys.map((key) => [
    key.toLowerCase(),
    () => current.querySelector(`.options [aria-keyshortcuts="${key}"]`)?.click(),
  ])),
  p: () => asideButton.click(),
  enter: () => (questionOf.get(current).isBlank ? ask(questionOf.get(current)) : advance()),
});

ask(questions.find((question) => question.isBlank) ?? questions.at(-1));
