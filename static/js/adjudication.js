import { takeTyping } from "./choice.js";
import { showField } from "./review/finder.js";

showField(document.querySelector(".dispute"));

document.querySelectorAll("select#answer").forEach(takeTyping);

// An offered answer is sent from a form of its own, and must not lose a reason typed beside it.
document.querySelector("#offers").addEventListener("formdata", ({ formData }) => {
  formData.set("reason", document.querySelector("#reason").value);
});
