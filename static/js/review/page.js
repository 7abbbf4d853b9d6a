// What both steps of a case share: the banner, being read-only, and leaving.

import { post } from "./server.js";

const banner = document.getElementById("banner");
export const retry = document.getElementById("retry");

let readOnly = "";
export let isLeaving = false;

export function canChange() {
  return !readOnly && !isLeaving;
}

export function makeReadOnly(why) {
  readOnly = why;
  document.body.classList.add("read-only");
  for (const control of document.querySelectorAll("[data-changes], .question input")) control.disabled = true;
  dispatchEvent(new Event("read-only"));
  warn(null);
}

// Shows a reply's problem, or with null takes it away. Being read-only outranks any other.
export function warn(reply, { canRetry = false } = {}) {
  const words = readOnly || (reply?.problem ?? "");
  const text = banner.querySelector("[role=alert]");
  banner.hidden = !words;
  banner.className = `notice ${["failed", "signed_out", "gone"].includes(reply?.outcome) ? "bad" : "caution"}`;
  if (text.textContent !== words) text.textContent = words;
  retry.hidden = !canRetry;
}

export function announce(words) {
  document.getElementById("announcer").textContent = words;
}

// Posts to a button's address and goes where the server says. Gives back the reply if it stays.
export async function leaveBy(button, fields) {
  isLeaving = true;
  const reply = await post(button.dataset.url, fields);
  if (reply.outcome === "done") {
    location.assign(reply.next);
    return null;
  }
  isLeaving = false;
  if (reply.outcome === "read_only") makeReadOnly(reply.problem);
  return reply;
}

// Planted values were revealed from another tab, or by a request whose reply was lost.
export function reloadsToReveal({ revealed = 0 }) {
  if (revealed <= document.querySelectorAll(".revealed").length) return false;
  isLeaving = true;
  location.reload();
  return true;
}

// Back can restore a page as it was, with verdicts that have changed since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const { readOnly: why } = document.getElementById("case").dataset;
if (why) makeReadOnly(why);
