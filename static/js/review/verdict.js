// One verdict, or the draft of an own answer, on its way to the server: one request at a time,
// in order, until it is answered.

import { makeReadOnly } from "./page.js";
import { post } from "./server.js";

const UNANSWERED = ["failed", "signed_out", "gone"];
const FIRST_WAIT = 1000;
const LONGEST_WAIT = 15_000;
// Typing is sent at its first pause, and now and then if it has none.
const PAUSE = 600;
const LONGEST_UNSENT = 4000;

export function hasWords({ verdict, ...words }) {
  return Object.values(words).some(Boolean);
}

export class Verdict {
  #url;
  #onChange;
  #waiting = null; // the newest change that is not yet sent
  #waitingSince;
  #sent = null; // a request whose fate is not known
  #sending = null;
  #timer;
  #wait = FIRST_WAIT;

  // The last reply, if it was anything but done.
  trouble = null;
  // What is stored, where that clashes with words typed here. Neither is dropped unasked.
  rival = null;
  // How the server read the right value, or why it could not.
  echo = "";
  problem = "";

  constructor(url, stored, onChange) {
    this.#url = url;
    this.#onChange = onChange;
    this.#adopt(stored);
  }

  get isSaved() {
    return !this.#waiting && !this.#sent && this.trouble?.outcome !== "refused";
  }

  get hasFailed() {
    return !this.isSaved && this.trouble !== null;
  }

  // Sent even if it looks the same, since another tab may have changed what is stored.
  change(given) {
    this.#hold(given);
    this.save();
  }

  type(given) {
    this.#hold(given);
    clearTimeout(this.#timer);
    const left = this.#waitingSince + LONGEST_UNSENT - Date.now();
    // A failing request is not hurried by every key.
    this.#timer = setTimeout(() => this.save(), this.trouble ? PAUSE : Math.min(PAUSE, left));
  }

  // Takes what another tab has stored. A change made here meets that when it is sent.
  replace(stored) {
    if (stored.revision === this.revision || !this.isSaved) return;
    this.#adopt(stored);
    this.trouble = { outcome: "stale", problem: "This was changed in another tab." };
    this.#onChange(this.trouble);
  }

  saveOverRival() {
    [this.revision, this.rival] = [this.rival.revision, null];
    this.change(this.shown);
  }

  yieldToRival() {
    this.#adopt(this.rival);
    this.#waiting = this.rival = this.trouble = null;
    this.#onChange();
  }

  // Resolves when nothing is left to send, or it cannot be sent for now.
  save() {
    this.#sending ??= this.#send().finally(() => (this.#sending = null));
    return this.#sending;
  }

  #hold(given) {
    if (!this.#sent && !this.rival) this.trouble = null;
    if (!this.#waiting) this.#waitingSince = Date.now();
    if (given.proposed !== this.shown.proposed) this.echo = this.problem = "";
    this.shown = this.#waiting = given;
    this.#onChange();
  }

  async #send() {
    clearTimeout(this.#timer);
    while ((this.#sent || this.#waiting) && !this.rival) {
      // A request that got no answer may have been stored. It is repeated before any newer
      // change, which would otherwise be taken for a stale one.
      if (!this.#sent) [this.#sent, this.#waiting] = [{ ...this.#waiting, revision: this.revision }, null];
      const reply = await post(this.#url, this.#sent);
      if (UNANSWERED.includes(reply.outcome)) return this.#tryLater(reply);
      this.#settle(reply);
    }
  }

  #tryLater(reply) {
    this.trouble = reply;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), this.#wait);
    this.#wait = Math.min(2 * this.#wait, LONGEST_WAIT);
    this.#onChange(reply);
  }

  #settle(reply) {
    [this.#sent, this.#wait, this.trouble] = [null, FIRST_WAIT, null];
    if (reply.outcome === "done") {
      if (this.#waiting) this.revision = reply.stored.revision;
      else this.#adopt(reply.stored);
    } else if (reply.outcome === "refused") {
      if (!this.#waiting) this.trouble = reply;
    } else if (hasWords(this.shown)) {
      [this.#waiting, this.rival, this.trouble] = [this.shown, reply.stored, reply];
    } else {
      [this.#waiting, this.trouble] = [null, reply];
      this.#adopt(reply.stored);
    }
    if (reply.outcome === "read_only") makeReadOnly(reply.problem);
    this.#onChange(reply);
  }

  #adopt({ revision, echo = "", problem = "", ...shown }) {
    Object.assign(this, { revision, echo, problem, shown });
  }
}
