// Keeps a case's rows and the server in step: through an outage, a new sign-in, a reload and other tabs.

import { onAnswer } from "../session.js";
import { canChange, isLeaving, makeReadOnly, reloadsToReveal, retry, warn } from "./page.js";
import { request, tabs } from "./server.js";

const LOOK_EVERY = 10_000; // for what was changed on another computer
const ADVICE = {
  failed: "Keep this page open: it keeps trying.",
  refused: "Change or clear it.",
  stale: "Choose beneath it which to keep.",
};
const { storedUrl } = document.getElementById("case").dataset;

export const stored = JSON.parse(document.getElementById("stored").textContent);

export function saveAll(rows) {
  return Promise.all(rows.map((row) => row.verdict.save()));
}

export function warnOfUnsaved(failed) {
  const { trouble } = failed[0].verdict;
  const which = failed.length > 1 ? `${failed.length} fields are` : `${failed[0].label} is`;
  const problem = `${which} not saved. ${trouble.problem} ${ADVICE[trouble.outcome] ?? ""}`;
  warn({ ...trouble, problem }, { canRetry: trouble.outcome === "failed" });
}

// `take` is given each row with what is now stored for it.
export function keepSaved(rows, take = (row, now) => row.verdict.replace(now)) {
  let looks = 0;
  let wasCutOff = false;

  async function look() {
    if (isLeaving) return;
    const [mine, revisions] = [++looks, rows.map((row) => row.verdict.revision)];
    const reply = await request(storedUrl);
    if (isLeaving || mine !== looks) return;
    if (reply.outcome === "gone" && canChange()) makeReadOnly(reply.problem);
    if (reply.outcome !== "done" || reloadsToReveal(reply)) return;
    // A row that was saved in the meantime is newer than this reply.
    rows.forEach((row, index) => row.verdict.revision === revisions[index] && take(row, reply.stored[row.key]));
    if (reply.read_only && canChange()) makeReadOnly(reply.read_only);
  }

  retry.addEventListener("click", () => saveAll(rows));
  for (const name of ["online", "focus"]) addEventListener(name, () => saveAll(rows));
  onAnswer((answer) => {
    if (answer === "signed_in" && wasCutOff) saveAll(rows).then(look);
    wasCutOff = answer !== "signed_in";
  });
  tabs.addEventListener("message", look);
  for (const name of ["focus", "read-only"]) addEventListener(name, look);
  setInterval(() => document.hidden || !canChange() || look(), LOOK_EVERY);
  // The last words of the page before a reload can be stored after this one was made.
  if (performance.getEntriesByType("navigation")[0]?.type === "reload") setTimeout(look, 1000);

  // A phone gives no warning before it ends a hidden page.
  document.addEventListener("visibilitychange", () => (document.hidden ? saveAll(rows) : look()));
  addEventListener("beforeunload", (event) => {
    if (isLeaving || rows.every((row) => row.verdict.isSaved)) return;
    saveAll(rows);
    event.preventDefault();
  });
}
