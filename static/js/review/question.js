// One field that the reviewer answers before seeing its value. The answer is kept as a draft.

import { Status } from "./status.js";
import { Verdict } from "./verdict.js";

export class Question {
  #status;
  #refusal = "";

  constructor(element, stored, onChange) {
    this.element = element;
    this.key = element.dataset.key;
    this.label = element.querySelector(".label").textContent;
    this.input = element.querySelector("input");
    this.verdict = new Verdict(element.dataset.url, stored, (reply) => {
      if (reply?.outcome === "stale") this.#fill();
      this.#draw();
      onChange(reply);
    });
    this.#status = new Status(element, this.verdict, {
      describe: ({ answer }) => answer || "No draft",
      onYield: () => this.#fill(),
    });
    this.input.addEventListener("input", () => {
      this.#refusal = "";
      this.verdict.type({ answer: this.input.value });
    });
    this.#fill();
  }

  get isBlank() {
    return !this.input.value.trim();
  }

  // Why what is in the box cannot be taken, once the server has read it.
  get problem() {
    return this.#refusal || (this.verdict.isSaved ? this.verdict.problem : "");
  }

  choose(answer) {
    [this.input.value, this.#refusal] = [answer, ""];
    this.verdict.change({ answer });
  }

  refuse(problem) {
    this.#refusal = problem;
    this.#draw();
  }

  #fill() {
    [this.input.value, this.#refusal] = [this.verdict.shown.answer, ""];
    this.#draw();
  }

  #draw() {
    for (const button of this.element.querySelectorAll(".options button")) {
      button.ariaPressed = button.value === this.input.value;
    }
    this.#status.draw(this.problem ? "unfinished" : this.isBlank ? "blank" : "saved", this.problem);
  }
}
