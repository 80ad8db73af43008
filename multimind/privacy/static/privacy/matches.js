/* Ticking many matches at once, counting the ticks, and taking up those that a model proposed. */

// A box with `data-select` stands for those in its group, or else in the form, that its selector finds.
const membersOf = (box) => [...box.closest(".match-group, form").querySelectorAll(box.dataset.select)];

function show(form) {
  for (const box of form.querySelectorAll("[data-select]")) {
    const members = membersOf(box);
    box.checked = members.every((member) => member.checked);
    box.indeterminate = !box.checked && members.some((member) => member.checked);
  }
  const count = form.querySelector("[data-ticks]");
  if (count) count.textContent = form.querySelectorAll("[data-match]:checked").length || "";
}

const showAll = () => document.querySelectorAll("form.matches").forEach(show);

document.addEventListener("change", ({ target }) => {
  const { form, checked } = target;
  if (!form?.matches(".matches")) return;
  if (target.dataset.select) for (const box of membersOf(target)) box.checked = checked;
  // The whole of a conversation includes its matches, so it cannot stay ticked without them.
  for (const whole of form.querySelectorAll("[data-whole]:checked")) {
    const boxes = [...whole.closest(".match-group").querySelectorAll("[data-match]")];
    if (whole === target) for (const box of boxes) box.checked = true;
    whole.checked = boxes.every((box) => box.checked);
  }
  show(form);
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const proposed = target.matches("[data-sorted]") && target.querySelector("[data-proposed]")?.dataset.proposed.split(" ");
  for (const box of proposed ? target.closest("form").querySelectorAll("[data-match]") : []) {
    if (!proposed.includes(box.value)) continue;
    box.checked = true;
    box.closest("label").querySelector("[data-proposal]").hidden = false;
  }
  showAll();
});

addEventListener("pageshow", showAll);
showAll();
