// Bringing the page up to date with what the server sent, without losing what is being typed.

import { current, elements } from "../review/fields.js";
import { showField } from "../review/finder.js";
import { startAfresh } from "../review/notes.js";
import { formOf, isOpen } from "./editor.js";

// What the other rows show, so that the server sends only those that have changed.
export function shownBeside(answered) {
  const others = elements.filter((row) => row !== answered);
  return others.map((row) => `${formOf(row).elements.stamp.value}.${row.dataset.rest}`).join(" ");
}

// Gives the rows whose values moved. Of the open editors, only that of `answered` takes the new
// stamp, since its author is being told what the value now is.
export function refresh(html, answered) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector(".side-by-side");
  const focused = document.activeElement;
  const reports = document.querySelector(".reports");
  const { scrollTop } = reports;
  reports.replaceChildren(...fresh.querySelector(".reports").children);
  reports.scrollTop = scrollTop;
  startAfresh(fresh.querySelector("#timeline")?.dataset.notes ?? 0);

  const moved = elements.filter((row) => {
    const now = fresh.querySelector(`.row[data-key="${CSS.escape(row.dataset.key)}"]`);
    row.classList.remove("moved");
    if (!now) return false;
    row.dataset.rest = now.dataset.rest;
    const hasMoved = now.querySelector(".answer").textContent !== row.querySelector(".answer").textContent;
    if (isOpen(row)) {
      if (row === answered) formOf(row).elements.stamp.value = formOf(now).elements.stamp.value;
      else now.querySelector(".problem").replaceWith(row.querySelector(".problem"));
      formOf(now).replaceWith(formOf(row));
    }
    row.replaceChildren(...now.children);
    row.classList.toggle("moved", hasMoved);
    return hasMoved;
  });
  if (current) showField(current);
  if (focused.isConnected) focused.focus({ preventScroll: true });
  return moved;
}
