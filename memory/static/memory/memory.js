// A block's fullness follows the typing. The server counts code points, and so does spreading a string.
document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-counted]")) return;
  const size = [...target.value].length;
  target.form.querySelector("[data-count]").textContent = size;
  target.form.querySelector("meter").value = size;
});
