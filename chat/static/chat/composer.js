/* Writing a message: Enter, the draft, attachments, and the button that sends or stops. */

const form = document.getElementById("composer");
const { content: box, files: picker, send, stop } = form.elements;
const list = document.getElementById("attached");
const touch = matchMedia("(pointer: coarse)");
const runningReply = () => document.querySelector("[data-stop]");

let files = [];
let sending = { text: "", files: [] };

function show() {
  const focused = [send, stop].includes(document.activeElement);
  send.hidden = Boolean(runningReply());
  stop.hidden = !send.hidden;
  send.ariaDisabled = !(box.value.trim() || files.length);
  if (focused && !touch.matches) box.focus();
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

// The draft lives only as long as its tab. Temporary chats keep none.

const { draft } = form.dataset;

function changed() {
  show();
  try {
    if (draft && box.value) sessionStorage.setItem(draft, box.value);
    else sessionStorage.removeItem(draft);
  } catch {
    // Storage is full or forbidden, and the words are still in the box.
  }
}

box.addEventListener("input", changed);

// Sending and stopping

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  // Safari ends composition before the key arrives, and marks that key only by its code.
  if (!target.matches("[data-enter-sends]") || event.isComposing || event.keyCode === 229) return;
  if (key === "Escape" && target !== box) target.form.reset();
  if (key !== "Enter" || event.shiftKey || (touch.matches && !event.ctrlKey && !event.metaKey)) return;
  event.preventDefault();
  target.form.requestSubmit();
});

form.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target !== form) return;
  if (send.hidden || send.ariaDisabled === "true") event.preventDefault();
  else sending = { text: box.value, files };
});

// Nothing leaves the box until the server has it, and what was typed meanwhile stays.
form.addEventListener("message-sent", () => {
  if (box.value.startsWith(sending.text)) box.value = box.value.slice(sending.text.length);
  attach(files.filter((file) => !sending.files.includes(file)));
  changed();
});

stop.addEventListener("click", () => htmx.ajax("POST", runningReply().dataset.stop, { swap: "none" }));
document.addEventListener("thread-updated", show);

document.addEventListener("reset", ({ target }) => {
  if (!target.matches(".editor")) return;
  const opener = target.parentNode.querySelector("[data-tool=edit]");
  target.remove();
  opener.focus();
});

// Attachments

function attach(all) {
  const carrier = new DataTransfer();
  files = all;
  list.replaceChildren();
  for (const file of files) {
    const chip = form.querySelector("template").content.firstElementChild.cloneNode(true);
    chip.querySelector("span").textContent = file.name;
    chip.querySelector("button").addEventListener("click", () => {
      attach(files.filter((other) => other !== file));
      box.focus();
    });
    list.append(chip);
    carrier.items.add(file);
  }
  picker.files = carrier.files;
  show();
}

function add(chosen) {
  const { maxFiles, maxMegabytes, tooMany, tooLarge } = form.dataset;
  const fitting = [...chosen].filter((file) => file.size <= maxMegabytes * 2 ** 20);
  if (fitting.length < chosen.length) multimind.toast(tooLarge, "error");
  if (files.length + fitting.length > maxFiles) multimind.toast(tooMany, "error");
  attach([...files, ...fitting].slice(0, maxFiles));
}

form.elements.attach.addEventListener("click", () => picker.click());
picker.addEventListener("change", () => add(picker.files));
picker.addEventListener("cancel", () => attach(files));

box.addEventListener("paste", (event) => {
  // Office programs put a picture of the copied text beside the text itself.
  const { files: pasted, types } = event.clipboardData;
  if (!pasted.length || (types.includes("text/html") && types.includes("text/plain"))) return;
  event.preventDefault();
  add(pasted);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  form.closest(".chat").addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("composer-dropping", type === "dragover");
    if (type === "drop") add(event.dataTransfer.files);
  });
}

if (draft) box.value ||= sessionStorage.getItem(draft) ?? "";
if (!touch.matches && document.activeElement === document.body) box.focus();
show();
