// A case's timeline, and the notes of a long case, which are fetched as they are needed.

import { reveal } from "../evidence.js";
import { request } from "./server.js";
import { rangeIn } from "./text.js";

const pane = document.querySelector(".reports");
const timeline = document.getElementById("timeline");
// By field key: the notes that hold its evidence or its cue words.
let bearing = new Map();
let fetchingAll = null;

export function hasAll() {
  return !timeline || pane.querySelectorAll("article").length >= Number(timeline.dataset.notes);
}

// Whether they are all there. Those who ask while they are on their way share one request.
export async function fetchAll() {
  if (!hasAll()) await (fetchingAll ??= fetchNotes("all").finally(() => (fetchingAll = null)));
  return hasAll();
}

// Whether there is anything new to show.
export async function fetchFor(key) {
  if (hasAll() || bearing.has(key)) return false;
  const reply = await fetchNotes(`field:${key}`);
  if (reply) bearing.set(key, reply.bearing);
  return Boolean(reply);
}

// How many of the field's notes have yet to be fetched. Null if that is not known.
export function lackingFor(key) {
  return hasAll() ? 0 : (bearing.get(key)?.filter((note) => !articleOf(note)).length ?? null);
}

export async function startAfresh(count) {
  if (!timeline) return;
  bearing = new Map();
  timeline.dataset.notes = count;
  const reply = await ask("timeline");
  if (reply) timeline.querySelector(".chart").innerHTML = reply.html;
  // The reports now have less room.
  CSS.highlights.get("this-evidence")?.forEach((range) => reveal(range));
}

async function ask(what) {
  const reply = await request(`${location.pathname}?${new URLSearchParams({ notes: what })}`);
  const isDone = reply.outcome === "done";
  timeline.querySelector("[role=alert]").textContent = isDone ? "" : "Some notes could not be fetched. Reload the page.";
  return isDone ? reply : null;
}

async function fetchNotes(what) {
  const reply = await ask(what);
  const sent = new DOMParser().parseFromString(reply?.html ?? "", "text/html").querySelectorAll("article");
  let following = pane.firstElementChild;
  for (const article of sent) {
    while (following && following.dataset.order < article.dataset.order) following = following.nextElementSibling;
    if (following?.dataset.report !== article.dataset.report) pane.insertBefore(article, following);
  }
  count();
  return reply;
}

function count() {
  const open = pane.querySelectorAll("article").length;
  timeline.querySelector(".count").textContent = hasAll() ? "" : `${open} of them below`;
}

function articleOf(note) {
  return pane.querySelector(`article[data-report="${note}"]`);
}

async function open({ opensNote: note, start, end }) {
  if (!articleOf(note)) await fetchNotes(note);
  const article = articleOf(note);
  if (!article) return;
  if (!end) return void (pane.scrollTop = article.offsetTop);
  const range = rangeIn(article.querySelector(".report-text"), Number(start), Number(end));
  CSS.highlights.set("this-evidence", new Highlight(range));
  reveal(range);
}

timeline?.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens-note]");
  if (opener) open(opener.dataset);
});
timeline?.addEventListener("toggle", async ({ target }) => {
  const list = target.querySelector(":scope > .note-list:empty");
  if (list) list.innerHTML = (await ask("list"))?.html ?? "";
}, { capture: true });
if (timeline) {
  count();
  startAfresh(timeline.dataset.notes);
}
