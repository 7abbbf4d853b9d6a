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
  if (!(await draftsAreSaved())) return;
  const unreadable = questions.find((question) => question.problem);
  if (unreadable) return askAgain(unreadable);
  const reply = await leaveBy(revealButton, questions.map(({ key, input }) => [key, input.value]));
  const question = questions.find(({ key }) => key === reply?.key);
  if (reply?.outcome === "refused" && question) {
    question.refuse(reply.problem);
    askAgain(question);
  } else if (reply) {
    const advice = { stale: "Reload the page to go on.", failed: "Press Enter or Show the values to try again." };
    tell({ ...reply, problem: `The values cannot be shown. ${reply.problem} ${advice[reply.outcome] ?? ""}` });
  }
}

function askAgain(question) {
  tell({ problem: `Change your answer for ${question.label} first. ${question.problem}` });
  ask(question);
  question.input.select();
}

async function putAside() {
  const reply = (await draftsAreSaved()) && (await leaveBy(asideButton));
  if (reply) tell({ ...reply, problem: `The case is not put aside. ${reply.problem}` });
}

// Waits for them. One that is not saved, or any change in the meantime, calls off leaving.
async function draftsAreSaved() {
  const before = changes;
  await saveAll(questions);
  return changes === before && questions.every(({ verdict }) => verdict.isSaved) && canChange();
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

ask(questions.find((question) => question.isBlank || question.problem) ?? questions.at(-1));
