// The drop zone names its file, and the form shows how far the upload has got.

document.addEventListener("change", ({ target: input }) => {
  const file = input.matches(".dropzone input") && input.files[0];
  if (!file) return;
  input.form.querySelector("[data-file-name]").textContent = file.name;
  input.setCustomValidity(file.size > input.dataset.maxBytes ? input.form.dataset.tooLarge : "");
  input.reportValidity();
});

for (const type of ["dragenter", "dragleave", "drop"]) {
  document.addEventListener(type, ({ target }) => {
    target.closest?.(".dropzone")?.classList.toggle("dropzone-active", type === "dragenter");
  });
}

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  if (target.id !== "import-form" || !detail.total) return;
  Object.assign(target.querySelector("progress"), { hidden: false, max: detail.total, value: detail.loaded });
});
