import { showField } from "./review/finder.js";

document.addEventListener("focusin", ({ target }) => {
  const value = target.closest(".value");
  if (!value || value.classList.contains("current")) return;
  document.querySelector(".value.current")?.classList.remove("current");
  value.classList.add("current");
  showField(value);
});

// A link can name a field, to open the case at its evidence.
document.querySelector(`.value[data-key="${CSS.escape(location.hash.slice(1))}"]`)?.focus();
