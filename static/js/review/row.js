// One value's row: its two buttons, whether it is saved, and the reasons for a Disagree.

import { Editor } from "./editor.js";
import { Status } from "./status.js";
import { Verdict } from "./verdict.js";

const NO_REASONS = { proposed: "", cause: "", comment: "" };
const VERDICTS = { agree: "Agree", disagree: "Disagree", none: "No verdict" };

export class Row {
  #editor;
  #status;
  #onChange;
  #lastDisagree = { verdict: "disagree", ...NO_REASONS }; // an Agree or Undo by mistake must not cost its words
  #isTyping = false;

  constructor(element, stored, onChange) {
    this.element = element;
    this.key = element.dataset.key;
    this.label = element.querySelector(".label").textContent;
    this.#onChange = (reply) => {
      if (reply?.outcome === "stale" && !this.verdict.rival) this.#editor.fill(this.verdict.shown);
      if (this.disagrees) this.#lastDisagree = this.verdict.shown;
      this.#draw();
      onChange(this, reply);
    };
    this.verdict = new Verdict(element.dataset.url, stored, this.#onChange);
    this.#editor = new Editor(element.querySelector(".editor"), () => {
      this.#isTyping = true;
      this.verdict.type({ verdict: "disagree", ...this.#editor.reasons });
    });
    this.#status = new Status(element, this.verdict, {
      describe: (rival) => [VERDICTS[rival.verdict], this.#editor.describe(rival, rival.echo)].filter(Boolean).join(" · "),
      onYield: () => this.closeEditor(),
    });
    if (this.disagrees) this.#lastDisagree = this.verdict.shown;
    addEventListener("read-only", () => this.closeEditor());
    this.#draw();
  }

  get isJudged() {
    return this.verdict.shown.verdict !== "none";
  }

  get disagrees() {
    return this.verdict.shown.verdict === "disagree";
  }

  // Half a value is no fault while it is being typed.
  get isUnfinished() {
    return Boolean(this.verdict.problem) && !this.#isTyping;
  }

  // All that it shows is stored, and counts.
  get isSettled() {
    return this.verdict.isSaved && !this.verdict.problem && !this.#editor.isSuggesting;
  }

  judge(verdict) {
    this.closeEditor();
    this.verdict.change(verdict === "disagree" ? this.#lastDisagree : { verdict, ...NO_REASONS });
  }

  openEditor({ takesFocus = true } = {}) {
    if (!this.#editor.isOpen) this.#editor.open(this.verdict.shown);
    this.#onChange();
    if (takesFocus) this.#editor.focus();
  }

  // What was typed is kept however the editor is left. A suggestion needs to be accepted.
  closeEditor({ isAccepted = false } = {}) {
    if (!this.#editor.isOpen) return;
    if (isAccepted && this.#editor.isSuggesting) {
      this.#editor.acceptSuggestion();
      this.verdict.change({ verdict: "disagree", ...this.#editor.reasons });
    }
    this.#editor.close();
    this.#isTyping = false;
    this.verdict.save();
    this.#onChange();
  }

  #draw() {
    const { shown, echo, problem, isSaved } = this.verdict;
    const part = (selector) => this.element.querySelector(selector);
    for (const button of this.element.querySelectorAll(".verdict button")) {
      button.ariaPressed = button.value === shown.verdict;
    }
    const state = this.isUnfinished ? "unfinished" : isSaved && !this.isSettled ? "editing" : this.isJudged ? "saved" : "blank";
    this.#status.draw(state, this.isUnfinished ? problem : "");

    const reasons = this.#editor.describe(shown, echo);
    part(".echo").textContent = echo && `Read as ${echo}`;
    part(".reasons").hidden = !this.disagrees || this.#editor.isOpen;
    part(".reasons > span").textContent = reasons;
    part(".reasons button span").textContent = reasons ? "Change" : "Add the right value or a comment";
  }
}
