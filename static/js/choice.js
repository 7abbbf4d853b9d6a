// Typing into a list of choices. A browser stops at the last option that matched, which makes
// "negative" into Not inferred. Here what starts no option stays as typed, for the server to read.

export function takeTyping(select) {
  let typed = "";
  for (const name of ["focus", "change"]) select.addEventListener(name, () => (typed = ""));
  select.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "Backspace") typed = typed.slice(0, -1);
    else if (event.key.length === 1 && (typed || event.key !== " ")) typed += event.key;
    else return;
    event.preventDefault();
    show(select, typed && (optionFor(select, typed)?.value ?? typed));
    select.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

// Puts a value into any control, even a list that does not offer it.
export function show(control, value) {
  control.querySelector(".not-offered")?.remove();
  control.value = value;
  if (!control.options || control.value === value) return;
  control.add(Object.assign(new Option(value, value, false, true), { className: "not-offered" }));
}

function optionFor(select, typed) {
  const start = typed.toLowerCase();
  const offered = [...select.querySelectorAll("option:not(.not-offered)")].filter((option) => option.value);
  const begun = offered.filter((option) => option.text.toLowerCase().startsWith(start));
  return begun.find((option) => option.text.length === start.length) ?? (begun.length === 1 ? begun[0] : null);
}
