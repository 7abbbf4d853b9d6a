// A line of boxes for each record, beneath the one box that holds them all and is what gets saved.

const STORED = /^(.*?)(?: \(([\d-]*) ?(?:to ([\d-]+))?\))?$/;
const NO_RECORDS = ["", "none", "Not inferred"];

function boxOf(grid) {
  return document.getElementById(grid.dataset.for);
}

// With nothing typed yet, it starts from the records that are being judged.
function draw(grid) {
  const shown = (grid.closest(".row") ?? document).querySelector(".answer.records.found");
  const text = boxOf(grid).value.trim() || (shown?.textContent ?? "");
  const records = NO_RECORDS.includes(text) ? [] : text.split(";");
  grid.querySelector(".lines").replaceChildren();
  for (const record of records) addLine(grid, record.trim().match(STORED).slice(1));
}

function addLine(grid, parts = []) {
  const line = grid.querySelector("template").content.firstElementChild.cloneNode(true);
  line.querySelectorAll("input").forEach((box, index) => (box.value = parts[index] ?? ""));
  return grid.querySelector(".lines").appendChild(line);
}

function write(grid) {
  const records = [...grid.querySelector(".lines").children].map((line) => {
    const [what, start, end] = [...line.querySelectorAll("input")].map((box) => box.value.trim());
    const dates = [start, end && `to ${end}`].filter(Boolean).join(" ");
    return dates ? `${what || "unspecified"} (${dates})` : what;
  });
  boxOf(grid).value = records.filter(Boolean).join("; ") || "none";
  boxOf(grid).dispatchEvent(new CustomEvent("input", { bubbles: true, detail: "from the lines" }));
}

function follow({ target, type, detail }) {
  const grid = target.closest?.(".record-lines");
  if (grid && type === "input") return write(grid);
  const own = target.id && document.querySelector(`.record-lines[data-for="${CSS.escape(target.id)}"]`);
  if (own && detail !== "from the lines") draw(own);
}

// While capturing, so that the box is up to date before its form hears of the change.
document.addEventListener("input", follow, { capture: true });
document.addEventListener("focusin", follow);
// Enter presses these buttons, and does not finish the form round them.
document.addEventListener("keydown", (event) => event.key === "Enter" && event.target.dataset?.record && event.stopPropagation(), { capture: true });
document.addEventListener("click", ({ target }) => {
  const grid = target.closest(".record-lines");
  if (target.dataset.record === "add") addLine(grid).querySelector("input").focus();
  if (target.dataset.record === "remove") {
    target.parentElement.remove();
    write(grid);
    grid.querySelector("[data-record=add]").focus();
  }
});
document.querySelectorAll(".record-lines").forEach(draw);
