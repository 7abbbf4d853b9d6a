// A row's boxes for the right value, the reason and the evidence. They are open until saved.

import { takeTyping } from "../choice.js";
import { forgetPassage, takeSelection } from "./passage.js";

const opened = new WeakMap(); // what each form held when it was opened

export function formOf(row) {
  return row.querySelector(".editor");
}

export function isOpen(row) {
  return formOf(row)?.hidden === false;
}

export function typedIn(row) {
  return Object.fromEntries(new FormData(formOf(row)));
}

export function stillHolds(row, earlier) {
  const now = typedIn(row);
  return ["answer", "reason", "passage", "known_by_landmark"].every((name) => now[name] === earlier[name]);
}

export function hasChanges(row) {
  return isOpen(row) && !stillHolds(row, opened.get(formOf(row)));
}

export function open(row) {
  const form = formOf(row);
  if (!form) return;
  const { answer } = form.elements;
  if (form.hidden) {
    if (answer.options && !opened.has(form)) takeTyping(answer);
    opened.set(form, typedIn(row));
    form.hidden = false;
    takeSelection(form);
  }
  answer.focus();
  answer.select?.();
  form.scrollIntoView({ block: "nearest" });
}

export function close(row) {
  const form = formOf(row);
  form.hidden = true;
  form.querySelector(".not-offered")?.remove();
  form.reset();
  forgetPassage(form);
}

// Enter leads from the value to a reason that is still missing. Gives whether it did.
export function goOn(row, from) {
  const { reason } = formOf(row).elements;
  if (from === reason || reason.value.trim()) return false;
  reason.focus();
  return true;
}

// The server judges all else.
export function problemOf(row) {
  const { passage, report } = formOf(row).elements;
  if (!passage.value.trim() || report.value) return "";
  passage.focus();
  return "The reports do not hold those words. Change the evidence, or leave it empty.";
}
