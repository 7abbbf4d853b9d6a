// The parts of the reports that the server marked with a key.

const pane = document.querySelector(".reports");

// Moves a class onto the key's marks, and gives them back.
export function mark(key, className) {
  for (const each of document.querySelectorAll(`mark.${className}`)) each.classList.remove(className);
  const marks = [...document.querySelectorAll(`mark[data-marks~="${CSS.escape(key)}"]`)];
  for (const each of marks) each.classList.add(className);
  return marks;
}

// Whether an element or a range can be read, with a few lines around it.
export function isInView(target) {
  const frame = pane.getBoundingClientRect();
  const { top, bottom } = target.getBoundingClientRect();
  const margin = frame.height / 8;
  return top >= frame.top + margin && bottom <= frame.bottom - margin;
}

// Scrolls only if it must: text that stays still is easier to read.
export function reveal(target) {
  if (isInView(target)) return;
  const frame = pane.getBoundingClientRect();
  pane.scrollTop += target.getBoundingClientRect().top - frame.top - frame.height / 3;
}
