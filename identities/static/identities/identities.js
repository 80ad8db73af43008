/* data-instant    on a form that saves its one checkbox at once: a failed save puts the box back
   data-guard      on a form: leaving the page asks first while it has changes, or data-unsaved; Ctrl+S saves it
*/

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  const box = target.matches?.("[data-instant]") && target.querySelector("[type=checkbox]");
  if (!box) return;
  if (detail.xhr.status === 204) box.defaultChecked = detail.requestConfig.formData.has(box.name);
  else box.checked = box.defaultChecked;
});

document.addEventListener("input", ({ target }) => target.closest("[data-guard]")?.toggleAttribute("data-unsaved", true));

// htmx prevents the submissions that it sends itself, and their forms stay unsaved until the answer replaces them.
document.addEventListener("submit", ({ target, defaultPrevented }) => {
  if (!defaultPrevented) target.removeAttribute("data-unsaved");
});

addEventListener("beforeunload", (event) => {
  if (document.querySelector("main [data-unsaved]")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const form = event.key === "s" && (event.ctrlKey || event.metaKey) && event.target.closest("[data-guard]");
  if (!form) return;
  event.preventDefault();
  form.requestSubmit();
});
