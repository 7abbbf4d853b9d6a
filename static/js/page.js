// Small behaviours that any page can ask for with a data attribute.

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (event.defaultPrevented) return;
  const question = button?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) {
    event.preventDefault();
  } else if (button?.dataset.busy) {
    form.ariaBusy = "true";
    button.textContent = button.dataset.busy;
  }
});

// A part that refreshes itself must not reload the page while one of its forms is on its way.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.target.querySelector("form[aria-busy='true']")) event.preventDefault();
});

// Progress stops asking once it has set off a reload. A second would cut short the first, which may
// already have collected the outcome. htmx knows nothing of a copy.
document.addEventListener("htmx:beforeOnLoad", ({ target, detail }) => {
  const isReloading = detail.xhr.getResponseHeader("HX-Refresh");
  if (isReloading && target.matches(".waiting")) target.replaceWith(target.cloneNode(true));
});

// A double click would send a form twice, and show the refusal of the second in place of the result.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.form && button.type === "submit") event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const input = target.previousElementSibling;
  input.select();
  await navigator.clipboard.writeText(input.value);
  target.textContent = "Copied";
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) print();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

// Says at once what the server could say only after a long upload.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-most-bytes]")) return;
  const { mostBytes, mostFiles } = target.dataset;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  let problem = "";
  if (bytes > mostBytes) problem = `The limit is ${mostBytes / 1e6} MB. Split it.`;
  else if (target.files.length > mostFiles) problem = `Put more than ${mostFiles} files in a zip.`;
  target.setCustomValidity(problem);
  target.reportValidity();
});
