// The part of a row that says whether it is saved, and if not, what is in the way.

const WORDS = { failed: "Not saved", saving: "Saving…", unfinished: "To mend", editing: "Editing", saved: "Saved", blank: "" };

export class Status {
  #row;
  #verdict;
  #describe;

  // `describe` puts what another tab has stored into words.
  constructor(row, verdict, { describe, onYield }) {
    [this.#row, this.#verdict, this.#describe] = [row, verdict, describe];
    const choose = (value, choice) => row.querySelector(`.rival [value=${value}]`).addEventListener("click", () => {
      choice();
      row.focus({ preventScroll: true });
    });
    choose("mine", () => verdict.saveOverRival());
    choose("stored", () => {
      verdict.yieldToRival();
      onYield();
    });
  }

  // `whenStored` is the row's state once the server has all that was given.
  draw(whenStored, problem = "") {
    const { hasFailed, isSaved, trouble, rival } = this.#verdict;
    const part = (selector) => this.#row.querySelector(selector);
    const state = hasFailed ? "failed" : isSaved ? whenStored : "saving";
    const words = [trouble?.problem, problem].filter(Boolean).join(" ");
    this.#row.dataset.state = state;
    part(".save-state").textContent = WORDS[state];
    part(".problem").hidden = !words;
    if (part(".problem").textContent !== words) part(".problem").textContent = words;
    part(".rival").hidden = !rival;
    part(".rival q").textContent = rival ? this.#describe(rival) : "";
  }
}
