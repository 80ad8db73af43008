/* "Select all" in a form of matches. Weaker matches are ticked only one by one. */

function show(form) {
  const all = form.querySelector("[data-select-all]");
  const boxes = [...form.querySelectorAll("[data-strong]")];
  if (!all) return;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
}

document.addEventListener("change", ({ target }) => {
  if (!target.form?.matches(".matches")) return;
  if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[data-strong]")) box.checked = target.checked;
  }
  show(target.form);
});
