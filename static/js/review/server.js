// Requests to the server. Only the server's own "done" counts as done.

import { check, session } from "../session.js";

const PATIENCE = 30_000;
const SIGNED_OUT = { outcome: "signed_out", problem: "You were signed out." };
const UNREACHABLE = { outcome: "failed", problem: "The server cannot be reached." };
const FAULT = { outcome: "failed", problem: "The server could not store it." };

// The case's other tabs. They are told only that something was stored, and ask the server what.
export const tabs = new BroadcastChannel(location.pathname);

// Never throws. The reply's `outcome` is done, refused, stale, read_only, gone, signed_out or failed.
export async function post(url, fields = {}) {
  // With `keepalive`, a request outlives a reload of its page.
  const reply = await request(url, { method: "POST", body: new URLSearchParams(fields), keepalive: true });
  if (reply.outcome === "done") tabs.postMessage("stored");
  return reply;
}

export async function request(url, options) {
  if (!session.isSignedIn) return SIGNED_OUT;
  const send = () => fetch(url, {
    ...options,
    headers: { "Accept": "application/json", "X-CSRFToken": session.token },
    redirect: "manual", // one that was followed would end on the sign-in page, with a 200
    signal: AbortSignal.timeout(PATIENCE),
  });
  try {
    let response = await send();
    // Any of these can mean that the sign-in has lapsed, been renewed or become someone else's.
    if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) {
      if ((await check()) === "unreachable") return UNREACHABLE;
      if (!session.isSignedIn) return SIGNED_OUT;
      response = await send();
    }
    const reply = await response.json().catch(() => null);
    return reply?.outcome ? reply : FAULT;
  } catch {
    return UNREACHABLE;
  }
}
