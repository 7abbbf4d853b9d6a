// Whether the person whose page this is can still use it. Only the server can say that they cannot.

const PATIENCE = 10_000;
const { url, user, seconds } = document.getElementById("signed-out").dataset;
const tabs = new BroadcastChannel("sign-in");
const listeners = [];
let lastCheck = Promise.resolve();

export const session = {
  idleLimit: seconds * 1000,
  endsAt: Date.now() + seconds * 1000,
  isSignedIn: true,
  token: document.querySelector(".account [name=csrfmiddlewaretoken]").value,
};

// Gives signed_in, signed_out, someone_else or unreachable. With `isHere` it counts as activity.
// Checks take turns, or an old answer could arrive after a sign-in.
export function check({ isHere = false } = {}) {
  lastCheck = lastCheck.then(async () => {
    const answer = await ask(isHere).then(take, () => "unreachable");
    for (const listener of listeners) listener(answer);
    return answer;
  });
  return lastCheck;
}

export function onAnswer(listener) {
  listeners.push(listener);
}

async function ask(isHere) {
  const response = await fetch(url, {
    method: isHere ? "POST" : "GET",
    headers: { "Accept": "application/json", "X-CSRFToken": session.token },
    redirect: "error",
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (isHere && response.status === 403) return ask(false); // a sign-in has changed the token
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function take(now) {
  const wasSignedIn = session.isSignedIn;
  session.isSignedIn = String(now.user) === user;
  session.signInToken = now.token;
  if (!session.isSignedIn) return now.user ? "someone_else" : "signed_out";
  // Never another person's token, with which this page would act in their name.
  session.token = now.token;
  for (const input of document.querySelectorAll("[name=csrfmiddlewaretoken]")) input.value = now.token;
  session.endsAt = Date.now() + now.seconds_left * 1000;
  if (!wasSignedIn) tabs.postMessage(user);
  return "signed_in";
}

tabs.addEventListener("message", ({ data: theirs }) => {
  if (theirs !== user || !session.isSignedIn) check();
});
tabs.postMessage(user);
