import { showField } from "./review/finder.js";

document.addEventListener("focusin", ({ target }) => {
  const value = target.closest(".value");
  if (!value || value.classList.contains("current")) return;
  document.querySelector(".value.current")?.classList.remove("current");
  value.classList.add("current");
  showField(value);
});

// A link can name a field, to open the case at its evidence. A filtered list opens it at the
// first value that put it in the list.
const SOUGHT = new Map([["flagged", ".value:has(.flag)"], ["failed", ".value:has(.failed)"]]);
const named = `.value[data-key="${CSS.escape(location.hash.slice(1).replace(/^value-/, ""))}"]`;
const sought = SOUGHT.get(new URLSearchParams(location.search).get("show")) ?? named;
(document.querySelector(named) ?? document.querySelector(sought))?.focus();
