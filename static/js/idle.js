// Reading and typing count as being here. Once the sign-in has lapsed, the page is covered.

import { cover, isCovered, uncover } from "./cover.js";
import { check, onAnswer, session } from "./session.js";

const USUAL_WAIT = Math.min(60_000, session.idleLimit / 4);
const WAIT_IN_AN_OUTAGE = Math.min(5000, USUAL_WAIT);

let wait = USUAL_WAIT;
let activeAt = Date.now();
let toldAt = Date.now();
let timer = setTimeout(check, wait);

// What must do while the server cannot be asked.
function hasBeenLeft() {
  return Date.now() > Math.max(session.endsAt, activeAt + session.idleLimit);
}

onAnswer((answer) => {
  const isOutage = answer === "unreachable";
  if (answer === "signed_in") uncover();
  else if (!isOutage || hasBeenLeft()) cover(answer);
  clearTimeout(timer);
  wait = isOutage ? WAIT_IN_AN_OUTAGE : USUAL_WAIT;
  if (isOutage) timer = setTimeout(check, wait);
  else if (session.isSignedIn) timer = setTimeout(check, Math.min(wait, session.endsAt - Date.now() + 1000));
});

function noteActivity() {
  if (isCovered()) return;
  const isHere = !hasBeenLeft(); // whoever wakes a sleeping laptop need not be who left it
  if (isHere) activeAt = Date.now();
  if (Date.now() - toldAt < wait) return;
  toldAt = Date.now();
  check({ isHere });
}

for (const name of ["keydown", "input", "pointerdown", "wheel"]) {
  addEventListener(name, noteActivity, { capture: true, passive: true });
}
for (const name of ["focus", "online"]) addEventListener(name, () => check());
