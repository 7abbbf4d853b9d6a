// The boxes for a Disagree's right value, cause and comment.

import { show, takeTyping } from "../choice.js";
import { hasWords } from "./verdict.js";

const REASONS = ["proposed", "cause", "comment"];

export class Editor {
  #form;

  // The right value's box holds the reviewer's own answer, which they have yet to propose.
  isSuggesting = false;

  constructor(form, onTyping) {
    this.#form = form;
    const { proposed } = form.elements;
    if (proposed.options) takeTyping(proposed);
    form.addEventListener("input", ({ target }) => {
      if (target === proposed) this.#suggest(false);
      onTyping();
    });
  }

  get isOpen() {
    return !this.#form.hidden;
  }

  get reasons() {
    const typed = Object.fromEntries(new FormData(this.#form));
    return this.isSuggesting ? { ...typed, proposed: "" } : typed;
  }

  // An answer that the reviewer has already given need not be typed again.
  open(given) {
    const { elements, dataset } = this.#form;
    this.fill(given);
    this.#form.hidden = false;
    this.#suggest(Boolean(dataset.ownAnswer) && !hasWords(given));
    if (this.isSuggesting) show(elements.proposed, dataset.ownAnswer);
  }

  fill(given) {
    for (const name of REASONS) show(this.#form.elements[name], given[name]);
    this.#suggest(false);
  }

  focus() {
    this.#form.elements.proposed.focus();
    this.#form.elements.proposed.select?.();
  }

  acceptSuggestion() {
    this.#suggest(false);
  }

  close() {
    this.#form.hidden = true;
    this.#suggest(false);
  }

  describe(given, echo) {
    const named = (name) => {
      const options = [...(this.#form.elements[name].options ?? [])];
      return given[name] && (options.find((option) => option.value === given[name])?.text ?? given[name]);
    };
    const value = echo || named("proposed");
    return [value && `Right value: ${value}`, named("cause"), given.comment].filter(Boolean).join(" · ");
  }

  #suggest(isSuggesting) {
    this.isSuggesting = isSuggesting;
    this.#form.querySelector(".suggestion").hidden = !isSuggesting;
  }
}
