// What hides a page whose sign-in has lapsed, and lets its owner sign in without leaving it.

import { check, session } from "./session.js";

const PATIENCE = 60_000;
const UNREACHABLE = "The server cannot be reached. Keep this page open, and try again in a moment.";
const dialog = document.getElementById("signed-out");
const contents = dialog.querySelector("template").content;
let isWanted = false;

export function isCovered() {
  return isWanted;
}

// The form exists only while it is shown, so that no password is kept in a page or filled into one.
export function cover(why) {
  if (!isWanted) dialog.replaceChildren(contents.cloneNode(true));
  isWanted = true;
  for (const words of dialog.querySelectorAll("[data-why]")) words.hidden = words.dataset.why !== why;
  if (!dialog.open) dialog.showModal();
}

export function uncover() {
  if (!isWanted) return;
  isWanted = false;
  dialog.close();
  dialog.replaceChildren();
  // Closing gives a box the focus back, but not its caret, and what was typed next would vanish.
  const box = document.activeElement;
  box.blur();
  box.focus({ preventScroll: true });
}

// Through the sign-in page itself, so that its locks and its wording hold here too.
// Gives what went wrong, if anything did.
async function signIn(form) {
  const body = new URLSearchParams(new FormData(form));
  const before = await check();
  if (before === "signed_in") return "";
  if (before === "unreachable") return UNREACHABLE;
  const response = await fetch(form.action, {
    method: "POST",
    headers: { "X-CSRFToken": session.signInToken },
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (response.type === "opaqueredirect") return (await check()) === "unreachable" ? UNREACHABLE : "";
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return (page.querySelector("main [role=alert]") ?? page.querySelector("main p"))?.textContent ?? UNREACHABLE;
}

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy === "true") return;
  const refusal = form.querySelector("output");
  [form.ariaBusy, refusal.value] = ["true", ""];
  refusal.value = await signIn(form).catch(() => UNREACHABLE);
  form.ariaBusy = "false";
  if (isWanted) form.elements.password.select();
});

// Keys are not for the page beneath, and Esc must not lift the cover.
addEventListener("keydown", (event) => {
  if (!isWanted) return;
  event.stopImmediatePropagation();
  if (event.key === "Escape") event.preventDefault();
}, { capture: true });
dialog.addEventListener("cancel", (event) => event.preventDefault());
dialog.addEventListener("close", () => isWanted && !dialog.open && dialog.showModal());
