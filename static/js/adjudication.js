import { takeTyping } from "./choice.js";
import { mark, reveal } from "./evidence.js";

const passages = mark("evidence", "lit");
const next = document.querySelector("#next-passage");
let current = 0;

if (passages.length) reveal(passages[current]);
next.hidden = passages.length < 2;
next.addEventListener("click", () => {
  current = (current + 1) % passages.length;
  reveal(passages[current]);
});

document.querySelectorAll("select#answer").forEach(takeTyping);

// An offered answer is sent from a form of its own, and must not lose a reason typed beside it.
document.querySelector("#offers").addEventListener("formdata", ({ formData }) => {
  formData.set("reason", document.querySelector("#reason").value);
});
